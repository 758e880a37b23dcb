//go:build cgo

package duckdb

import (
	"strings"

	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk/column"
)

const inThisFile = " WHERE database_name = current_database() AND schema_name = 'main'"

// dialect never names the catalog, which is called after the file: the file may be renamed. It makes no indexes,
// because DuckDB scans quickly, and an update of an indexed column can raise a false duplicate.
var dialect = &sqlwarehouse.Dialect{
	Schema:      "main",
	IgnoresCase: true,
	SemiJoin:    true,
	Types: map[column.Kind]string{
		column.Text: "VARCHAR", column.Boolean: "BOOLEAN", column.SmallInt: "SMALLINT", column.Int: "INTEGER",
		column.BigInt: "BIGINT", column.Double: "DOUBLE", column.Decimal: "DECIMAL", column.Date: "DATE",
		column.Timestamp: "TIMESTAMP WITH TIME ZONE", column.UUID: "UUID", column.JSON: "JSON", column.Bytes: "BLOB",
	},
	Columns: func([]string) sqlwarehouse.Statement {
		return sqlwarehouse.Statement{SQL: "SELECT table_name, column_name, data_type FROM duckdb_columns()" + inThisFile +
			" AND table_oid IN (SELECT table_oid FROM duckdb_tables()) ORDER BY table_oid, column_index"}
	},
	Function: func(name string) sqlwarehouse.Statement {
		return sqlwarehouse.Statement{
			SQL:    "SELECT function_name FROM duckdb_functions()" + inThisFile + " AND lower(function_name) = lower($1)",
			Params: sqlwarehouse.Texts(name),
		}
	},
	CreateAsOf: func(function, _ string, rows func(string) string) string {
		return "CREATE OR REPLACE MACRO " + function + "(t) AS TABLE " + rows("CAST(t AS TIMESTAMPTZ)")
	},
	DropAsOf: func(function string) string { return "DROP MACRO TABLE IF EXISTS " + function },
	Literal:  func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" },
}
