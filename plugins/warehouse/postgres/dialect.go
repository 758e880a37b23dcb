package postgres

import (
	"encoding/json"
	"strings"

	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk/column"
)

// maxName is the length, in bytes, to which the server silently cuts a name.
const maxName = 63

const columnsQuery = `
SELECT c.relname::text, a.attname::text, format_type(a.atttypid, a.atttypmod)
FROM pg_catalog.pg_class c
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
WHERE n.nspname = $1 AND c.relkind IN ('r', 'p', 'f')
  AND c.relname = ANY (ARRAY(SELECT json_array_elements_text($2::json))::name[])
ORDER BY c.oid, a.attnum`

const indexesQuery = `
SELECT i.indexrelid::text, coalesce(a.attname::text, '')
FROM pg_catalog.pg_index i
JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid
JOIN pg_catalog.pg_am m ON m.oid = c.relam AND m.amname = 'btree'
CROSS JOIN unnest(i.indkey) WITH ORDINALITY AS k (number, place)
LEFT JOIN pg_catalog.pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = k.number
WHERE i.indrelid = $1::regclass AND i.indisvalid AND i.indpred IS NULL AND k.place <= i.indnkeyatts
ORDER BY i.indexrelid, k.place`

const functionQuery = `
SELECT p.proname::text
FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
WHERE n.nspname = $1 AND p.proname = $2`

func newDialect(schema string) *sqlwarehouse.Dialect {
	quoted := sqlwarehouse.Quote(schema)
	return &sqlwarehouse.Dialect{
		Schema:  quoted,
		MaxName: maxName,
		Types: map[column.Kind]string{
			column.Text: "text", column.Boolean: "boolean", column.SmallInt: "smallint", column.Int: "integer",
			column.BigInt: "bigint", column.Double: "double precision", column.Decimal: "numeric", column.Date: "date",
			column.Timestamp: "timestamp with time zone", column.UUID: "uuid", column.JSON: "jsonb", column.Bytes: "bytea",
		},
		Columns: func(tables []string) sqlwarehouse.Statement {
			names, _ := json.Marshal(tables) // strings always encode
			return sqlwarehouse.Statement{SQL: columnsQuery, Params: sqlwarehouse.Texts(schema, string(names))}
		},
		Indexes: func(table string) sqlwarehouse.Statement {
			return sqlwarehouse.Statement{SQL: indexesQuery, Params: sqlwarehouse.Texts(quoted + "." + sqlwarehouse.Quote(table))}
		},
		Function: func(name string) sqlwarehouse.Statement {
			return sqlwarehouse.Statement{SQL: functionQuery, Params: sqlwarehouse.Texts(schema, name)}
		},
		// A body in a string is parsed at each use, so its * follows the table. The planner inlines it.
		CreateAsOf: func(function, table string, rows func(string) string) string {
			return "CREATE OR REPLACE FUNCTION " + function + "(t timestamptz) RETURNS SETOF " + table +
				" LANGUAGE sql STABLE PARALLEL SAFE AS " + literal(rows("$1"))
		},
		DropAsOf: func(function string) string { return "DROP FUNCTION IF EXISTS " + function + "(timestamptz)" },
		Literal:  literal,
		EnterSchema: func() sqlwarehouse.Statement {
			return sqlwarehouse.Statement{SQL: enterSchema, Params: sqlwarehouse.Texts(quoted)}
		},
	}
}

// enterSchema puts a schema first in the transaction's search path.
const enterSchema = "SELECT set_config('search_path', concat_ws(', ', $1::text, nullif(current_setting('search_path'), '')), true)"

func literal(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text) + "'"
}
