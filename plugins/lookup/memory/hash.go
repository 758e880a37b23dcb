package memory

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"unsafe"
)

// shortKey is the longest natural key that is hashed and compared as masked words.
const shortKey = 32

// masks[n] keeps the first n bytes of four words.
var masks = func() (masks [shortKey + 1][4]uint64) {
	for n := range masks {
		for i := range n {
			masks[n][i/8] |= 0xff << (i % 8 * 8)
		}
	}
	return masks
}()

// hasher is seeded afresh for each map, so that no set of keys is slow every time.
type hasher struct {
	secret [6]uint64
	seed   maphash.Seed
}

func newHasher() hasher {
	h := hasher{seed: maphash.MakeSeed()}
	for i := range h.secret {
		h.secret[i] = rand.Uint64()
	}
	return h
}

func (h *hasher) hash(key []byte) uint64 {
	var hash [1]uint64
	h.hashAll(key[:cap(key)], []int32{0, int32(len(key))}, hash[:])
	return hash[0]
}

// hashAll hashes the keys that offsets cut from data. It reads past the end of a key, and masks those bytes off.
func (h *hasher) hashAll(data []byte, offsets []int32, hashes []uint64) {
	var padded words
	offsets = offsets[:len(hashes)+1]
	for i := range hashes {
		from, length := int(uint32(offsets[i])), uint(offsets[i+1]-offsets[i])
		var w *words
		switch {
		case length > shortKey:
			hashes[i] = maphash.Bytes(h.seed, data[from:][:length])
			continue
		case from+shortKey > len(data):
			w = &padded
			copy(w[:], data[from:])
		default:
			w = wordsAt(data, from)
		}
		mask := &masks[length]
		front, back := fold(w.word(0)&mask[0]^h.secret[0], w.word(1)&mask[1]^h.secret[1]), uint64(length)
		if length > shortKey/2 {
			back ^= fold(w.word(2)&mask[2]^h.secret[2], w.word(3)&mask[3]^h.secret[3])
		}
		hashes[i] = fold(front^h.secret[4], back^h.secret[5])
	}
}

// fold is the mixing step of wyhash.
func fold(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

// words is a short key and whatever follows it.
type words [shortKey]byte

// wordsAt does not check its bounds.
func wordsAt(b []byte, at int) *words {
	return (*words)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(b)), at))
}

func (w *words) word(i int) uint64 { return le.Uint64(w[i*8:]) }
