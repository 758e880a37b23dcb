package naturalkey

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/starload/starload/sdk/column"
)

// Encode joins normalized parts into an array of Bytes, which is null where every part is. An integer's bytes
// do not depend on its width, so a key column can be widened.
func Encode(parts []arrow.Array) arrow.Array {
	rows := parts[0].Len()
	if len(parts) == 1 && parts[0].DataType().ID() == arrow.STRING {
		data := parts[0].Data()
		return array.MakeFromData(array.NewData(arrow.BinaryTypes.Binary, rows, data.Buffers(), nil, parts[0].NullN(), data.Offset()))
	}
	vectors := column.Views(parts)
	e := encoder{delimited: len(parts) > 1}
	e.encode(vectors, 0, rows)
	buffers, blanks := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(e.offsets)), memory.NewBufferBytes(e.data)}, 0
	if !slices.ContainsFunc(vectors, func(v *column.Vector) bool { return !v.HasNulls() }) {
		valid := make([]byte, (rows+7)/8)
		for i := range rows {
			bitutil.SetBitTo(valid, i, slices.ContainsFunc(vectors, func(v *column.Vector) bool { return !v.IsNull(i) }))
		}
		buffers[0], blanks = memory.NewBufferBytes(valid), rows-bitutil.CountSetBits(valid, 0, rows)
	}
	return array.MakeFromData(array.NewData(arrow.BinaryTypes.Binary, rows, buffers, nil, blanks, 0))
}

// encoder lays rows of values end to end, a column at a time. An integer takes 8 bytes. A delimited value follows its
// length plus one, as a varint, and a null is then a zero alone, so that no two rows of values give the same bytes.
type encoder struct {
	delimited bool
	data      []byte
	offsets   []int32
}

// encode replaces what the encoder holds with a range of rows.
func (e *encoder) encode(vectors []*column.Vector, from, to int) {
	e.offsets = append(e.offsets[:0], make([]int32, to-from+1)...)
	ends := e.offsets[1:]
	for _, v := range vectors {
		e.measure(ends, v, from)
	}
	var size int32
	for i, length := range ends { // each row's end starts at its start, and moves as the row is written
		ends[i], size = size, size+length
	}
	e.data = slices.Grow(e.data[:0], int(size))[:size]
	for _, v := range vectors {
		e.write(ends, v, from)
	}
}

func (e *encoder) measure(lengths []int32, v *column.Vector, from int) {
	width := int32(v.Width)
	if v.Type.Kind.IsInteger() {
		width = 8
	}
	for i := range lengths {
		length := width
		if v.IsNull(from + i) {
			length = 0
		} else if width == 0 {
			length = v.Offsets[from+i+1] - v.Offsets[from+i]
		}
		if e.delimited {
			length += int32(bits.Len32(uint32(length+1))+6) / 7
		}
		lengths[i] += length
	}
}

func (e *encoder) write(ends []int32, v *column.Vector, from int) {
	data, delimited, integer := e.data, e.delimited, v.Type.Kind.IsInteger()
	for i, end := range ends {
		at := int(end)
		switch {
		case v.IsNull(from + i):
			if delimited {
				data[at], at = 0, at+1
			}
		case integer:
			if delimited {
				data[at], at = 8+1, at+1
			}
			binary.LittleEndian.PutUint64(data[at:], uint64(v.Int(from+i)))
			at += 8
		default:
			value := v.Bytes(from + i)
			if delimited {
				at += binary.PutUvarint(data[at:], uint64(len(value))+1)
			}
			at += copy(data[at:], value)
		}
		ends[i] = int32(at)
	}
}
