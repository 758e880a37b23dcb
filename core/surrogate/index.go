// Package surrogate has the collections of surrogate keys. They make use of the fact that keys are issued in sequence,
// and still work for those that were not, such as an adopted table's.
package surrogate

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk/column"
)

// Keys returns the values of an integer column. A null is 0, which no row has as its key.
func Keys(a arrow.Array) []int64 {
	v := column.View(a)
	keys := make([]int64, v.Len())
	for i := range keys {
		if !v.IsNull(i) {
			keys[i] = v.Int(i)
		}
	}
	return keys
}

// Index finds keys in a list.
type Index struct {
	least int64
	near  []int32 // from the least key on, a place plus one
	far   map[int64]int32
}

// IndexOf indexes a list of keys.
func IndexOf(keys []int64) *Index {
	x := &Index{far: map[int64]int32{}}
	if len(keys) == 0 {
		return x
	}
	const sparsest = 8
	x.least = slices.Min(keys)
	x.near = make([]int32, min(uint64(slices.Max(keys)-x.least), sparsest*uint64(len(keys)))+1)
	for place, key := range slices.Backward(keys) {
		if at := uint64(key - x.least); at < uint64(len(x.near)) {
			x.near[at] = int32(place) + 1
		} else {
			x.far[key] = int32(place) + 1
		}
	}
	return x
}

// Find returns the first place of a key, or -1.
func (x *Index) Find(key int64) int32 {
	if at := uint64(key - x.least); at < uint64(len(x.near)) {
		return x.near[at] - 1
	}
	return x.far[key] - 1
}

// FindAll is [Index.Find] for each key.
func (x *Index) FindAll(keys []int64) []int32 {
	places := make([]int32, len(keys))
	for i, key := range keys {
		places[i] = x.Find(key)
	}
	return places
}
