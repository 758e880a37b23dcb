package surrogate

import (
	"iter"
	"maps"
	"math/bits"
	"slices"
)

// Set is a set of keys, at a few bits each if they lie close together.
type Set map[int64]uint64

// Add adds a key.
func (s Set) Add(key int64) { s[key>>6] |= 1 << (key & 63) }

// Has reports whether the set has a key.
func (s Set) Has(key int64) bool { return s[key>>6]&(1<<(key&63)) != 0 }

// Subtract removes the keys of another set.
func (s Set) Subtract(other Set) {
	for at, word := range other {
		s[at] &^= word
	}
}

// Len counts the keys.
func (s Set) Len() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// Chunks yields the keys in order, in slices of about the given size.
func (s Set) Chunks(size int) iter.Seq[[]int64] {
	return func(yield func([]int64) bool) {
		var keys []int64
		for _, at := range slices.Sorted(maps.Keys(s)) {
			for word := s[at]; word != 0; word &= word - 1 {
				keys = append(keys, at<<6+int64(bits.TrailingZeros64(word)))
			}
			if len(keys) >= size {
				if !yield(keys) {
					return
				}
				keys = nil
			}
		}
		if len(keys) > 0 {
			yield(keys)
		}
	}
}
