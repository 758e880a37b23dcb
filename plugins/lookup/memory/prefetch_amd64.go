package memory

import "unsafe"

// prefetch starts to load the first and the last of span bytes at each base + index*scale, and does not wait.
//
//go:noescape
func prefetch(base unsafe.Pointer, indexes []uint32, scale, span uintptr)
