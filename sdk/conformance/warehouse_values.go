package conformance

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

var valueTrials = []namedTrial{
	{"keeps every type's values, in batches of any size and offset", tryTypes},
	{"matches and sets every type's values", tryTypedFilters},
	{"keeps decimals of every precision and scale", tryDecimals},
	{"takes any text for a name", tryNames},
	{"keeps very long values", tryLongValues},
	{"reads any column as text, and any integer as bigint", tryCasts},
	{"appends by column name", tryAppendByName},
	{"runs a user's query", tryQuery},
	{"returns the error with which a reader stops", tryStoppedReader},
}

// filterSizes are one row, a few, and more than fit a statement or a database's unit of transfer.
var filterSizes = []int{1, 7, 2500}

// everyType returns rows numbered in a column id, with a column of each type that goes through awkward values.
func (t *trial) everyType(rows int) arrow.RecordBatch {
	fields := append(Subject{}.sampleFields(), column.Field{Name: "a_bytes", Type: column.Bytes.Type()})
	arrays := slices.Clone(sampleRows(fields, 1, rows).Columns())
	add := func(name string, kind column.Kind, values arrow.Array) {
		picks := make([]int32, rows)
		for i := range picks {
			picks[i] = int32(i % values.Len())
		}
		fields, arrays = append(fields, column.Field{Name: name, Type: kind.Type()}), append(arrays, column.Take(values, picks))
	}
	doubles, raw := column.NewBuilder(column.Double.Type(), 0), column.NewBuilder(column.Bytes.Type(), 0)
	for _, f := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, math.SmallestNonzeroFloat64} {
		doubles.AppendFloat(f)
	}
	for _, b := range []string{"", "\x00", "\xff\xfe\x00 not UTF-8, and long", `\x41`} {
		raw.AppendText(b)
	}
	add("odd_double", column.Double, doubles.Finish())
	add("odd_bytes", column.Bytes, raw.Finish())
	add("odd_text", column.Text, column.Texts("", `\N`, `\.`, "NULL", "$1", "?", "twelve bytes", "thirteen byte", "\t\r\n"))
	add("odd_time", column.Timestamp, t.rows("v timestamp", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59.999999Z", "1969-12-31T23:59:59.5Z").Column(0))
	add("odd_json", column.JSON, t.rows("v json", `{"bb":1,"a":{"z":1e3,"yy":0.10},"c":"<\u00e9\n>"}`, "null", `""`, "[]").Column(0))
	add("odd_uuid", column.UUID, t.rows("v uuid", "ffffffff-ffff-ffff-ffff-ffffffffffff", "80000000-0000-0000-0000-000000000001").Column(0))
	add("id", column.Int, t.series("v int", rows, func(i int) string { return fmt.Sprint(i) }).Column(0))
	return column.Record(fields, arrays...)
}

func tryTypes(t *trial) {
	rows := t.everyType(9000)
	table := t.create(sdk.Table{Name: "types"}, rows.NewSlice(0, 0))
	t.commit(func(tx sdk.Tx) {
		cuts := []int64{0, 1, 2, 3, 4, 5, 6, 11, 2059, 2060, 6157, 9000}
		for i := range cuts[1:] {
			t.must(tx.Append(t.ctx, table, rows.NewSlice(cuts[i], cuts[i+1])))
		}
	})
	t.reopen()
	t.holds(table, rows)
	t.answers("SELECT * FROM "+table, rows)
	t.hasColumns(table, t.fieldsOf(rows))
}

func tryTypedFilters(t *trial) {
	const size = 120
	rows := t.everyType(size)
	fields := t.fieldsOf(rows)
	id := len(fields) - 1
	table := t.create(sdk.Table{Name: "typed"}, column.Record(fields[id:], rows.Column(id)))
	tx := t.begin()
	t.must(tx.Ensure(t.ctx, sdk.Table{Name: table, Columns: nullable(fields)}))
	for _, cut := range [][2]int64{{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 10}, {10, size}} {
		by := rows.NewSlice(cut[0], cut[1])
		t.counts(int(by.NumRows()))(tx.Update(t.ctx, table, sdk.Matching(by, "id"), sdk.Copying(fields[:id])))
		for i, f := range fields[:id] {
			var present []int32
			for row := range int(by.NumRows()) {
				if by.Column(i).IsValid(row) {
					present = append(present, int32(row))
				}
			}
			t.picks(tx, table, sdk.Matching(by, "id", f.Name), column.Record(fields[id:], column.Take(by.Column(id), present)))
		}
	}
	t.must(tx.Commit(t.ctx))
	t.holds(table, rows)
}

func tryDecimals(t *trial) {
	var fields []column.Field
	var arrays []arrow.Array
	for _, precision := range []int32{1, 4, 5, 9, 10, 18, 19, 20, 38} {
		for _, scale := range slices.Compact([]int32{0, 1, min(2, precision), min(3, precision), min(4, precision), precision}) {
			typ := column.DecimalType(precision, scale)
			values := column.NewBuilder(typ, 0)
			for i := range int32(80) { // each power of ten, and all nines, with either sign
				value := decimal128.FromI64(1).IncreaseScaleBy(i / 2 % (precision + 1))
				if i%2 == 1 || i/2%(precision+1) == precision {
					value = value.Sub(decimal128.FromI64(1))
				}
				values.AppendDecimal(value)
				values.AppendDecimal(value.Negate())
			}
			fields, arrays = append(fields, column.Field{Name: fmt.Sprintf("d_%d_%d", precision, scale), Type: typ}), append(arrays, values.Finish())
		}
	}
	rows := column.Record(fields, arrays...)
	table := t.create(sdk.Table{Name: "decimals"}, rows)
	t.holds(table, rows)
	// Reading back proves little if writing and reading make the same mistake.
	t.commit(func(tx sdk.Tx) { t.readsAsText(tx, table, rows) })
}

// readsAsText checks that the text of each column converts to its values.
func (t *trial) readsAsText(tx sdk.Tx, table string, want arrow.RecordBatch) {
	fields := t.fieldsOf(want)
	asText := slices.Clone(fields)
	for i := range asText {
		asText[i].Type = column.Text.Type()
	}
	arrays := slices.Clone(t.scan(tx, table, asText, sdk.Filter{}).Columns())
	for i, f := range fields {
		var faults []column.Fault
		arrays[i], faults = column.Cast(arrays[i], f.Type, column.Dialect{DecimalPoint: true})
		t.expect(len(faults) == 0, "the text of %s does not convert: %v", f.Name, faults)
	}
	t.same(column.Record(fields, arrays...), want)
}

func tryNames(t *trial) {
	names := []string{`a"b`, `x'); DROP TABLE y; --`, "select", "Mixed Case", "größe.€", `back\slash`, "$1", "$$", "t", "f", "c0", "rowid"}
	fields := t.fields("valid_from timestamp|valid_to timestamp")
	for _, name := range names {
		fields = append(fields, column.Field{Name: name, Type: column.Int.Type()})
	}
	rows := column.Record(fields, t.series("a timestamp|b timestamp"+strings.Repeat("|c int", len(names)), 100, func(i int) string {
		return "2000-01-01|9999-12-31" + strings.Repeat(fmt.Sprint("|", i), len(names))
	}).Columns()...)
	table := t.create(sdk.Table{Name: `O'x "y".\$$ é;--`, Versioned: true, PrimaryKey: names[:1], Indexes: [][]string{names[1:3]}}, rows)
	t.hasColumns(table, fields)
	t.answers("SELECT * FROM "+quoteName(table+"_current"), rows)
	t.answers("SELECT * FROM "+quoteName(table+"_as_of")+"(now())", rows)
	t.commit(func(tx sdk.Tx) {
		for _, by := range []arrow.RecordBatch{rows.NewSlice(0, 1), rows.NewSlice(1, 4), rows.NewSlice(4, 100)} {
			t.picks(tx, table, sdk.Matching(by), by)
			t.counts(int(by.NumRows()))(tx.Update(t.ctx, table, sdk.Matching(by, names...), sdk.Copying(fields)))
			t.counts(int(by.NumRows()))(tx.Delete(t.ctx, table, sdk.Matching(by)))
			t.must(tx.Append(t.ctx, table, by))
		}
	})
	t.holds(table, rows)

	// A warehouse may refuse a long name, but must not take it for another.
	long := sdk.Table{Name: t.prefix + strings.Repeat("n", 200), Columns: nullable(t.fields(strings.Repeat("c", 200) + " int"))}
	if tx := t.begin(); tx.Ensure(t.ctx, long) == nil {
		found, err := tx.Tables(t.ctx, long.Name, long.Name+"2")
		t.must(err)
		t.expect(len(found) == 1 && found[long.Name][0].Field == long.Columns[0].Field, "long names came back as %v", found)
	}
}

func tryLongValues(t *trial) {
	rows := t.rows("id int|v text", "1|"+strings.Repeat("long ü ", 1<<19), "2|short", "3|"+strings.Repeat("x", 70_000))
	t.holds(t.create(sdk.Table{Name: "long"}, rows), rows)
}

func tryCasts(t *trial) {
	rows := t.rows("s smallint|i int|b boolean|f double|d date|at timestamp|u uuid|j json",
		`-7|-70000|true|0.1|2026-02-28|2026-02-28T23:59:59.123456Z|f81d4fae-7dec-11d0-a765-00a0c91e6bf6|{"a":[1]}`, "|||||||")
	table := t.create(sdk.Table{Name: "casts"}, rows)
	t.holds(table, t.rows("i bigint|s bigint", "-70000|-7", "|"))
	t.commit(func(tx sdk.Tx) { t.readsAsText(tx, table, rows) })
}

func tryAppendByName(t *trial) {
	table := t.name("users")
	t.execute("CREATE TABLE " + table + " (note varchar DEFAULT 'theirs', b integer, a integer UNIQUE CHECK (a >= 0))")
	line := func(i int) string { return fmt.Sprint(i, "|", -i, "|theirs") }
	rows := t.series("a int|b int", 300, line)
	t.commit(func(tx sdk.Tx) {
		t.must(tx.Append(t.ctx, table, rows.NewSlice(0, 2)))
		t.must(tx.Append(t.ctx, table, rows.NewSlice(2, 150)))
		rest := rows.NewSlice(150, 300)
		t.must(tx.Append(t.ctx, table, column.Record(t.fields("b int|a int"), rest.Column(1), rest.Column(0))))
	})
	t.holds(table, t.series("a int|b int|note text", 300, line))
}

func tryQuery(t *trial) {
	table := t.create(sdk.Table{Name: "query"}, t.series("n int", 5000, func(i int) string { return fmt.Sprint(i) }))
	t.answers("SELECT count(*) AS n, max(n) AS n FROM "+table+"; -- done", t.rows("n bigint|n int", "5000|4999"))
	t.answers("SELECT n, TIME '10:30:00' AS at, TIMESTAMP '2026-01-02 03:04:05' AS wall FROM "+table,
		t.series("n int|at text|wall text", 5000, func(i int) string { return fmt.Sprint(i, "|10:30:00|2026-01-02 03:04:05") }))
	var sizes []int64
	t.must(t.warehouse.Query(t.ctx, "SELECT n FROM "+table+" WHERE n < 0", func(rows arrow.RecordBatch) error {
		sizes = append(sizes, rows.NumCols(), rows.NumRows())
		return nil
	}))
	t.expect(slices.Equal(sizes, []int64{1, 0}), "an empty result came as batches of these columns and rows: %v", sizes)
	for _, sql := range []string{"SELEC 1", "SELECT missing FROM " + table, "SELECT CAST(n * 7 AS smallint) FROM " + table} {
		err := t.warehouse.Query(t.ctx, sql, ignoreRows)
		t.expect(err != nil && !sdk.IsRetry(err), "%s should fail for good, and gave: %v", sql, err)
	}
}

func tryStoppedReader(t *trial) {
	table := t.create(sdk.Table{Name: "stopped"}, t.series("n int", 70_000, func(i int) string { return fmt.Sprint(i) }))
	enough := errors.New("the reader has had enough")
	stop := func(arrow.RecordBatch) error { return enough }
	for _, err := range []error{
		t.begin().Scan(t.ctx, table, t.fields("n int"), sdk.Filter{}, stop),
		t.warehouse.Query(t.ctx, "SELECT n FROM "+table, stop),
	} {
		t.expect(err != nil && strings.Contains(err.Error(), enough.Error()), "the reader's error came back as: %v", err)
	}
}
