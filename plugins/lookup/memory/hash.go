package memory

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
)

// shortKey is the longest natural key that is hashed and compared as four words, with no branch on its length.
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

// hash reads past the end of a key where its capacity allows, and masks those bytes off.
func (h *hasher) hash(key []byte) uint64 {
	if len(key) > shortKey {
		return maphash.Bytes(h.seed, key)
	}
	if cap(key) < shortKey {
		key = append(make([]byte, 0, shortKey), key...)
	}
	w, mask := (*[shortKey]byte)(key[:shortKey]), &masks[len(key)]
	front := fold(word(w, 0)&mask[0]^h.secret[0], word(w, 1)&mask[1]^h.secret[1])
	back := fold(word(w, 2)&mask[2]^h.secret[2], word(w, 3)&mask[3]^h.secret[3])
	return fold(front^h.secret[4], back^h.secret[5]^uint64(len(key)))
}

// fold is the mixing step of wyhash.
func fold(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

func word(w *[shortKey]byte, i int) uint64 { return binary.LittleEndian.Uint64(w[i*8:]) }
