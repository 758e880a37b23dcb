package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/starload/starload/sdk/column"
)

// storedAs returns the Parquet type of a column type.
func storedAs(t column.Type) pq.Type {
	switch t.Kind {
	case column.Text:
		return pq.String().Type()
	case column.Boolean:
		return pq.BooleanType
	case column.SmallInt:
		return pq.Int(16).Type()
	case column.Int:
		return pq.Int(32).Type()
	case column.BigInt:
		return pq.Int(64).Type()
	case column.Double:
		return pq.DoubleType
	case column.Decimal:
		physical := pq.FixedLenByteArrayType(16)
		if t.Precision <= 9 {
			physical = pq.Int32Type
		} else if t.Precision <= 18 {
			physical = pq.Int64Type
		}
		return pq.Decimal(int(t.Scale), int(t.Precision), physical).Type()
	case column.Date:
		return pq.Date().Type()
	case column.Timestamp:
		return pq.Timestamp(pq.Microsecond).Type()
	case column.UUID:
		return pq.UUID().Type()
	case column.JSON:
		return pq.JSON().Type()
	}
	return pq.ByteArrayType
}

func (c *columnWriter) schemaElement() meta.SchemaElement {
	e := meta.SchemaElement{Name: c.Name, Type: thrift.New(*c.stored.PhysicalType()), RepetitionType: thrift.New(meta.Optional)}
	if logical := c.stored.LogicalType(); logical != nil {
		e.LogicalType = *logical
	}
	if converted := c.stored.ConvertedType(); converted != nil {
		e.ConvertedType.Set(*converted)
	}
	if c.stored.Kind() == pq.FixedLenByteArray {
		e.TypeLength.Set(int32(c.stored.Length()))
	}
	if c.Type.Kind == column.Decimal {
		e.Precision.Set(c.Type.Precision)
		e.Scale.Set(c.Type.Scale)
	}
	return e
}

// gather returns the values held that are not null, laid out as Parquet stores them, and their number.
func (c *columnWriter) gather(s *scratch) (values encoding.Values, count int) {
	s.data, s.offsets = s.data[:0], append(s.offsets[:0], 0)
	for _, v := range c.held {
		for from, to := 0, 0; from < v.Len(); from = to + 1 {
			if to = v.Len(); v.HasNulls() {
				for to = from; to < v.Len() && !v.IsNull(to); {
					to++
				}
			}
			c.appendRun(s, v, from, to)
			count += to - from
		}
	}
	if c.Type.Kind == column.Boolean {
		for i, bit := range s.data {
			s.data[i] = 0
			s.data[i/8] |= bit << (i % 8)
		}
		s.data = s.data[:(count+7)/8]
	}
	return c.stored.NewValues(s.data, s.offsets), count
}

func (c *columnWriter) appendRun(s *scratch, v *column.Vector, from, to int) {
	if v.Width == 0 {
		shift := uint32(len(s.data)) - uint32(v.Offsets[from])
		for _, end := range v.Offsets[from+1 : to+1] {
			s.offsets = append(s.offsets, uint32(end)+shift)
		}
		s.data = append(s.data, v.Data[v.Offsets[from]:v.Offsets[to]]...)
		return
	}
	run := v.Data[from*v.Width : to*v.Width]
	switch kind := c.Type.Kind; {
	case kind == column.SmallInt:
		s.data = appendEvery[int16, int32](s.data, run, 1)
	case kind != column.Decimal:
		s.data = append(s.data, run...)
	case c.stored.Kind() == pq.Int32:
		s.data = appendEvery[int32, int32](s.data, run, 4)
	case c.stored.Kind() == pq.Int64:
		s.data = appendEvery[int64, int64](s.data, run, 2)
	default:
		for value := range slices.Chunk(run, 16) {
			s.data = binary.BigEndian.AppendUint64(s.data, binary.LittleEndian.Uint64(value[8:]))
			s.data = binary.BigEndian.AppendUint64(s.data, binary.LittleEndian.Uint64(value))
		}
	}
}

// appendEvery appends every step'th integer of src.
func appendEvery[From, To int16 | int32 | int64](dst, src []byte, step int) []byte {
	in, out := arrow.GetData[From](src), arrow.GetData[To](dst[:cap(dst)])[:len(arrow.GetData[To](dst))]
	for i := 0; i < len(in); i += step {
		out = append(out, To(in[i]))
	}
	return arrow.GetBytes(out[:cap(out)])[:len(arrow.GetBytes(out))]
}
