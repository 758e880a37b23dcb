package wire

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/starload/starload/sdk/column"
)

// The columns that travel after a batch's own, and those of a key map's messages.
var (
	Number   = column.Field{Name: "_starload_number", Type: column.BigInt.Type()}
	Record   = column.Field{Name: "_starload_record", Type: column.Bytes.Type()}
	When     = column.Field{Name: "_starload_time", Type: column.Timestamp.Type()}
	Sequence = column.Field{Name: "_starload_sequence", Type: column.BigInt.Type()}
	Delete   = column.Field{Name: "_starload_delete", Type: column.Boolean.Type()}
	Member   = column.Field{Name: "_starload_member", Type: column.Int.Type()}
	Opens    = column.Field{Name: "_starload_opens", Type: column.Int.Type()}
	End      = column.Field{Name: "_starload_end", Type: column.Timestamp.Type()}
	Reason   = column.Field{Name: "_starload_reason", Type: column.Text.Type()}

	NaturalKey = column.Field{Name: "natural_key", Type: column.Bytes.Type()}
	Key        = column.Field{Name: "key", Type: column.BigInt.Type()}
	KeyStart   = column.Field{Name: "start", Type: column.Timestamp.Type()}
	KeyTime    = column.Field{Name: "time", Type: column.Timestamp.Type()}
)

// Extra is a column to send after a batch's own. One with no values is left out.
type Extra struct {
	Field  column.Field
	Values arrow.Array
}

// Integers returns values, which must not change afterwards, as an extra column.
func Integers[T int32 | int64](f column.Field, values []T) Extra {
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(values))}
	return Extra{f, array.MakeFromData(array.NewData(f.Type.Arrow(), len(values), buffers, nil, 0, 0))}
}

// Values returns the values of an array that [Integers] made, without a copy; nil for a nil array.
func Values[T int32 | int64](a arrow.Array) []T {
	if a == nil {
		return nil
	}
	return arrow.GetData[T](column.View(a).Data)
}

// Encode returns the field arrow for rows, which may be nil, followed by extras. It aliases the arrays.
func Encode(rows arrow.RecordBatch, extras ...Extra) ([][]byte, error) {
	var fields []arrow.Field
	var columns []arrow.Array
	length := -1
	if rows != nil {
		fields, columns, length = rows.Schema().Fields(), slices.Clone(rows.Columns()), int(rows.NumRows())
	}
	for _, extra := range extras {
		if extra.Values == nil {
			continue
		}
		if length < 0 {
			length = extra.Values.Len()
		}
		fields = append(fields, arrow.Field{Name: extra.Field.Name, Type: extra.Values.DataType(), Nullable: true})
		columns = append(columns, extra.Values)
	}
	if length < 0 {
		return nil, nil
	}
	for i, c := range columns {
		if c.Len() != length {
			return nil, fmt.Errorf("column %q has %d values for %d rows", fields[i].Name, c.Len(), length)
		}
	}

	var out parts
	schema := arrow.NewSchema(fields, nil)
	writer := ipc.NewWriter(&out, ipc.WithSchema(schema), ipc.WithAllocator(memory.NewGoAllocator()))
	if err := writer.Write(array.NewRecordBatch(schema, columns, int64(length))); err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return append(out.done, out.small), nil
}

// parts collects an IPC stream. It keeps large writes, against the rule for an io.Writer: those are arrays' buffers,
// which never change. Small ones may be scratch space, and are copied.
type parts struct {
	done  [][]byte
	small []byte
}

func (p *parts) Write(b []byte) (int, error) {
	if len(b) < 1024 {
		p.small = append(p.small, b...)
	} else {
		p.done, p.small = append(p.done, p.small, b), nil
	}
	return len(b), nil
}
