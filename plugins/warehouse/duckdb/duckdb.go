// Package duckdb is the embedded warehouse: one DuckDB file, which one process has at a time.
package duckdb

import "github.com/starload/starload/sdk"

// Settings are the plugin's settings.
type Settings struct {
	Path        string `help:"the database file; by default the pipeline's name with .duckdb"`
	MemoryLimit string `help:"the memory that DuckDB may use before it spills to disk; by default 256MB while it loads"`
}

// Plugin describes the warehouse.
func Plugin() sdk.Plugin {
	return sdk.NewWarehouse("duckdb", "A DuckDB file, with no server to run", open)
}
