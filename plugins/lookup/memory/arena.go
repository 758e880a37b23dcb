package memory

import (
	"errors"
	"math"
	"unsafe"
)

// ref is an entry's offset in the arena, in units. No entry has ref 0.
type ref = uint32

const (
	unit       = 2
	firstEntry = unit
	// overhang is how far past the last entry the arena can be read, so that loads need not stop at an entry's end.
	overhang = 2*cacheLine + 1

	cacheLine = 64
)

var errFull = errors.New("the key map has reached 8 GiB, the most that memory holds: set key_map to disk or redis")

// arena holds entries end to end. One that outgrows its place moves to the end, and leaves garbage until compact.
type arena struct {
	*region
	end     int // of the last entry
	garbage int // bytes of dead entries
}

func (a *arena) at(r ref) []byte { return a.bytes[int(r)*unit:] }

func (a *arena) entry(r ref) (e entry) {
	e.open(a.at(r))
	return e
}

func (a *arena) key(r ref) []byte {
	key, _ := splitEntry(a.at(r))
	return key
}

// reserve makes sure that size bytes can be allocated. It may move the arena, which refs survive but slices do not.
func (a *arena) reserve(size int) error {
	need := a.end + size + overhang
	switch {
	case need <= len(a.bytes):
		return nil
	case uint64(need)/unit > math.MaxUint32:
		return errFull
	}
	return a.resize(need + need/32)
}

// allocate takes reserved bytes.
func (a *arena) allocate(size int) ref {
	a.end += size
	return ref((a.end - size) / unit)
}

// release gives up an entry of the given size. The last one's bytes are used again at once.
func (a *arena) release(r ref, size int) {
	if int(r)*unit+size == a.end {
		a.end -= size
		return
	}
	a.at(r)[1] |= isDead
	a.garbage += size
}

// compact slides the live entries together, and announces where each is about to go.
func (a *arena) compact(moving func(key []byte, to ref)) {
	to, run := firstEntry, firstEntry // the live entries from run on have yet to move to to
	for at := firstEntry; at < a.end; {
		key, size := measureEntry(a.bytes[at:])
		if a.bytes[at+1]&isDead == 0 {
			moving(key, ref((to+at-run)/unit))
		} else {
			if at > run {
				to += copy(a.bytes[to:], a.bytes[run:at])
			}
			run = at + size
		}
		at += size
	}
	if a.garbage > 0 {
		a.end, a.garbage = to+copy(a.bytes[to:], a.bytes[run:a.end]), 0
	}
}

// trim gives back memory if more than spare bytes of it are unused.
func (a *arena) trim(spare int) error {
	if need := a.end + overhang; len(a.bytes) > need+need/32+spare {
		return a.resize(need + need/32)
	}
	return nil
}

// prefetch starts to load the entries, as far as span bytes from their starts.
func (a *arena) prefetch(refs []ref, span int) {
	prefetch(unsafe.Pointer(&a.bytes[0]), refs, unit, uintptr(min(span, cacheLine+1)))
	if span > cacheLine+1 {
		prefetch(unsafe.Pointer(&a.bytes[min(span, overhang)-1]), refs, unit, 1)
	}
}
