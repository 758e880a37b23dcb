package sqlwarehouse

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// What a versioned table's name is followed by in the names of its views and its function.
const (
	currentSuffix = "_current"
	releaseSuffix = "_release"
	asOfSuffix    = "_as_of"
)

func (t *tx) Tables(ctx context.Context, names ...string) (map[string][]sdk.StoredColumn, error) {
	tables := map[string][]sdk.StoredColumn{}
	if err := t.dialect.checkNames(names...); err != nil || len(names) == 0 {
		return tables, err
	}
	rows, err := t.catalog(ctx, t.dialect.Columns(names), 3)
	if err != nil {
		return nil, fmt.Errorf("listing tables: %w", err)
	}
	for _, row := range rows {
		stored := sdk.StoredColumn{Field: column.Field{Name: row[1]}}
		var exact bool
		if stored.Type, exact = t.dialect.parseType(row[2]); !exact {
			stored.Foreign = row[2]
		}
		if at := slices.IndexFunc(names, func(name string) bool { return t.dialect.same(name, row[0]) }); at >= 0 {
			tables[names[at]] = append(tables[names[at]], stored)
		}
	}
	t.absent = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return tables[name] != nil })
	return tables, nil
}

// catalog returns the rows of a query whose columns are all text.
func (t *tx) catalog(ctx context.Context, s Statement, width int) (rows [][]string, err error) {
	fields := slices.Repeat([]column.Field{column.Text.Field("")}, width)
	err = t.session.Select(ctx, s, fields, func(batch arrow.RecordBatch) error {
		vectors := column.Views(batch.Columns())
		for i := range int(batch.NumRows()) {
			row := make([]string, width)
			for j, v := range vectors {
				row[j] = v.Text(i)
			}
			rows = append(rows, row)
		}
		return nil
	})
	return rows, err
}

func (t *tx) Ensure(ctx context.Context, table sdk.Table) error {
	statements, err := t.Explain(ctx, table)
	if err == nil {
		err = t.run(ctx, statements...)
	}
	t.absent = slices.DeleteFunc(t.absent, func(name string) bool { return t.dialect.same(name, table.Name) })
	return about(err, "preparing the table", table.Name)
}

func (t *tx) Explain(ctx context.Context, table sdk.Table) (_ []string, err error) {
	names := slices.Concat(table.PrimaryKey, slices.Concat(table.Indexes...))
	for _, c := range table.Columns {
		names = append(names, c.Name)
	}
	if table.Versioned {
		names = append(names, table.Name+currentSuffix, table.Name+asOfSuffix)
	}
	if err := t.dialect.checkNames(names...); err != nil {
		return nil, err
	}
	var existing map[string][]sdk.StoredColumn
	if !slices.Contains(t.absent, table.Name) { // a listing is slow, and a new warehouse gets many tables
		if existing, err = t.Tables(ctx, table.Name); err != nil {
			return nil, err
		}
	}
	statements, indexes := []string{t.dialect.create(table)}, [][]string{table.PrimaryKey}
	if stored, ok := existing[table.Name]; ok {
		if statements, err = t.dialect.alter(table, stored); err != nil {
			return nil, err
		}
		if indexes, err = t.indexes(ctx, table.Name); err != nil {
			return nil, err
		}
	}
	if table.Versioned {
		statements = append(statements, t.dialect.views(table)...)
	}
	return append(statements, t.dialect.index(table, indexes)...), nil
}

func (t *tx) run(ctx context.Context, statements ...string) error {
	for _, sql := range statements {
		if _, err := t.session.Exec(ctx, Statement{SQL: sql}); err != nil {
			return err
		}
	}
	return nil
}

func (d *Dialect) create(table sdk.Table) string {
	definitions := list(table.Columns, func(c sdk.Column) string {
		if c.NotNull {
			return d.definition(c.Field) + " NOT NULL"
		}
		return d.definition(c.Field)
	})
	if d.Indexes != nil && len(table.PrimaryKey) > 0 {
		definitions += ", PRIMARY KEY (" + QuoteAll(table.PrimaryKey) + ")"
	}
	return "CREATE TABLE " + d.qualify(table.Name) + " (" + definitions + ")"
}

// alter returns the statements that add and widen columns.
func (d *Dialect) alter(table sdk.Table, stored []sdk.StoredColumn) ([]string, error) {
	alter := "ALTER TABLE " + d.qualify(table.Name)
	var added, widened []string
	for _, c := range table.Columns {
		at := slices.IndexFunc(stored, func(s sdk.StoredColumn) bool { return d.same(s.Name, c.Name) })
		switch {
		case at < 0:
			added = append(added, alter+" ADD COLUMN "+d.definition(c.Field))
		case stored[at].Foreign == "" && stored[at].Type == c.Type:
		case stored[at].Foreign == "" && !c.Type.Holds(stored[at].Type):
			return nil, fmt.Errorf("column %q is %s, and %s would not hold all of its values", c.Name, stored[at].Type, c.Type)
		default:
			name := Quote(c.Name)
			widened = append(widened, alter+" ALTER COLUMN "+name+" TYPE "+d.TypeName(c.Type)+" USING "+d.cast(name, c.Type))
		}
	}
	// A view pins the types of its columns. For an added column it is only replaced, so that views on top of it stay.
	if len(widened) > 0 && table.Versioned {
		widened = append(d.dropViews(table.Name), widened...)
	}
	return append(widened, added...), nil
}

func (d *Dialect) views(table sdk.Table) []string {
	rows := func(at string) string {
		return "SELECT * FROM " + d.qualify(table.Name) + " AS v WHERE v.valid_from <= " + at + " AND " + at + " < v.valid_to"
	}
	statements := []string{
		"CREATE OR REPLACE VIEW " + d.qualify(table.Name+currentSuffix) + " AS " + rows("now()"),
		d.CreateAsOf(d.qualify(table.Name+asOfSuffix), d.qualify(table.Name), rows),
	}
	if r := table.Release; r != nil { // the release comes first, so that the view can gain the table's new columns
		statements = append(statements, fmt.Sprintf(
			"CREATE OR REPLACE VIEW %s AS SELECT (SELECT r.release FROM %s AS r WHERE r.table_name = %s) AS %s, v.* FROM %s AS v",
			d.qualify(table.Name+releaseSuffix), d.qualify(r.Table), d.Literal(table.Name), Quote(r.As), d.qualify(table.Name)))
	}
	return statements
}

func (d *Dialect) dropViews(table string) []string {
	return []string{"DROP VIEW IF EXISTS " + d.qualify(table+currentSuffix), "DROP VIEW IF EXISTS " + d.qualify(table+releaseSuffix)}
}

// indexes returns the key columns of each of a table's indexes.
func (t *tx) indexes(ctx context.Context, table string) ([][]string, error) {
	if t.dialect.Indexes == nil {
		return nil, nil
	}
	rows, err := t.catalog(ctx, t.dialect.Indexes(table), 2)
	byName := map[string][]string{}
	for _, row := range rows {
		byName[row[0]] = append(byName[row[0]], row[1])
	}
	return slices.Collect(maps.Values(byName)), err
}

// index returns the statements that create the indexes that no existing one begins with. The database names them, so
// no name is taken or too long.
func (d *Dialect) index(table sdk.Table, existing [][]string) (statements []string) {
	for _, key := range append([][]string{table.PrimaryKey}, table.Indexes...) {
		serves := func(columns []string) bool { return slices.Equal(key, columns[:min(len(key), len(columns))]) }
		if d.Indexes != nil && len(key) > 0 && !slices.ContainsFunc(existing, serves) {
			statements = append(statements, "CREATE INDEX ON "+d.qualify(table.Name)+" ("+QuoteAll(key)+")")
		}
	}
	return statements
}

func (t *tx) Rename(ctx context.Context, table, to string) error {
	if err := t.dialect.checkNames(table, to); err != nil {
		return err
	}
	t.absent = nil
	return about(t.vacate(ctx, table, "ALTER TABLE "+t.dialect.qualify(table)+" RENAME TO "+Quote(to)), "renaming", table)
}

func (t *tx) Drop(ctx context.Context, table string) error {
	if err := t.dialect.checkNames(table); err != nil {
		return err
	}
	return about(t.vacate(ctx, table, "DROP TABLE IF EXISTS "+t.dialect.qualify(table)), "dropping", table)
}

// vacate drops a table's views and function, and runs the statement that frees its own name. Only a versioned table
// has the function: beside any other, something called <name>_current is the user's.
func (t *tx) vacate(ctx context.Context, table, sql string) error {
	functions, err := t.catalog(ctx, t.dialect.Function(table+asOfSuffix), 1)
	if err != nil {
		return err
	}
	if len(functions) == 0 {
		return t.run(ctx, sql)
	}
	return t.run(ctx, append(t.dialect.dropViews(table), t.dialect.DropAsOf(t.dialect.qualify(table+asOfSuffix)), sql)...)
}
