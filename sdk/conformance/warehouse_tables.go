package conformance

import (
	"slices"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

var tableTrials = []namedTrial{
	{"shows versions as of a time, and as of now", tryViews},
	{"adds and widens columns, and its views follow", tryEvolution},
	{"keeps a user's view when a column is added", tryUsersView},
	{"renames and drops tables", tryRenameAndDrop},
	{"reports and reads other tools' types", tryForeignTypes},
}

const versionsHeader = "valid_from timestamp|valid_to timestamp|k smallint|price decimal(4,1)"

var versionLines = []string{"1900-01-01|2020-01-01|1|1.5", "2020-01-01|2999-01-01|2|2.5", "2999-01-01|9999-12-31|3|3.5"}

func versionedTable(name string, fields []column.Field) sdk.Table {
	return sdk.Table{Name: name, Columns: nullable(fields), PrimaryKey: []string{"k"}, Indexes: [][]string{{"price", "k"}}, Versioned: true}
}

func (t *trial) createVersions(name string) string {
	return t.create(versionedTable(name, nil), t.rows(versionsHeader, versionLines...))
}

func (t *trial) stored(table string) (columns []sdk.StoredColumn) {
	t.commit(func(tx sdk.Tx) {
		tables, err := tx.Tables(t.ctx, table)
		t.must(err)
		columns = tables[table]
	})
	return columns
}

// hasColumns checks a table's committed columns. A table with none does not exist.
func (t *trial) hasColumns(table string, want []column.Field) {
	got := t.stored(table)
	t.expect(slices.EqualFunc(got, want, func(c sdk.StoredColumn, f column.Field) bool { return c == sdk.StoredColumn{Field: f} }),
		"%s has the columns %v, not %v", table, got, want)
}

func tryViews(t *trial) {
	table := t.createVersions("views")
	t.answers("SELECT k FROM "+table+"_current", t.rows("k smallint", "2"))
	t.answers("SELECT k FROM "+table+"_as_of(TIMESTAMPTZ '2019-12-31 23:59:59.999999+00')", t.rows("k smallint", "1"))
	t.answers("SELECT k FROM "+table+"_as_of(TIMESTAMPTZ '2020-01-01 00:00:00+00')", t.rows("k smallint", "2"))
	t.answers("SELECT k FROM "+table+"_as_of('3000-01-01')", t.rows("k smallint", "3"))
	t.hasColumns(table+"_current", nil)
}

func tryEvolution(t *trial) {
	table := t.createVersions("evolving")
	t.holds(table, t.rows(versionsHeader, versionLines...))
	const wider = "valid_from timestamp|valid_to timestamp|k bigint|price decimal(20,3)|added text"
	large := "1800-01-01|1900-01-01|9000000000|12345678901.234|new"
	t.commit(func(tx sdk.Tx) {
		definition := versionedTable(table, t.fields(wider))
		definition.Columns[4].NotNull = true // which the old rows could not meet
		t.must(tx.Ensure(t.ctx, definition))
		t.must(tx.Ensure(t.ctx, definition))
		t.must(tx.Append(t.ctx, table, t.rows(wider, large)))
	})
	t.commit(func(tx sdk.Tx) { t.must(tx.Ensure(t.ctx, versionedTable(table, t.fields(wider)[:4]))) })
	t.reopen()
	t.hasColumns(table, t.fields(wider))
	t.answers("SELECT * FROM "+table+"_current", t.rows(wider, versionLines[1]+"|"))
	t.answers("SELECT * FROM "+table+"_as_of('1850-01-01')", t.rows(wider, large))
}

func tryUsersView(t *trial) {
	table := t.createVersions("viewed")
	t.execute("CREATE VIEW " + table + "_theirs AS SELECT k FROM " + table + "_current")
	t.commit(func(tx sdk.Tx) {
		t.must(tx.Ensure(t.ctx, versionedTable(table, t.fields(versionsHeader+"|added int"))))
	})
	t.answers("SELECT * FROM "+table+"_theirs", t.rows("k smallint", "2"))
	t.answers("SELECT k, added FROM "+table+"_current", t.rows("k smallint|added int", "2|"))
	t.execute("DROP VIEW " + table + "_theirs")
}

func tryRenameAndDrop(t *trial) {
	table, moved := t.createVersions("first"), t.name("moved")
	fresh := t.rows("k int|price int|valid_from timestamp|valid_to timestamp", "7|8|1900-01-01|9999-12-31")
	t.commit(func(tx sdk.Tx) {
		t.must(tx.Rename(t.ctx, table, moved))
		t.must(tx.Ensure(t.ctx, versionedTable(table, t.fieldsOf(fresh))))
		t.picks(tx, moved, sdk.Filter{}, t.rows(versionsHeader, versionLines...))
		t.must(tx.Append(t.ctx, table, fresh))
	})
	t.answers("SELECT * FROM "+table+"_current", fresh)
	t.answers("SELECT * FROM "+table+"_as_of(now())", fresh)

	bystander := t.create(sdk.Table{Name: "moved_current"}, fresh)
	t.commit(func(tx sdk.Tx) {
		for _, name := range []string{table, moved, table} {
			t.must(tx.Drop(t.ctx, name))
		}
	})
	t.hasColumns(table, nil)
	t.hasColumns(moved, nil)
	t.holds(bystander, fresh)
	t.holds(t.create(sdk.Table{Name: "first_current"}, fresh), fresh)
}

func tryForeignTypes(t *trial) {
	table := t.name("foreign")
	t.execute("CREATE TABLE " + table + " (wall timestamp, ratio real, instant timestamptz)")
	t.execute("INSERT INTO " + table + " VALUES ('2026-01-02 03:04:05.5', 0.5, '2026-01-02 03:04:05+02')")
	got := t.stored(table)
	t.expect(len(got) == 3, "the table has the columns %v", got)
	for i, c := range got {
		t.expect((c.Foreign != "" && c.Type.Kind == column.Text) == (i < 2), "a column is reported as %v", c)
	}
	t.holds(table, t.rows("wall text|ratio text|instant text", "2026-01-02 03:04:05.5|0.5|2026-01-02 01:04:05+00"))

	ours := t.rows("wall timestamp|ratio double|instant timestamp", "2026-01-02T03:04:05.5Z|0.5|2026-01-02T01:04:05Z")
	t.commit(func(tx sdk.Tx) { t.must(tx.Ensure(t.ctx, sdk.Table{Name: table, Columns: nullable(t.fieldsOf(ours))})) })
	t.hasColumns(table, t.fieldsOf(ours))
	t.holds(table, ours)
}
