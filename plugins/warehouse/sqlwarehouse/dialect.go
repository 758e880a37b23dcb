package sqlwarehouse

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk/column"
)

// Dialect is what differs in one database's SQL.
type Dialect struct {
	// Schema holds the tables. It is SQL, not a name.
	Schema string
	// Types names each kind as the catalog does; for Decimal, the word before the digits.
	Types map[column.Kind]string
	// MaxName is the most bytes in a name, or 0 for any number.
	MaxName int
	// IgnoresCase says that names that differ only in the case of ASCII letters are the same, even when quoted.
	IgnoresCase bool
	// SemiJoin says to pick rows with SEMI JOIN instead of EXISTS.
	SemiJoin bool

	// Columns returns a query for the table, name and type of the named tables' columns, in order. It may list
	// other tables too.
	Columns func(tables []string) Statement
	// Indexes returns a query for the index and name of the key columns, in order, of a table's indexes that serve
	// any lookup. Where it is nil, neither indexes nor primary keys are made.
	Indexes func(table string) Statement
	// Function returns a query for the name of a function of the schema, if there is one.
	Function func(name string) Statement
	// CreateAsOf returns the statement that makes or replaces a function of one timestamp, whose result is the
	// query that rows returns for the SQL of that timestamp. DropAsOf returns the one that drops it.
	CreateAsOf func(function, table string, rows func(at string) string) string
	DropAsOf   func(function string) string
	// Literal returns text as SQL, for a view, which takes no parameters.
	Literal func(text string) string
	// EnterSchema, if set, returns the statement after which a user's query finds the tables by their bare names.
	EnterSchema func() Statement
}

// Quote returns a name as SQL.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// QuoteAll returns names as a list in SQL.
func QuoteAll(names []string) string { return list(names, Quote) }

func list[T any](items []T, sql func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = sql(item)
	}
	return strings.Join(parts, ", ")
}

func (d *Dialect) qualify(name string) string { return d.Schema + "." + Quote(name) }

// checkNames refuses the names that the database would cut short.
func (d *Dialect) checkNames(names ...string) error {
	for _, name := range names {
		switch {
		case name == "" || strings.ContainsRune(name, 0) || !utf8.ValidString(name):
			return fmt.Errorf("%q cannot name a table or column", name)
		case d.MaxName > 0 && len(name) > d.MaxName:
			return fmt.Errorf("the name %q has %d bytes, and this warehouse allows %d: choose a shorter one",
				name, len(name), d.MaxName)
		}
	}
	return nil
}

// same reports whether the database takes two names for one.
func (d *Dialect) same(a, b string) bool {
	return a == b || d.IgnoresCase && len(a) == len(b) && strings.Map(lowerASCII, a) == strings.Map(lowerASCII, b)
}

func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r - 'A' + 'a'
	}
	return r
}

// TypeName returns a type as SQL.
func (d *Dialect) TypeName(t column.Type) string {
	if t.Kind == column.Decimal {
		return fmt.Sprintf("%s(%d,%d)", d.Types[t.Kind], t.Precision, t.Scale)
	}
	return d.Types[t.Kind]
}

// parseType is the inverse of TypeName. Any other type is Text, and not exact.
func (d *Dialect) parseType(name string) (t column.Type, exact bool) {
	if digits, ok := strings.CutPrefix(name, d.Types[column.Decimal]); ok {
		t, err := column.ParseType("decimal" + digits)
		return t, err == nil
	}
	for kind, known := range d.Types {
		if name == known {
			return kind.Type(), true
		}
	}
	return column.Text.Type(), false
}

func (d *Dialect) cast(sql string, t column.Type) string {
	return "CAST(" + sql + " AS " + d.TypeName(t) + ")"
}

func (d *Dialect) definition(f column.Field) string { return Quote(f.Name) + " " + d.TypeName(f.Type) }

// Definitions returns the fields as CREATE TABLE lists them.
func (d *Dialect) Definitions(fields []column.Field) string { return list(fields, d.definition) }

// Values returns a few rows, at least one, as a VALUES list of parameters.
func (d *Dialect) Values(fields []column.Field, rows arrow.RecordBatch) Statement {
	vectors := column.Views(rows.Columns())
	var params []Param
	tuples := make([]string, rows.NumRows())
	cells := make([]string, len(fields))
	for row := range tuples {
		for i, f := range fields {
			params = append(params, Param{vectors[i], row})
			cells[i] = d.cast("$"+strconv.Itoa(len(params)), f.Type)
		}
		tuples[row] = "(" + strings.Join(cells, ", ") + ")"
	}
	return Statement{"VALUES " + strings.Join(tuples, ", "), params}
}

// Few reports whether rows are better sent as parameters than by the bulk path.
func Few(rows arrow.RecordBatch) bool {
	const maxRows, maxValues, maxBytes = 50, 200, 32 << 10
	return rows.NumRows() <= maxRows && rows.NumRows()*rows.NumCols() <= maxValues &&
		column.Size(rows.Columns()...) <= maxBytes
}
