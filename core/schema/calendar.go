package schema

import (
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// CalendarFields returns the columns of a calendar's table.
func CalendarFields(d *pipeline.Dimension) []column.Field {
	return append([]column.Field{{Name: d.KeyColumn, Type: d.KeyType.Type()}}, pipeline.CalendarColumns()...)
}

func calendarTable(d *pipeline.Dimension) sdk.Table {
	return sdk.Table{
		Name: d.Table, PrimaryKey: []string{d.KeyColumn},
		Columns: columnsOf(CalendarFields(d), func(i int, _ column.Field) bool { return i == 0 }),
	}
}
