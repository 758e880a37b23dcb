//go:build !amd64

package memory

import (
	"runtime"
	"unsafe"
)

// prefetch loads the first and the last of span bytes at each base + index*scale. No load waits for another.
func prefetch(base unsafe.Pointer, indexes []uint32, scale, span uintptr) {
	var sum byte
	for _, i := range indexes {
		at := unsafe.Add(base, uintptr(i)*scale)
		sum += *(*byte)(at) + *(*byte)(unsafe.Add(at, span-1))
	}
	runtime.KeepAlive(sum)
}
