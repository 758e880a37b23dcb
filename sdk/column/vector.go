package column

import (
	"bytes"
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// Vector reads an array of any column type with no interface call for each value.
// Two values of one type are equal exactly when their bytes are.
type Vector struct {
	Type    Type
	Data    []byte  // little-endian values of Width bytes each, or the text that Offsets cuts; a byte for a boolean
	Offsets []int32 // Len+1 of them where Width is 0
	Width   int

	length  int
	valid   []byte // nil if no value is null
	validAt int
}

// View returns a Vector over a, which must have a column type's layout. Only booleans are copied.
func View(a arrow.Array) *Vector {
	t, ok := TypeOf(a.DataType())
	if !ok {
		panic("column: no column type has the Arrow type " + a.DataType().String())
	}
	v := &Vector{Type: t, Width: widths[t.Kind], length: a.Len()}
	at := a.Data().Offset()
	buffer := func(i int) []byte {
		if b := a.Data().Buffers()[i]; b != nil {
			return b.Bytes()
		}
		return nil
	}
	if a.NullN() > 0 {
		v.valid, v.validAt = buffer(0), at
	}
	switch {
	case v.length == 0:
		v.Offsets = []int32{0}
	case t.Kind == Boolean:
		bits := buffer(1)
		v.Data = make([]byte, v.length)
		for i := range v.Data {
			v.Data[i] = bits[(at+i)/8] >> ((at + i) % 8) & 1
		}
	case v.Width == 0:
		v.Offsets, v.Data = arrow.GetData[int32](buffer(1))[at:at+v.length+1], buffer(2)
	default:
		v.Data = buffer(1)[at*v.Width : (at+v.length)*v.Width]
	}
	return v
}

// Views returns a Vector over each array.
func Views(arrays []arrow.Array) []*Vector {
	vectors := make([]*Vector, len(arrays))
	for i, a := range arrays {
		vectors[i] = View(a)
	}
	return vectors
}

// Len returns the number of values.
func (v *Vector) Len() int { return v.length }

// HasNulls reports whether any value is null.
func (v *Vector) HasNulls() bool { return v.valid != nil }

// IsNull reports whether value i is null. What the other methods return for a null is unspecified.
func (v *Vector) IsNull(i int) bool {
	return v.valid != nil && bitutil.BitIsNotSet(v.valid, v.validAt+i)
}

// Bytes returns value i as it is stored. The slice aliases the array.
func (v *Vector) Bytes(i int) []byte {
	if v.Width == 0 {
		return v.Data[v.Offsets[i]:v.Offsets[i+1]]
	}
	return v.Data[i*v.Width : (i+1)*v.Width]
}

// Text returns value i of a Text or JSON vector. The string keeps the whole array alive.
func (v *Vector) Text(i int) string {
	b := v.Bytes(i)
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Int returns value i of an integer vector, a date's days, or a timestamp's microseconds.
func (v *Vector) Int(i int) int64 {
	switch v.Width {
	case 8:
		return int64(binary.LittleEndian.Uint64(v.Data[i*8:]))
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(v.Data[i*4:])))
	}
	return int64(int16(binary.LittleEndian.Uint16(v.Data[i*2:])))
}

// Float returns value i of a Double vector.
func (v *Vector) Float(i int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(v.Data[i*8:]))
}

// Decimal returns value i of a Decimal vector, unscaled.
func (v *Vector) Decimal(i int) decimal128.Num {
	b := v.Data[i*16:]
	return decimal128.New(int64(binary.LittleEndian.Uint64(b[8:])), binary.LittleEndian.Uint64(b))
}

// True reports whether value i of a Boolean vector is true; a null is not.
func (v *Vector) True(i int) bool { return v.Data[i] != 0 && !v.IsNull(i) }

// Equal reports whether value i equals value j of w, which has the same type. Null equals only null.
func (v *Vector) Equal(i int, w *Vector, j int) bool {
	if a, b := v.IsNull(i), w.IsNull(j); a || b {
		return a == b
	}
	return bytes.Equal(v.Bytes(i), w.Bytes(j))
}
