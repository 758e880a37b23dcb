package redis

import (
	"math"
	"math/bits"
	"sync"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/starload/starload/plugins/lookup/segment"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// answer is the surrogate key that a member has from one time through another. Like the engine, the cache knows a
// member by a 128-bit hash of its natural key.
type answer struct {
	id            xxh3.Uint128
	from, through int64
	key           int64
}

func answerAt(id xxh3.Uint128, h segment.History, time int64) answer {
	i := h.At(time)
	a := answer{id, math.MinInt64, math.MaxInt64, h[i].Key}
	if i > 0 {
		a.from = h[i].Start
	}
	if i+1 < len(h) {
		a.through = h[i+1].Start - 1
	}
	return a
}

// set is the places that a member's answers may take. A new answer gets the first that is free, or else the last, and
// moves up by one with each use. So members that come only once displace each other, and not those that come often.
type set [8]answer

// tags has a byte of the hash of each of a set's answers, or 0 for a free place. All the tags fit the processor's
// cache, so a miss does not wait for memory.
type tags [len(set{})]byte

func tagOf(id xxh3.Uint128) byte { return byte(id.Lo) | 1 }

type cache struct {
	size int

	mu   sync.Mutex
	sets []set // nil until there is an answer to hold
	tags []tags
}

func idsOf(naturalKeys *column.Vector) []xxh3.Uint128 {
	ids := make([]xxh3.Uint128, naturalKeys.Len())
	for row := range ids {
		ids[row] = xxh3.Hash128(naturalKeys.Bytes(row))
	}
	return ids
}

func (c *cache) setOf(id xxh3.Uint128) (*set, *tags) {
	at, _ := bits.Mul64(id.Hi, uint64(len(c.sets)))
	return &c.sets[at], &c.tags[at]
}

// get fills in the keys that it has, and returns the other rows that have a natural key.
func (c *cache) get(naturalKeys *column.Vector, ids []xxh3.Uint128, timeOf func(row int) int64, keys []int64) (misses []int32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for row, id := range ids {
		if naturalKeys.IsNull(row) {
			continue
		}
		if c.sets != nil {
			keys[row] = c.use(id, timeOf(row))
		}
		if keys[row] == sdk.NoKey {
			misses = append(misses, int32(row))
		}
	}
	return misses
}

// find returns the place of a member's answer for a time, or -1.
func (s *set) find(t *tags, id xxh3.Uint128, time int64) int {
	for i, tag := range t {
		if a := &s[i]; tag == tagOf(id) && a.id == id && a.from <= time && time <= a.through {
			return i
		}
	}
	return -1
}

func (c *cache) use(id xxh3.Uint128, time int64) int64 {
	s, t := c.setOf(id)
	i := s.find(t, id, time)
	if i < 0 {
		return sdk.NoKey
	}
	key := s[i].key
	if i > 0 {
		s[i-1], s[i], t[i-1], t[i] = s[i], s[i-1], t[i], t[i-1]
	}
	return key
}

func (c *cache) put(answers []answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sets == nil && len(answers) > 0 {
		c.sets = make([]set, (c.size-1)/len(set{})+1)
		c.tags = make([]tags, len(c.sets))
	}
	for _, a := range answers {
		s, t := c.setOf(a.id)
		if s.find(t, a.id, a.from) >= 0 {
			continue
		}
		i := 0
		for i < len(t)-1 && t[i] != 0 {
			i++
		}
		s[i], t[i] = a, tagOf(a.id)
	}
}

// forget drops the answers of some members. It does not run beside lookups.
func (c *cache) forget(naturalKeys *column.Vector) {
	if c.sets == nil {
		return
	}
	for _, id := range idsOf(naturalKeys) {
		_, t := c.setOf(id)
		for i, tag := range t {
			if tag == tagOf(id) {
				t[i] = 0
			}
		}
	}
}

func (c *cache) bytes() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return int64(len(c.sets)) * int64(unsafe.Sizeof(set{})+unsafe.Sizeof(tags{}))
}
