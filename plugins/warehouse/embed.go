// Package warehouse holds the built-in warehouses' source, from which `starload plugins new` starts a new one.
package warehouse

import "embed"

// Files are the shared SQL layer, and the DuckDB warehouse on it.
//
//go:embed sqlwarehouse/*.go duckclient/*.go duckdb/*.go
var Files embed.FS
