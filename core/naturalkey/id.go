package naturalkey

import (
	"encoding/binary"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/starload/starload/sdk/column"
)

// ID is a 128-bit hash that stands for a natural key, or for a row of values.
type ID xxh3.Uint128

// IDs hashes encoded keys.
func IDs(keys arrow.Array) []ID {
	v := column.View(keys)
	ids := make([]ID, v.Len())
	for i := range ids {
		ids[i] = ID(xxh3.Hash128(v.Bytes(i)))
	}
	return ids
}

// Digests hashes each of the rows of columns, over an unambiguous encoding.
func Digests(columns []arrow.Array, rows int) []ID {
	const tile = 256 // rows whose encoding stays in the cache
	vectors, digests, e := column.Views(columns), make([]ID, rows), encoder{delimited: true}
	for from := 0; from < rows; from += tile {
		e.encode(vectors, from, min(from+tile, rows))
		for i, end := range e.offsets[1:] {
			digests[from+i] = ID(xxh3.Hash128(e.data[e.offsets[i]:end]))
		}
	}
	return digests
}

// AppendTo appends the ID to a UUID column.
func (id ID) AppendTo(b *column.Builder) {
	stored := xxh3.Uint128(id).Bytes()
	b.AppendBytes(stored[:])
}

// String returns the ID in hexadecimal.
func (id ID) String() string { return fmt.Sprintf("%016x%016x", id.Hi, id.Lo) }

// ParseID is the inverse of [ID.String]. Other text gives an ID that no key has.
func ParseID(text string) (id ID) {
	_, _ = fmt.Sscanf(text, "%16x%16x", &id.Hi, &id.Lo)
	return id
}

// IDAt reads what [ID.AppendTo] wrote.
func IDAt(v *column.Vector, i int) ID {
	stored := v.Bytes(i)
	return ID{Hi: binary.BigEndian.Uint64(stored), Lo: binary.BigEndian.Uint64(stored[8:])}
}

// Index numbers distinct IDs 0, 1, 2… in the order in which they are added. The zero Index is empty.
// IDs are hashes already, so it is a bare table: several times quicker than a map, and without pointers.
type Index struct {
	ids   []ID
	slots []slot
}

type slot struct {
	tag  uint32
	next int32 // the ID's number plus one; 0 in an empty slot
}

// Len returns the number of distinct IDs.
func (x *Index) Len() int { return len(x.ids) }

// Add returns the ID's number, and whether it is new.
func (x *Index) Add(id ID) (int, bool) {
	if 2*len(x.ids) >= len(x.slots) {
		x.Reserve(2*len(x.ids) + 4)
	}
	s := x.probe(id)
	if s.next > 0 {
		return int(s.next) - 1, false
	}
	x.ids = append(x.ids, id)
	*s = slot{uint32(id.Hi), int32(len(x.ids))}
	return len(x.ids) - 1, true
}

// Find returns the ID's number, or -1.
func (x *Index) Find(id ID) int {
	if len(x.ids) == 0 {
		return -1
	}
	return int(x.probe(id).next) - 1
}

// Reserve makes room for n IDs in all.
func (x *Index) Reserve(n int) {
	if 2*n < len(x.slots) {
		return
	}
	x.ids, x.slots = append(make([]ID, 0, n+1), x.ids...), make([]slot, 2*n+1)
	for i, id := range x.ids {
		*x.probe(id) = slot{uint32(id.Hi), int32(i + 1)}
	}
}

// probe returns the ID's slot, or the empty one where it belongs.
func (x *Index) probe(id ID) *slot {
	for at := int(id.Lo >> 32 * uint64(len(x.slots)) >> 32); ; at++ {
		if at == len(x.slots) {
			at = 0
		}
		if s := &x.slots[at]; s.next == 0 || s.tag == uint32(id.Hi) && x.ids[s.next-1] == id {
			return s
		}
	}
}
