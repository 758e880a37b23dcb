// Package duckdb is the source that reads from a DuckDB file, or runs a DuckDB query over other files.
package duckdb

import (
	"github.com/starload/starload/plugins/source/database"
	"github.com/starload/starload/sdk"
)

// Settings are the plugin's settings.
type Settings struct {
	Path string `help:"the database file; leave it out for a query that reads only other files"`
	database.Settings
	MemoryLimit string `default:"1GB" help:"the memory that DuckDB may use before it spills to disk"`
}

// Plugin describes the source.
func Plugin() sdk.Plugin {
	return sdk.NewSource("duckdb", "reads a table or a query from DuckDB, which can also join CSV, JSON and Parquet files", open)
}
