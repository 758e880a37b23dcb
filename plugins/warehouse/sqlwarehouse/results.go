package sqlwarehouse

import (
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/starload/starload/sdk/column"
)

// Canonical wraps yield so that it gets only what the column types promise, though a database holds more: other
// spellings of JSON, a negative zero, times outside the years 1 to 9999.
func Canonical(yield func(arrow.RecordBatch) error) func(arrow.RecordBatch) error {
	return func(rows arrow.RecordBatch) error {
		fields, err := column.Fields(rows.Schema())
		if err != nil {
			return err
		}
		arrays := slices.Clone(rows.Columns())
		for i, f := range fields {
			switch f.Type.Kind {
			case column.JSON:
				arrays[i], err = canonicalJSON(column.View(arrays[i]))
			case column.Double:
				arrays[i] = canonicalDoubles(column.View(arrays[i]))
			case column.Date:
				err = checkYears(column.View(arrays[i]), 1)
			case column.Timestamp:
				err = checkYears(column.View(arrays[i]), column.MicrosPerDay)
			}
			if err != nil {
				return fmt.Errorf("column %q: %w; cast it to text to see it", f.Name, err)
			}
		}
		return yield(array.NewRecordBatch(rows.Schema(), arrays, rows.NumRows()))
	}
}

func canonicalJSON(v *column.Vector) (arrow.Array, error) {
	out := column.NewConverter(column.JSON.Type(), column.Dialect{Zone: time.UTC}, v.Len())
	for i := range v.Len() {
		if v.IsNull(i) {
			out.AppendNull()
		} else if err := out.Parse(v.Bytes(i)); err != nil {
			return nil, err
		}
	}
	return out.Finish(), nil
}

func canonicalDoubles(v *column.Vector) arrow.Array {
	out := column.NewBuilder(v.Type, v.Len())
	for i := range v.Len() {
		if v.IsNull(i) {
			out.AppendNull()
		} else {
			out.AppendFloat(v.Float(i))
		}
	}
	return out.Finish()
}

func checkYears(v *column.Vector, unitsPerDay int64) error {
	const year1, year10000 = -719_162, 2_932_897 // in days since 1970
	for i := range v.Len() {
		if at := v.Int(i); (at < year1*unitsPerDay || at >= year10000*unitsPerDay) && !v.IsNull(i) {
			return fmt.Errorf("a %s lies outside the years 1 to 9999", v.Type)
		}
	}
	return nil
}

// Full reports whether a batch of a result, with so many rows and bytes, is ready to be yielded.
func Full(rows, size int) bool { return rows >= 16<<10 || size >= 8<<20 }
