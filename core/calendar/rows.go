package calendar

import (
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk/column"
)

func dateOf(day int64) time.Time { return time.UnixMicro(day * column.MicrosPerDay).UTC() }

func keyOf(date time.Time) int { return date.Year()*10_000 + int(date.Month())*100 + date.Day() }

// DayOf returns the day, counted from 1970, that a calendar's key stands for, if it is such a key.
func DayOf(key int64) (int64, bool) {
	date, err := time.Parse("20060102", fmt.Sprintf("%08d", key))
	return column.DayOf(date.UnixMicro(), time.UTC), err == nil && date.Year() > 0
}

// describe returns a date's row, in the order of schema.CalendarFields.
// A fiscal year has the number of the calendar year in which it ends.
func describe(date time.Time, fiscalYearStart time.Month) []any {
	month, weekday := int(date.Month()), (int(date.Weekday())+6)%7+1
	isoYear, isoWeek := date.ISOWeek()
	fiscalYear, fiscalMonth := date.Year(), (month-int(fiscalYearStart)+12)%12+1
	if fiscalYearStart > time.January && date.Month() >= fiscalYearStart {
		fiscalYear++
	}
	return []any{
		keyOf(date), date, date.Year(), (month + 2) / 3, month, date.Day(), weekday, isoYear, isoWeek, date.YearDay(),
		date.Month().String(), date.Weekday().String(), weekday >= 6, fiscalYear, (fiscalMonth + 2) / 3, fiscalMonth,
	}
}

func rows(d *pipeline.Dimension, days []int64) arrow.RecordBatch {
	fields := schema.CalendarFields(d)
	columns := make([]*column.Converter, len(fields))
	for i, f := range fields {
		columns[i] = column.NewConverter(f.Type, column.Dialect{}, len(days))
	}
	for _, day := range days {
		for i, value := range describe(dateOf(day), d.Calendar.FiscalYearStart) {
			_ = columns[i].Value(value) // every value fits its column
		}
	}
	arrays := make([]arrow.Array, len(fields))
	for i, c := range columns {
		arrays[i] = c.Finish()
	}
	return column.Record(fields, arrays...)
}
