package schema

import (
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// CalendarFields returns the columns of a calendar's table.
func CalendarFields(d *pipeline.Dimension) []column.Field {
	number, text := column.Int.Type(), column.Text.Type()
	return []column.Field{
		{Name: d.KeyColumn, Type: d.KeyType.Type()},
		{Name: "date", Type: column.Date.Type()},
		{Name: "year", Type: number},
		{Name: "quarter", Type: number},
		{Name: "month", Type: number},
		{Name: "day", Type: number},
		{Name: "weekday", Type: number},
		{Name: "iso_year", Type: number},
		{Name: "iso_week", Type: number},
		{Name: "day_of_year", Type: number},
		{Name: "month_name", Type: text},
		{Name: "weekday_name", Type: text},
		{Name: "is_weekend", Type: column.Boolean.Type()},
		{Name: "fiscal_year", Type: number},
		{Name: "fiscal_quarter", Type: number},
		{Name: "fiscal_month", Type: number},
	}
}

func calendarTable(d *pipeline.Dimension) sdk.Table {
	return sdk.Table{
		Name: d.Table, PrimaryKey: []string{d.KeyColumn},
		Columns: columnsOf(CalendarFields(d), func(i int, _ column.Field) bool { return i == 0 }),
	}
}
