package sdk

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/starload/starload/sdk/column"
)

// Row is one of a sink's rows, in plain Go values.
type Row struct {
	// Values go by column, as [column.Vector.Any] gives them, except that encoding/json writes each as it should be
	// read: a decimal is a json.Number, JSON a json.RawMessage, and a date, NaN or infinity is text.
	Values   map[string]any
	Position string // in the source, and the same each time that the row is sent
	Deleted  bool   // the row deletes the fact with its key
}

// Plain returns the rows for a sink that has no use for Arrow.
func (s SinkRows) Plain() ([]Row, error) {
	fields, err := column.Fields(s.Rows.Schema())
	if err != nil {
		return nil, err
	}
	columns, rows := column.Views(s.Rows.Columns()), make([]Row, s.Rows.NumRows())
	var deletes *column.Vector
	if s.Deletes != nil {
		deletes = column.View(s.Deletes)
	}
	for i := range rows {
		values := make(map[string]any, len(fields))
		for j, f := range fields {
			values[f.Name] = plainValue(f.Type.Kind, columns[j], i)
		}
		rows[i] = Row{values, s.Origin + ":" + strconv.FormatInt(s.Numbers[i], 10), deletes != nil && deletes.True(i)}
	}
	return rows, nil
}

func plainValue(kind column.Kind, v *column.Vector, i int) any {
	switch {
	case v.IsNull(i):
		return nil
	case kind == column.Decimal:
		return json.Number(v.Format(nil, i))
	case kind == column.JSON:
		return json.RawMessage(v.Format(nil, i))
	case kind == column.Date, kind == column.Double && (math.IsNaN(v.Float(i)) || math.IsInf(v.Float(i), 0)):
		return string(v.Format(nil, i))
	}
	return v.Any(i)
}
