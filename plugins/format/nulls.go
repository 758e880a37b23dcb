package format

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk/column"
)

// ApplyNullValues returns a typed format's column with nulls for the texts that stand for them.
func (r Request) ApplyNullValues(values arrow.Array) arrow.Array {
	if len(r.NullValues) == 0 {
		return values
	}
	if id := values.DataType().ID(); id != arrow.STRING && id != arrow.BINARY {
		return values
	}
	v, rows := column.View(values), make([]int32, values.Len())
	for i := range rows {
		if rows[i] = int32(i); r.IsNull(v.Bytes(i)) {
			rows[i] = -1
		}
	}
	return column.Take(values, rows)
}
