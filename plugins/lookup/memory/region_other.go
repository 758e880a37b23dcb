//go:build !linux

package memory

type pages struct{}

func (r *region) reallocate(size int) error {
	r.resizeOnHeap(size)
	return nil
}

func (*region) free() {}
