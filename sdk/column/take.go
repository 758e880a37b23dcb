package column

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// Take returns the values of a at rows, in that order; a negative row gives null.
// Consecutive rows are a slice of a, and cost no copy.
func Take(a arrow.Array, rows []int32) arrow.Array {
	if consecutive(rows) {
		slice := array.NewSlice(a, int64(rows[0]), int64(rows[0])+int64(len(rows)))
		slice.NullN() // which it caches, so that later readers on other goroutines write nothing
		return slice
	}
	v := View(a)
	b := NewBuilder(v.Type, len(rows))
	switch v.Width {
	case 0:
		b.takeText(v, rows)
	case 1:
		gather[byte](b, v, rows)
	case 2:
		gather[int16](b, v, rows)
	case 4:
		gather[int32](b, v, rows)
	case 8:
		gather[int64](b, v, rows)
	default:
		gather[decimal128.Num](b, v, rows)
	}
	return b.Finish()
}

// gather fills an empty builder that has room for the rows, whose values are as wide as a T.
func gather[T arrow.FixedWidthType](b *Builder, v *Vector, rows []int32) {
	b.data, b.length = b.data[:len(rows)*b.width], len(rows)
	from, to := arrow.GetData[T](v.Data), arrow.GetData[T](b.data)[:len(rows)]
	for i, row := range rows {
		if row < 0 || v.IsNull(int(row)) {
			b.nulls = append(b.nulls, int32(i))
		} else {
			to[i] = from[row]
		}
	}
}

func (b *Builder) takeText(v *Vector, rows []int32) {
	size, offsets := 0, b.offsets[1:len(rows)+1]
	for i, row := range rows {
		if row < 0 || v.IsNull(int(row)) {
			b.nulls = append(b.nulls, int32(i))
		} else {
			size += int(v.Offsets[row+1] - v.Offsets[row])
		}
		offsets[i] = int32(size)
	}
	out, at := make([]byte, size+shortText), 0
	for i, end := range offsets {
		if n := int(end) - at; n > 0 {
			copyText(out, at, v.Data, int(v.Offsets[rows[i]]), n)
			at += n
		}
	}
	b.data, b.offsets, b.length = out[:size], b.offsets[:len(rows)+1], len(rows)
}

func consecutive(rows []int32) bool {
	if len(rows) == 0 || rows[0] < 0 {
		return false
	}
	for i, row := range rows {
		if row != rows[0]+int32(i) {
			return false
		}
	}
	return true
}

// TakeAll is [Take] on each array. A nil array stays nil.
func TakeAll(arrays []arrow.Array, rows []int32) []arrow.Array {
	out := make([]arrow.Array, len(arrays))
	for i, a := range arrays {
		if a != nil {
			out[i] = Take(a, rows)
		}
	}
	return out
}

// TakeRows is [Take] on each column of a batch.
func TakeRows(batch arrow.RecordBatch, rows []int32) arrow.RecordBatch {
	return array.NewRecordBatch(batch.Schema(), TakeAll(batch.Columns(), rows), int64(len(rows)))
}

// Pick is [Take] on a slice that runs beside a batch's columns. A nil slice stays nil, and no row may be negative.
func Pick[T any](items []T, rows []int32) []T {
	if items == nil {
		return nil
	}
	out := make([]T, len(rows))
	for i, row := range rows {
		out[i] = items[row]
	}
	return out
}

// Concat joins arrays of type t end to end.
func Concat(t Type, arrays ...arrow.Array) arrow.Array {
	var parts []*Vector
	var last arrow.Array
	rows, size := 0, 0
	for _, a := range arrays {
		if a.Len() == 0 {
			continue
		}
		v := View(a)
		parts, last, rows = append(parts, v), a, rows+v.length
		if v.Width == 0 {
			size += int(v.Offsets[v.length] - v.Offsets[0])
		}
	}
	if len(parts) == 1 {
		return last
	}
	b := NewBuilder(t, rows)
	b.Reserve(size)
	for _, v := range parts {
		b.appendAll(v)
	}
	return b.Finish()
}

func (b *Builder) appendAll(v *Vector) {
	for i := 0; v.HasNulls() && i < v.length; i++ {
		if v.IsNull(i) {
			b.nulls = append(b.nulls, int32(b.length+i))
		}
	}
	b.length += v.length
	if v.Width > 0 {
		b.data = append(b.data, v.Data...)
		return
	}
	shift := int32(len(b.data)) - v.Offsets[0]
	b.data = append(b.data, v.Data[v.Offsets[0]:v.Offsets[v.length]]...)
	for _, end := range v.Offsets[1:] {
		b.offsets = append(b.offsets, end+shift)
	}
}

// ConcatRows joins batches of the given fields end to end. No batches give an empty one.
func ConcatRows(fields []Field, batches ...arrow.RecordBatch) arrow.RecordBatch {
	columns := make([]arrow.Array, len(fields))
	parts := make([]arrow.Array, len(batches))
	for i, f := range fields {
		for j, batch := range batches {
			parts[j] = batch.Column(i)
		}
		columns[i] = Concat(f.Type, parts...)
	}
	return Record(fields, columns...)
}

// Size returns roughly the bytes that the arrays' values take.
func Size(arrays ...arrow.Array) int {
	size := 0
	for _, a := range arrays {
		switch a := a.(type) {
		case nil:
		case array.BinaryLike:
			if a.Len() > 0 {
				size += len(a.ValueBytes()) + 4*a.Len()
			}
		default:
			size += a.Len() * a.DataType().(arrow.FixedWidthDataType).BitWidth() / 8
		}
	}
	return size
}
