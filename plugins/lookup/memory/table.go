package memory

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

const (
	bucketSlots = 12
	// A table is rebuilt when it is 80% full. It then starts at 45%, which is 12 bytes a member. One that is rebuilt for
	// the arena's sake starts at 60%, and so leaves 3 of those bytes for garbage.
	grownPercent, tidyPercent, fullPercent = 45, 60, 80
)

// bucket fills one cache line. A slot's tag is a byte of its key's hash, or 0 while the slot is free.
type bucket struct {
	tags       [bucketSlots]byte
	overflowed bool // a key that belongs here, or before here, may be in the next bucket
	refs       [bucketSlots]ref
}

type slot struct {
	bucket *bucket
	index  uint
}

// table is an open-addressed hash table from natural keys to entries. The keys themselves are in the entries.
type table struct {
	*region
	buckets []bucket
}

// reset empties the table and sizes it for a number of members. After an error it is unchanged.
func (t *table) reset(members, percent int) error {
	n := members*100/(bucketSlots*percent) + 1
	if err := t.resize(n * int(unsafe.Sizeof(bucket{}))); err != nil {
		return err
	}
	t.buckets = unsafe.Slice((*bucket)(unsafe.Pointer(&t.bytes[0])), n)
	clear(t.buckets)
	return nil
}

func (t *table) holds(members int) bool { return members*100 <= len(t.buckets)*bucketSlots*fullPercent }

// home returns the bucket where the search for a hash starts.
func (t *table) home(hash uint64) uint64 {
	at, _ := bits.Mul64(hash, uint64(len(t.buckets)))
	return at
}

func (t *table) next(at uint64) uint64 {
	if at++; at == uint64(len(t.buckets)) {
		return 0
	}
	return at
}

// prefetch starts to load the buckets where the searches for a block of hashes start.
func (t *table) prefetch(hashes []uint64) {
	var homes [blockSize]uint32
	for i, hash := range hashes {
		homes[i%blockSize] = uint32(t.home(hash))
	}
	prefetch(unsafe.Pointer(&t.buckets[0]), homes[:len(hashes)], cacheLine, 1)
}

// guess returns for each hash the first entry in its bucket that has its tag, or 0. It is nearly always the right one.
func (t *table) guess(hashes []uint64, refs []ref) {
	buckets, n := unsafe.Pointer(&t.buckets[0]), uint64(len(t.buckets))
	for i, hash := range hashes[:len(refs)] {
		home, _ := bits.Mul64(hash, n)
		b := (*bucket)(unsafe.Add(buckets, home*cacheLine))
		matches := b.match(hash)
		refs[i] = b.refs[firstMatch(matches)] & -ref(bit(matches != 0))
	}
}

// insert adds a key that the table does not have.
func (t *table) insert(hash uint64, r ref) {
	for at := t.home(hash); ; at = t.next(at) {
		b := &t.buckets[at]
		if free := b.matchTag(0); free != 0 {
			i := firstMatch(free)
			b.tags[i], b.refs[i] = tag(hash), r
			return
		}
		b.overflowed = true
	}
}

func (s slot) set(r ref) { s.bucket.refs[s.index] = r }

func (s slot) free() { s.bucket.tags[s.index], s.bucket.refs[s.index] = 0, 0 }

func tag(hash uint64) byte { return byte(hash) + byte(bit(byte(hash) == 0)) }

// match returns a bit for each slot that has the hash's tag.
func (b *bucket) match(hash uint64) uint64 { return b.matchTag(tag(hash)) }

// matchTag sets bit 8i for slot i of the first eight, and bit 8i+7 for slot 8+i.
func (b *bucket) matchTag(tag byte) uint64 {
	want := uint64(tag) * 0x0101010101010101
	return zeroBytes(binary.LittleEndian.Uint64(b.tags[:])^want)>>7 |
		zeroBytes(uint64(binary.LittleEndian.Uint32(b.tags[8:]))^want)&0xffffffff
}

// zeroBytes sets the top bit of each byte that is zero.
func zeroBytes(w uint64) uint64 {
	const low = 0x7f7f7f7f7f7f7f7f
	return ^(w&low + low | w | low)
}

// firstMatch returns the slot of the lowest bit of a match, or slot 8 if it has none.
func firstMatch(matches uint64) uint {
	bit := uint(bits.TrailingZeros64(matches))
	return bit>>3 | bit&1<<3
}
