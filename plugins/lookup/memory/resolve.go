package memory

import (
	"context"
	"math"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

const (
	// blockSize keys go through each stage together: enough to hide the wait for memory, and few enough that what
	// one stage loads is still in the nearest cache for the next.
	blockSize = 128
	// cached is the size up to which a map stays in the processor's caches, so that loading ahead gains nothing.
	cached = 256 << 10
)

// block holds the hashes of some keys, and the entries that their tags point at: nearly always the right ones.
type block struct {
	hashes  [blockSize]uint64
	guesses [blockSize]ref
}

// prepare fills a block from rows of keys, and brings their buckets and guessed entries into the cache.
func (m *keyMap) prepare(b *block, keys *column.Vector, from, to int) {
	hashes, guesses := b.hashes[:to-from], b.guesses[:to-from]
	data, offsets := keys.Data, keys.Offsets[from:to+1]
	for i := range hashes {
		hashes[i] = m.hasher.hash(data[offsets[i]:offsets[i+1]])
	}
	if m.members == 0 {
		return
	}
	large := m.arena.end > cached
	if large {
		m.table.touch(hashes)
	}
	for i, hash := range hashes {
		home := &m.table.buckets[m.table.home(hash)]
		matches := home.match(hash)
		guesses[i] = home.refs[firstMatch(matches)] * ref(bit(matches != 0))
	}
	if large {
		m.arena.touch(guesses, (m.arena.end-m.arena.garbage)/m.members)
	}
}

func (m *keyMap) Resolve(_ context.Context, naturalKeys, times arrow.Array) ([]int64, error) {
	defer runtime.KeepAlive(m)
	keys := column.View(naturalKeys)
	out := make([]int64, keys.Len())
	if m.members == 0 {
		return out, nil
	}
	var when *column.Vector
	if times != nil {
		when = column.View(times)
	}
	var b block
	var buffer [blockSize]int64
	for from := 0; from < len(out); from += blockSize {
		to := min(from+blockSize, len(out))
		m.prepare(&b, keys, from, to)
		m.resolveBlock(&b, keys.Data, keys.Offsets[from:to+1], instants(buffer[:to-from], when, from), out[from:to])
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

// resolveBlock settles the usual key, which is short and whose guess is a right, shallow and narrow entry, with no
// call and no branch on the data.
func (m *keyMap) resolveBlock(b *block, data []byte, offsets []int32, times, out []int64) {
	arena := m.arena.bytes
	for i, guess := range b.guesses[:len(out)] {
		key, at := data[offsets[i]:offsets[i+1]], int(guess)*unit
		head := (*[2 + shortKey]byte)(arena[at:])
		if count := int(head[1]); len(key) <= shortKey && cap(key) >= shortKey && uint(count-1) < maxShallow {
			x, y, mask := (*[shortKey]byte)(key[:shortKey]), (*[shortKey]byte)(head[2:]), &masks[len(key)]
			differs := uint64(int(head[0])^len(key)) | (word(x, 0)^word(y, 0))&mask[0] | (word(x, 1)^word(y, 1))&mask[1] |
				(word(x, 2)^word(y, 2))&mask[2] | (word(x, 3)^word(y, 3))&mask[3]
			if differs == 0 {
				at += 2 + len(key)
				for time := times[i]; count > 1; count -= count / 2 {
					step := count / 2 * narrowVersion
					at += step * bit(int64(le.Uint64(arena[at+step:])) <= time)
				}
				out[i] = int64(le.Uint32(arena[at+8:]))
				continue
			}
		}
		out[i] = m.resolveKey(key, b.hashes[i], guess, times[i])
	}
}

func (m *keyMap) resolveKey(key []byte, hash uint64, r ref, time int64) int64 {
	if r == 0 || string(m.arena.key(r)) != string(key) {
		if _, r = m.find(key, hash); r == 0 {
			return sdk.NoKey
		}
	}
	e := m.arena.entry(r)
	return e.key(e.inForce(time))
}
