package memory

import (
	"context"
	"iter"
	"math"
	"math/bits"
	"runtime"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

const (
	// blockSize keys go through each stage together.
	blockSize = 32
	// cached is the size up to which a map stays in the processor's caches, so that loading ahead gains nothing.
	cached = 256 << 10
)

// block holds the hashes of some keys, and the entries that their tags point at.
type block struct {
	from, to int // rows
	hashes   [blockSize]uint64
	guesses  [blockSize]ref
}

// blocks yields the keys a block at a time, with their buckets and entries in the cache: while one block is used, the
// entries of the next are on their way, and the buckets of the one after. Guesses are stale if the map changes.
func (m *keyMap) blocks(keys *column.Vector) iter.Seq[*block] {
	return func(yield func(*block) bool) {
		var ring [4]block
		count := (keys.Len() + blockSize - 1) / blockSize
		for n := range count + 2 {
			large := m.arena.end > cached && m.members > 0
			if b := &ring[n&3]; n < count {
				b.from, b.to = n*blockSize, min((n+1)*blockSize, keys.Len())
				m.hasher.hashAll(keys.Data, keys.Offsets[b.from:], b.hashes[:b.to-b.from])
				if large {
					m.table.prefetch(b.hashes[:b.to-b.from])
				}
			}
			if b := &ring[(n-1)&3]; 0 < n && n <= count && m.members > 0 {
				m.table.guess(b.hashes[:], b.guesses[:b.to-b.from])
				if large {
					m.arena.prefetch(b.guesses[:b.to-b.from], (m.arena.end-m.arena.garbage)/m.members)
				}
			}
			if n >= 2 && !yield(&ring[(n-2)&3]) {
				return
			}
		}
	}
}

func (m *keyMap) Resolve(_ context.Context, naturalKeys, times arrow.Array) ([]int64, error) {
	defer runtime.KeepAlive(m)
	if err := m.settle(); err != nil {
		return nil, err
	}
	keys := column.View(naturalKeys)
	out := make([]int64, keys.Len())
	if m.members == 0 {
		return out, nil
	}
	var when *column.Vector
	if times != nil {
		when = column.View(times)
	}
	var buffer [blockSize]int64
	for b := range m.blocks(keys) {
		at := instants(buffer[:b.to-b.from], when, b.from)
		if left := m.resolveUsual(b, keys, at, out[b.from:b.to]); left != 0 {
			m.resolveRest(b, keys, at, out[b.from:b.to], left)
		}
	}
	for row := 0; keys.HasNulls() && row < len(out); row++ {
		if keys.IsNull(row) {
			out[row] = sdk.NoKey
		}
	}
	return out, nil
}

// instants returns the times of len(buffer) rows, with the end of time for those that have none.
func instants(buffer []int64, times *column.Vector, from int) []int64 {
	if times != nil && !times.HasNulls() {
		return arrow.GetData[int64](times.Data)[from : from+len(buffer)]
	}
	for i := range buffer {
		if buffer[i] = math.MaxInt64; times != nil && !times.IsNull(from+i) {
			buffer[i] = times.Int(from + i)
		}
	}
	return buffer
}

// resolveUsual settles each key that is short and whose guess is a right, shallow and narrow entry, with no call and
// no bounds check. It returns a bit for each key that is left.
func (m *keyMap) resolveUsual(b *block, keys *column.Vector, times, out []int64) (left uint64) {
	arena, data, offsets := unsafe.Pointer(&m.arena.bytes[0]), keys.Data, keys.Offsets[b.from:][:len(out)+1]
	times = times[:len(out)]
	for i := range out {
		from, length := int(uint32(offsets[i])), uint(offsets[i+1]-offsets[i])
		at := unsafe.Add(arena, uintptr(b.guesses[i&(blockSize-1)])*unit)
		head := (*[2 + shortKey]byte)(at)
		count := uint(head[1])
		if length > shortKey || from+shortKey > len(data) || length != uint(head[0]) || count-1 >= maxShallow {
			left |= 1 << (i & 63)
			continue
		}
		x, y, mask := wordsAt(data, from), (*words)(head[2:]), &masks[length]
		differs := (x.word(0)^y.word(0))&mask[0] | (x.word(1)^y.word(1))&mask[1]
		if length > shortKey/2 {
			differs |= (x.word(2)^y.word(2))&mask[2] | (x.word(3)^y.word(3))&mask[3]
		}
		if differs != 0 {
			left |= 1 << (i & 63)
			continue
		}
		at = unsafe.Add(at, 2+length)
		for ; count > 1; count -= count / 2 {
			step := int(count/2) * narrowVersion
			at = unsafe.Add(at, step&-bit(int64(le.Uint64((*[8]byte)(unsafe.Add(at, step))[:])) <= times[i]))
		}
		out[i] = int64(le.Uint32((*[narrowVersion]byte)(at)[8:]))
	}
	return left
}

// resolveRest settles the keys that have a bit in left. Their searches through time take turns at each step, so that
// in long histories the trips to memory overlap.
func (m *keyMap) resolveRest(b *block, keys *column.Vector, times, out []int64, left uint64) {
	var all [blockSize]search
	searches, longest := all[:0], 0
	for ; left != 0; left &= left - 1 {
		i := bits.TrailingZeros64(left)
		key, r := keys.Bytes(b.from+i), b.guesses[i]
		if r == 0 || string(m.arena.key(r)) != string(key) {
			if _, r = m.find(key, b.hashes[i]); r == 0 {
				continue
			}
		}
		searches = searches[:len(searches)+1]
		s := &searches[len(searches)-1]
		s.open(m.arena.at(r))
		s.row, s.time, longest = i, times[i], max(longest, s.count)
	}
	for ; longest > 1; longest -= longest / 2 {
		for i := range searches {
			searches[i].halve(searches[i].time)
		}
	}
	for i := range searches {
		out[searches[i].row] = searches[i].key(0)
	}
}

// search is an entry that is being narrowed down to the version in force.
type search struct {
	entry
	row  int
	time int64
}
