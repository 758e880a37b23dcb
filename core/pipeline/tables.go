package pipeline

import "github.com/starload/starload/sdk/column"

// The columns that the engine adds to a dimension's table, in order.
const (
	DurableKey   = "durable_key"
	ValidFrom    = "valid_from"
	ValidTo      = "valid_to"
	IsCurrent    = "is_current"
	Version      = "version"
	IsInferred   = "is_inferred"
	ChangeReason = "change_reason"
)

// HistoryColumns lists those names.
func HistoryColumns() []string {
	return []string{DurableKey, ValidFrom, ValidTo, IsCurrent, Version, IsInferred, ChangeReason}
}

// ReleaseSuffix follows a dimension's name in the column that shows its release.
const ReleaseSuffix = "_release"

// CalendarColumns returns the columns that follow a calendar's key.
func CalendarColumns() []column.Field {
	number, text := column.Int.Type(), column.Text.Type()
	return []column.Field{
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

// LoadID is the column that the engine adds to a fact's table.
const LoadID = "load_id"

// PrivatePrefix starts the name of each table and column that the engine keeps for itself.
const PrivatePrefix = "_starload_"
