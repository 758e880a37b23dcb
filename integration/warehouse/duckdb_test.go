package warehouse_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

func TestDuckDBTakesAnyFileName(t *testing.T) {
	for _, name := range []string{"main", "test", "temp", "system", "information_schema", `new folder/it's "a".b?c=d*`} {
		t.Run(name, func(t *testing.T) {
			p := duckdbPlace(t)
			w := p.with("path", name+".duckdb").open(t)
			check(t, ensure(t, w, versioned("dim", number)))
			query(t, w, "INSERT INTO dim SELECT range, '2000-01-01', '9999-12-31' FROM range(500)")
			check(t, commit(t, w, func(tx sdk.Tx) error {
				_, err := tx.Delete(t.Context(), "dim", sdk.Matching(numbers(499)))
				return err
			}))
			check(t, sdk.Close(w))

			check(t, os.Rename(filepath.Join(p.Dir, name+".duckdb"), filepath.Join(p.Dir, "renamed.duckdb")))
			w = p.with("path", "renamed.duckdb").open(t)
			wantResult(t, w, "CREATE SCHEMA other; USE other; SELECT a.n, b.n FROM main.dim_current a, main.dim_as_of(now()) b", "499 499")
		})
	}
}

func TestDuckDBRefusesASecondUser(t *testing.T) {
	p := duckdbPlace(t)
	child := startChild(t, p, "idle", "idle")
	_, err := p.tryOpen(t.Context())
	wantFatal(t, err, "test.duckdb", "another process", "PostgreSQL")
	kill(t, child)

	p.open(t)
	_, err = p.with("path", "sub/../test.duckdb").tryOpen(t.Context())
	wantFatal(t, err, "test.duckdb", "open already")
}

func TestDuckDBSettings(t *testing.T) {
	p := duckdbPlace(t)
	_, err := p.with("memory_limit", "plenty").tryOpen(t.Context())
	wantFatal(t, err, "plenty", "memory_limit")
	wantResult(t, p.open(t), "SELECT current_setting('TimeZone'), current_setting('autoinstall_known_extensions')", "UTC false")
}

func TestDuckDBGivesAQueryMoreMemoryThanALoad(t *testing.T) {
	const sql = "SELECT current_setting('memory_limit') = format_bytes(256000000)"
	wantResult(t, duckdbPlace(t).open(t), sql, false)
	wantResult(t, duckdbPlace(t).with("memory_limit", "256MB").open(t), sql, true)
}

func TestDuckDBLeavesOtherFilesAlone(t *testing.T) {
	p := duckdbPlace(t)
	for _, name := range []string{"notes.duckdb", "sales.csv", "sales.parquet"} {
		path := filepath.Join(p.Dir, name)
		check(t, os.WriteFile(path, []byte("a,b\n1,2\n"), 0o600))
		_, err := p.with("path", name).tryOpen(t.Context())
		wantFatal(t, err, name)
		if text, _ := os.ReadFile(path); string(text) != "a,b\n1,2\n" {
			t.Errorf("%s now holds %q", name, text)
		}
	}
}

func TestDuckDBCheckpointsBesideALease(t *testing.T) {
	p := duckdbPlace(t)
	w := p.open(t)
	begin(t, w, lease)
	check(t, ensure(t, w, tableOf("changed", number)))
	query(t, w, "CHECKPOINT")
	if log, err := os.Stat(filepath.Join(p.Dir, "test.duckdb.wal")); err == nil && log.Size() > 0 {
		t.Errorf("the log still has %d bytes", log.Size())
	}
}

func TestDuckDBIgnoresTheCaseOfNames(t *testing.T) {
	w := duckdbPlace(t).open(t)
	query(t, w, `CREATE TABLE "Sales" ("N" BIGINT)`)
	check(t, ensure(t, w, tableOf("sales", number, field("added", column.Text))))
	wantResult(t, w, "SELECT column_name FROM (DESCRIBE sales)", "N added")
}

func TestDuckDBShowsAnyResult(t *testing.T) {
	w := duckdbPlace(t).open(t)
	wantResult(t, w, "SELECT [1, 2], {'a': 1}, INTERVAL 1 DAY, sum(5), 'x'::ENUM('x'), NULL, 1.5::FLOAT, 'n'", "[1, 2] {'a': 1} 1 day 5 x null 1.5 n")
	wantResult(t, w, "PIVOT (VALUES ('a', 1), ('b', 2)) v(k, n) ON k USING max(n)", "1 2")
	wantResult(t, w, "CREATE TABLE made (n TINYINT); INSERT INTO made VALUES (3) RETURNING n", 3)
	wantResult(t, w, "SHOW TABLES", "made")
}

func TestDuckDBSpillsWhatExceedsItsMemory(t *testing.T) {
	w := duckdbPlace(t).with("memory_limit", "32MB").open(t)
	check(t, ensure(t, w, tableOf("small", number)))
	keys := numbers(250_000)
	check(t, commit(t, w, func(tx sdk.Tx) (err error) {
		for i := 0; i < 25 && err == nil; i++ { // each filter stays in DuckDB's hands until the commit
			err = tx.Scan(t.Context(), "small", []column.Field{number}, sdk.Matching(keys), discard)
		}
		return errors.Join(err, tx.Append(t.Context(), "small", keys))
	}))
	wantResult(t, w, "SELECT count(*) FROM small", keys.NumRows())
}

func TestDuckDBTakesAWideTable(t *testing.T) {
	const columns, rows = 1200, 40_000
	fields, arrays := make([]column.Field, columns), slices.Repeat(numbers(rows).Columns(), columns)
	for i := range fields {
		fields[i] = field(fmt.Sprint("c", i), column.BigInt)
	}
	w := duckdbPlace(t).open(t)
	check(t, ensure(t, w, tableOf("wide", fields...)))
	check(t, commit(t, w, func(tx sdk.Tx) error { return tx.Append(t.Context(), "wide", column.Record(fields, arrays...)) }))
	check(t, begin(t, w).Scan(t.Context(), "wide", fields, sdk.Filter{}, discard))
	wantResult(t, w, "SELECT count(c1199) FROM wide", rows)
}

// Whole row groups go in on several threads, and the rows around them on one.
func TestDuckDBAppendsAcrossRowGroups(t *testing.T) {
	const rows, step = 500_000, 70_001
	note := field("note", column.Text)
	notes := column.NewBuilder(note.Type, rows)
	for n := range rows {
		if n%3 == 0 {
			notes.AppendNull()
		} else {
			notes.AppendText(fmt.Sprint("too long to be inlined ", n))
		}
	}
	all := column.Record([]column.Field{number, note}, numbers(rows).Column(0), notes.Finish())
	appendAll := func(tx sdk.Tx, table string) (err error) {
		for from := int64(0); from < rows && err == nil; from += step {
			if err = tx.Append(t.Context(), table, all.NewSlice(from, min(from+step, rows))); from == step {
				err = errors.Join(err, tx.Scan(t.Context(), table, []column.Field{number}, sdk.Filter{}, discard))
			}
		}
		return err
	}
	w := duckdbPlace(t).open(t)
	check(t, ensure(t, w, tableOf("notes", number, note)))
	check(t, commit(t, w, func(tx sdk.Tx) error { return appendAll(tx, "notes") }))
	const sql = "SELECT count(*), count(DISTINCT n), count(*) FILTER (note = 'too long to be inlined ' || n) FROM notes"
	wantResult(t, w, sql, fmt.Sprint(rows, rows, rows*2/3))

	query(t, w, "CREATE TABLE picky (n BIGINT CHECK (n != 300000), note VARCHAR)")
	wantFatal(t, commit(t, w, func(tx sdk.Tx) error { return appendAll(tx, "picky") }), "picky", "CHECK")
	wantResult(t, w, "SELECT count(*) FROM picky", 0)
}
