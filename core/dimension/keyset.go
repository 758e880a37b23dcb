package dimension

import (
	"maps"
	"math/bits"
	"slices"
)

// keySet is a set of surrogate keys, at a few bits each if they lie close together.
type keySet map[int64]uint64

func (s keySet) add(key int64) { s[key>>6] |= 1 << (key & 63) }

func (s keySet) has(key int64) bool { return s[key>>6]&(1<<(key&63)) != 0 }

// remove reports whether the set had the key.
func (s keySet) remove(key int64) bool {
	had := s.has(key)
	if had {
		s[key>>6] &^= 1 << (key & 63)
	}
	return had
}

func (s keySet) subtract(other keySet) {
	for at, word := range other {
		s[at] &^= word
	}
}

func (s keySet) count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// chunks yields the keys in order, in slices of about groupSize.
func (s keySet) chunks(yield func([]int64) bool) {
	var keys []int64
	for _, at := range slices.Sorted(maps.Keys(s)) {
		for word := s[at]; word != 0; word &= word - 1 {
			keys = append(keys, at<<6+int64(bits.TrailingZeros64(word)))
		}
		if len(keys) >= groupSize {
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
