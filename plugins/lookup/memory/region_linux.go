package memory

import (
	"fmt"
	"math/bits"
	"os"

	"golang.org/x/sys/unix"
)

const (
	minMapped = 32 << 10
	hugePage  = 2 << 20
)

// pages lets a large region grow without a copy, and keeps it out of the heap that the collector lets double.
type pages struct {
	mapping []byte // addresses; only the pages under the region's bytes take memory
}

func (r *region) reallocate(size int) error {
	if size < minMapped {
		r.resizeOnHeap(size)
		return nil
	}
	size = (size + os.Getpagesize() - 1) &^ (os.Getpagesize() - 1)
	if size > len(r.mapping) {
		if err := r.remap(1 << bits.Len(uint(size))); err != nil {
			return fmt.Errorf("no memory for a key map of %d MiB (set key_map to disk or redis): %w", size>>20, err)
		}
	} else if size < len(r.bytes) {
		if err := unix.Madvise(r.mapping[size:], unix.MADV_DONTNEED); err != nil {
			return fmt.Errorf("returning a key map's memory: %w", err)
		}
	}
	r.bytes = r.mapping[:size:size]
	return nil
}

func (r *region) remap(size int) (err error) {
	var mapping []byte
	if r.mapping != nil {
		mapping, err = unix.Mremap(r.mapping, size, unix.MREMAP_MAYMOVE)
	} else {
		mapping, err = unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
		copy(mapping, r.bytes)
	}
	if err != nil {
		return err
	}
	// Huge pages spare lookups most walks of the page tables, and waste less than one. Without them lookups are only slower.
	if r.mapping = mapping; size > hugePage {
		_ = unix.Madvise(mapping, unix.MADV_HUGEPAGE)
	}
	return nil
}

func (r *region) free() {
	if r.mapping != nil {
		_ = unix.Munmap(r.mapping) // fails only for a range that is not mapped
		r.pages = pages{}
	}
}
