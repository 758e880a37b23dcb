//go:build cgo

package duckclient

import (
	"encoding/binary"
	"unsafe"

	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/starload/starload/sdk/column"
)

// A DuckDB vector holds most types as Arrow does. The exceptions:
//
//   - a boolean is a byte;
//   - a decimal is the narrowest integer that holds its precision;
//   - a UUID is a 128-bit integer with its top bit flipped;
//   - a string is 16 bytes: its length, and then either its text or four bytes of it and a pointer.
const (
	chunkRows   = 2048
	stringWidth = 16
	maxInlined  = 12
	uuidFlip    = 1 << 63
)

var be, le = binary.BigEndian, binary.LittleEndian

var typeIDs = [...]duck.Type{
	column.Text: duck.TypeVarchar, column.Boolean: duck.TypeBoolean, column.SmallInt: duck.TypeSmallInt,
	column.Int: duck.TypeInteger, column.BigInt: duck.TypeBigInt, column.Double: duck.TypeDouble,
	column.Decimal: duck.TypeDecimal, column.Date: duck.TypeDate, column.Timestamp: duck.TypeTimestampTZ,
	column.UUID: duck.TypeUUID, column.JSON: duck.TypeVarchar, column.Bytes: duck.TypeBlob,
}

// logicalTypes returns the fields' types, for [DestroyTypes] to free.
func logicalTypes(fields []column.Field) []duck.LogicalType {
	types := make([]duck.LogicalType, len(fields))
	for i, f := range fields {
		if f.Type.Kind == column.Decimal {
			types[i] = duck.CreateDecimalType(uint8(f.Type.Precision), uint8(f.Type.Scale))
		} else {
			types[i] = duck.CreateLogicalType(typeIDs[f.Type.Kind])
		}
	}
	return types
}

// DestroyTypes frees types.
func DestroyTypes(types []duck.LogicalType) {
	for i := range types {
		duck.DestroyLogicalType(&types[i])
	}
}

func bytesAt(data unsafe.Pointer, size int) []byte { return unsafe.Slice((*byte)(data), size) }

// fillVector copies a range of v, whose text must be pinned, into a fresh vector.
func fillVector(vector duck.Vector, v *column.Vector, from, to int) {
	data, rows := duck.VectorGetData(vector), to-from
	switch {
	case v.Width == 0:
		fillStrings(unsafe.Slice((*[stringWidth]byte)(data), rows), v.Data, v.Offsets[from:to+1])
	case v.Type.Kind == column.UUID:
		out := bytesAt(data, rows*16)
		for i := range rows {
			id := v.Bytes(from + i)
			le.PutUint64(out[i*16:], be.Uint64(id[8:]))
			le.PutUint64(out[i*16+8:], be.Uint64(id)^uuidFlip)
		}
	case v.Type.Kind != column.Decimal || v.Type.Precision > 18:
		copy(bytesAt(data, rows*v.Width), v.Data[from*v.Width:])
	case v.Type.Precision > 9:
		narrow[int64](data, v.Data[from*16:to*16])
	case v.Type.Precision > 4:
		narrow[int32](data, v.Data[from*16:to*16])
	default:
		narrow[int16](data, v.Data[from*16:to*16])
	}
	if v.HasNulls() {
		duck.VectorEnsureValidityWritable(vector)
		valid := bytesAt(duck.VectorGetValidity(vector), chunkRows/8)
		for i := range rows {
			if v.IsNull(from + i) {
				valid[i/8] &^= 1 << (i % 8)
			}
		}
	}
}

func fillStrings(out [][stringWidth]byte, text []byte, offsets []int32) {
	for i := range out {
		start, size := int(offsets[i]), int(offsets[i+1]-offsets[i])
		cell := &out[i]
		switch {
		case size > maxInlined:
			le.PutUint64(cell[:], uint64(size)|uint64(le.Uint32(text[start:]))<<32)
			le.PutUint64(cell[8:], uint64(uintptr(unsafe.Pointer(&text[start]))))
		default:
			*cell = [stringWidth]byte{byte(size)} // DuckDB compares the padding too
			copy(cell[4:], text[start:start+size])
		}
	}
}

func narrow[T int16 | int32 | int64](data unsafe.Pointer, decimals []byte) {
	out := unsafe.Slice((*T)(data), len(decimals)/16)
	for i := range out {
		out[i] = T(le.Uint64(decimals[i*16:]))
	}
}
