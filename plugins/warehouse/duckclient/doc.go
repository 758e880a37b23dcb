// Package duckclient opens DuckDB databases and moves vectors in and out, for the warehouse and the source.
//
// It calls DuckDB's C API through the bindings under duckdb-go, which take whole vectors and stream results. The
// database/sql driver does neither.
package duckclient
