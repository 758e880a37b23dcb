package memory

import (
	"cmp"
	"encoding/binary"
	"math"
)

// An entry is laid out as follows, with no alignment inside it:
//
//	1 byte    the natural key's length, or longKey
//	1 byte    flags, or'ed with the number of versions unless isDeep
//	4 bytes   the natural key's length, if it is longKey or more
//	          the natural key
//	28 bytes  if isDeep, the fields of deepHeader
//	          versions: an 8-byte start, and a surrogate key of 4 bytes, or of 8 if isWide
const (
	longKey = 255

	maxShallow = 31 // versions that the flags can count
	isDeep     = 1 << 5
	isWide     = 1 << 6
	isDead     = 1 << 7

	narrowVersion, wideVersion = 12, 16
)

// A deep entry has spare room before and after its versions, and knows the range of their surrogate keys, so that a
// new earliest or latest version costs the same however long the history is. These are its header's offsets.
const (
	deepRoom, deepFirst, deepCount = 0, 4, 8 // in versions
	deepLowest, deepHighest        = 12, 20
	deepHeader                     = 28
)

var le = binary.LittleEndian

type version struct{ start, key int64 }

// compare orders versions by start. The surrogate key breaks ties, so that arrival does not.
func (v version) compare(w version) int {
	if v.start != w.start {
		return cmp.Compare(v.start, w.start)
	}
	return cmp.Compare(v.key, w.key)
}

// entry is a view of a member's versions, good until the arena next moves.
type entry struct {
	body                 []byte // all that follows the natural key
	first, count, stride int    // the offset of the first version, their number, and the size of each
	deep                 bool
}

func splitEntry(b []byte) (key, body []byte) {
	from, length := 2, int(b[0])
	if length == longKey {
		from, length = 6, int(le.Uint32(b[2:]))
	}
	return b[from : from+length], b[from+length:]
}

func strideOf(flags byte) int {
	return narrowVersion + int(flags&isWide)/isWide*(wideVersion-narrowVersion)
}

// open makes e a view of the entry that b starts with.
func (e *entry) open(b []byte) {
	_, e.body = splitEntry(b)
	e.first, e.count, e.stride, e.deep = 0, int(b[1]&maxShallow), strideOf(b[1]), b[1]&isDeep != 0
	if e.deep {
		e.first, e.count = deepHeader+int(le.Uint32(e.body[deepFirst:]))*e.stride, int(le.Uint32(e.body[deepCount:]))
	}
}

// measureEntry returns the natural key of the entry that b starts with, and the bytes that the entry takes.
func measureEntry(b []byte) (key []byte, size int) {
	key, body := splitEntry(b)
	room := int(b[1] & maxShallow)
	if b[1]&isDeep != 0 {
		room = int(le.Uint32(body[deepRoom:]))
	}
	return key, entrySize(len(key), b[1], room)
}

func entrySize(keyLength int, flags byte, room int) int {
	size := 2 + keyLength + room*strideOf(flags)
	if keyLength >= longKey {
		size += 4
	}
	if flags&isDeep != 0 {
		size += deepHeader
	}
	return (size + unit - 1) &^ (unit - 1)
}

// shape says how a list of versions is to be stored.
type shape struct {
	flags           byte
	room            int
	lowest, highest int64
}

func shapeOf(versions []version) shape {
	s := shape{flags: byte(len(versions)), room: len(versions), lowest: math.MaxInt64}
	for _, v := range versions {
		s.lowest, s.highest = min(s.lowest, v.key), max(s.highest, v.key)
	}
	if len(versions) > maxShallow {
		s.flags, s.room = isDeep, len(versions)+len(versions)/16*2
	}
	if s.highest > math.MaxUint32 {
		s.flags |= isWide
	}
	return s
}

func writeEntry(b, key []byte, s shape, versions []version) {
	b[0], b[1] = byte(min(len(key), longKey)), s.flags
	if len(key) >= longKey {
		le.PutUint32(b[2:], uint32(len(key)))
	}
	place, body := splitEntry(b)
	copy(place, key)
	e := entry{body: body, stride: strideOf(s.flags)}
	if s.flags&isDeep != 0 {
		le.PutUint32(body[deepRoom:], uint32(s.room))
		e.first, e.count = deepHeader+(s.room-len(versions))/2*e.stride, len(versions)
		e.writeHeader(s.lowest, s.highest)
	}
	for i, v := range versions {
		e.set(i, v)
	}
}

func (e *entry) writeHeader(lowest, highest int64) {
	le.PutUint32(e.body[deepFirst:], uint32((e.first-deepHeader)/e.stride))
	le.PutUint32(e.body[deepCount:], uint32(e.count))
	le.PutUint64(e.body[deepLowest:], uint64(lowest))
	le.PutUint64(e.body[deepHighest:], uint64(highest))
}

func (e *entry) start(i int) int64 { return int64(le.Uint64(e.body[e.first+i*e.stride:])) }

func (e *entry) key(i int) int64 {
	b := e.body[e.first+i*e.stride+8:]
	if e.stride == wideVersion {
		return int64(le.Uint64(b))
	}
	return int64(le.Uint32(b))
}

func (e *entry) version(i int) version { return version{e.start(i), e.key(i)} }

func (e *entry) set(i int, v version) {
	b := e.body[e.first+i*e.stride:]
	le.PutUint64(b, uint64(v.start))
	if e.stride == wideVersion {
		le.PutUint64(b[8:], uint64(v.key))
	} else {
		le.PutUint32(b[8:], uint32(v.key))
	}
}

// inForce returns the index of the last version that began at or before a time, else 0.
func (e *entry) inForce(time int64) int {
	rest := *e
	for rest.count > 1 {
		rest.halve(time)
	}
	return (rest.first - e.first) / e.stride
}

// halve narrows the view to the half of its versions that has the one in force at a time.
func (e *entry) halve(time int64) {
	half := e.count / 2
	e.first += half * e.stride & -bit(e.start(half) <= time)
	e.count -= half
}

// bit turns a condition that no processor could predict into arithmetic.
func bit(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// tryAdd gives a deep entry a version if that takes constant time, or finds that it has it already.
func (e *entry) tryAdd(v version) bool {
	const maxShift = 64
	at := e.inForce(v.start)
	near := e.version(at)
	if near == v {
		return true
	}
	lowest, highest := int64(le.Uint64(e.body[deepLowest:])), int64(le.Uint64(e.body[deepHighest:]))
	mayBeHeld := lowest <= v.key && v.key <= highest
	if mayBeHeld || near.start == v.start || v.key > math.MaxUint32 && e.stride == narrowVersion {
		return false
	}
	at += bit(near.start < v.start)
	split, end := e.first+at*e.stride, e.first+e.count*e.stride
	switch {
	case e.count-at <= maxShift && end < deepHeader+int(le.Uint32(e.body[deepRoom:]))*e.stride:
		copy(e.body[split+e.stride:], e.body[split:end])
	case at <= maxShift && e.first > deepHeader:
		copy(e.body[e.first-e.stride:], e.body[e.first:split])
		e.first -= e.stride
	default:
		return false
	}
	e.count++
	e.set(at, v)
	e.writeHeader(min(lowest, v.key), max(highest, v.key))
	return true
}
