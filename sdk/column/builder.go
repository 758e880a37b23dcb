package column

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Builder makes an array from values that already fit its type; it checks nothing. A [Converter] checks.
type Builder struct {
	typ     Type
	width   int
	length  int
	data    []byte
	offsets []int32
	nulls   []int32
}

// NewBuilder returns a builder with room for rows values.
func NewBuilder(t Type, rows int) *Builder {
	b := &Builder{typ: t, width: widths[t.Kind]}
	if b.width == 0 {
		b.offsets = make([]int32, 1, rows+1)
	}
	b.data = make([]byte, 0, rows*b.width)
	return b
}

// Len returns the number of values appended.
func (b *Builder) Len() int { return b.length }

// Reserve makes room for size more bytes of text.
func (b *Builder) Reserve(size int) { b.data = slices.Grow(b.data, size) }

// AppendNull appends a null.
func (b *Builder) AppendNull() {
	var zero [16]byte
	b.nulls = append(b.nulls, int32(b.length))
	b.AppendBytes(zero[:b.width])
}

// AppendBytes appends a value as [Vector.Bytes] returns it.
func (b *Builder) AppendBytes(value []byte) {
	b.data = append(b.data, value...)
	if b.width == 0 {
		b.offsets = append(b.offsets, int32(len(b.data)))
	}
	b.length++
}

// AppendText appends to a Text, JSON or Bytes column.
func (b *Builder) AppendText(value string) {
	b.data = append(b.data, value...)
	b.offsets = append(b.offsets, int32(len(b.data)))
	b.length++
}

// AppendInt appends an integer, a date's days, or a timestamp's microseconds.
func (b *Builder) AppendInt(value int64) {
	switch b.width {
	case 8:
		b.data = binary.LittleEndian.AppendUint64(b.data, uint64(value))
	case 4:
		b.data = binary.LittleEndian.AppendUint32(b.data, uint32(value))
	default:
		b.data = binary.LittleEndian.AppendUint16(b.data, uint16(value))
	}
	b.length++
}

// AppendFloat appends a double. Negative zero becomes zero, and every NaN the same one.
func (b *Builder) AppendFloat(value float64) {
	if value == 0 {
		value = 0
	} else if math.IsNaN(value) {
		value = math.NaN()
	}
	b.AppendInt(int64(math.Float64bits(value)))
}

// AppendDecimal appends an unscaled decimal.
func (b *Builder) AppendDecimal(value decimal128.Num) {
	b.data = binary.LittleEndian.AppendUint64(b.data, value.LowBits())
	b.data = binary.LittleEndian.AppendUint64(b.data, uint64(value.HighBits()))
	b.length++
}

// AppendBool appends a boolean.
func (b *Builder) AppendBool(value bool) {
	var bit byte
	if value {
		bit = 1
	}
	b.data = append(b.data, bit)
	b.length++
}

// AppendFrom appends value i of v, which has the builder's type.
func (b *Builder) AppendFrom(v *Vector, i int) {
	if v.IsNull(i) {
		b.AppendNull()
	} else {
		b.AppendBytes(v.Bytes(i))
	}
}

// Finish returns the array. The builder must not be used again.
func (b *Builder) Finish() arrow.Array {
	if len(b.data) > math.MaxInt32 && b.width == 0 {
		panic("column: over 2 GiB of text in one batch")
	}
	buffers := make([]*memory.Buffer, 1, 3)
	if len(b.nulls) > 0 {
		valid := bytes.Repeat([]byte{0xff}, (b.length+7)/8)
		for _, i := range b.nulls {
			bitutil.ClearBit(valid, int(i))
		}
		buffers[0] = memory.NewBufferBytes(valid)
	}
	data := b.data
	if b.typ.Kind == Boolean {
		data = make([]byte, (b.length+7)/8)
		for i, bit := range b.data {
			data[i/8] |= bit << (i % 8)
		}
	}
	if b.width == 0 {
		buffers = append(buffers, memory.NewBufferBytes(arrow.GetBytes(b.offsets)))
	}
	buffers = append(buffers, memory.NewBufferBytes(data))
	return array.MakeFromData(array.NewData(b.typ.Arrow(), b.length, buffers, nil, len(b.nulls), 0))
}

// Ints returns an array of an integer, Date or Timestamp kind.
func Ints(kind Kind, values ...int64) arrow.Array {
	b := NewBuilder(kind.Type(), len(values))
	switch b.data, b.length = b.data[:cap(b.data)], len(values); b.width {
	case 8:
		narrow[int64](b.data, values)
	case 4:
		narrow[int32](b.data, values)
	default:
		narrow[int16](b.data, values)
	}
	return b.Finish()
}

func narrow[T int16 | int32 | int64](data []byte, values []int64) {
	out := arrow.GetData[T](data)[:len(values)]
	for i, value := range values {
		out[i] = T(value)
	}
}

// Texts returns a Text array.
func Texts(values ...string) arrow.Array {
	b := NewBuilder(Text.Type(), len(values))
	for _, v := range values {
		b.AppendText(v)
	}
	return b.Finish()
}

// Nulls returns an array of rows nulls.
func Nulls(t Type, rows int) arrow.Array {
	b := NewBuilder(t, rows)
	for range rows {
		b.AppendNull()
	}
	return b.Finish()
}
