package memory

import "slices"

// region is a block of memory that can change its size.
type region struct {
	bytes   []byte
	claimed int
	pages   // set while the block is mapped from the system, and not on the Go heap
}

// size returns the bytes of memory that the region takes.
func (r *region) size() int { return cap(r.bytes) }

// resize keeps the region's contents as far as they fit. After an error the region is unchanged.
func (r *region) resize(size int) error {
	growth := int64(size - r.claimed)
	if err := claim(growth); err != nil {
		return err
	}
	if err := r.reallocate(size); err != nil {
		pinned.Add(-growth)
		return err
	}
	r.claimed = size
	return nil
}

// release gives all of the region's memory back.
func (r *region) release() {
	r.free()
	pinned.Add(-int64(r.claimed))
	r.bytes, r.claimed = nil, 0
}

// resizeOnHeap keeps the region's contents as far as they fit.
func (r *region) resizeOnHeap(size int) {
	resized := slices.Grow([]byte(nil), size)[:size] // its capacity shows what the allocator really took
	copy(resized, r.bytes)
	r.free()
	r.bytes = resized
}
