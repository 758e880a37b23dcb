package memory

import "slices"

// region is a block of memory that can change its size.
type region struct {
	bytes []byte
	pages // set while the block is mapped from the system, and not on the Go heap
}

// size returns the bytes of memory that the region takes.
func (r *region) size() int { return cap(r.bytes) }

// resizeOnHeap keeps the region's contents as far as they fit.
func (r *region) resizeOnHeap(size int) {
	resized := slices.Grow([]byte(nil), size)[:size] // its capacity shows what the allocator really took
	copy(resized, r.bytes)
	r.free()
	r.bytes = resized
}
