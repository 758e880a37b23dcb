package warehouse_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// An iteration of these benchmarks is a row, unless they say otherwise: choose the size with -benchtime=10000000x.

const batchRows = 16 << 10

// generator makes a batch column by column.
type generator struct {
	rows   int
	fields []column.Field
	arrays []arrow.Array
}

func (g *generator) add(name string, typ column.Type, value func(b *column.Builder, row int)) {
	b := column.NewBuilder(typ, g.rows)
	for row := range g.rows {
		value(b, row)
	}
	g.fields, g.arrays = append(g.fields, column.Field{Name: name, Type: typ}), append(g.arrays, b.Finish())
}

func (g *generator) ints(name string, kind column.Kind, value func(row int64) int64) {
	g.add(name, kind.Type(), func(b *column.Builder, row int) { b.AppendInt(value(int64(row))) })
}

func (g *generator) batch() arrow.RecordBatch { return column.Record(g.fields, g.arrays...) }

const year2026, yearMicros = 1_767_225_600_000_000, 365 * column.MicrosPerDay

func factRows() arrow.RecordBatch {
	g, random := generator{rows: 16 * batchRows}, rand.New(rand.NewPCG(1, 2))
	for i, members := range []int64{2_000_000, 300_000, 20_000, 2000, 365, 200, 20, 5} {
		g.ints(fmt.Sprint("key_", i), column.Int, func(int64) int64 { return 1 + random.Int64N(members) })
	}
	g.ints("order_no", column.BigInt, func(row int64) int64 { return row })
	g.ints("sold_at", column.Timestamp, func(int64) int64 { return year2026 + random.Int64N(yearMicros/1e6)*1e6 })
	g.add("amount", column.DecimalType(12, 2), func(b *column.Builder, _ int) {
		b.AppendDecimal(decimal128.FromI64(random.Int64N(100_000)))
	})
	g.ints("load_id", column.BigInt, func(int64) int64 { return 1 })
	return g.batch()
}

func memberRows(rows int) arrow.RecordBatch {
	g, random := generator{rows: rows}, rand.New(rand.NewPCG(3, 4))
	g.ints("key", column.Int, func(row int64) int64 { return row })
	for i, values := range []int{1e9, 1e9, 1e6, 1e5, 1e4, 1000, 200, 50, 5, 2} {
		g.add(fmt.Sprint("text_", i), column.Text.Type(), func(b *column.Builder, _ int) {
			b.AppendText(fmt.Sprintf("value-%0*d", 14-i, random.IntN(values)))
		})
	}
	return g.batch()
}

// load commits a new table with count rows, which repeat those given.
func load(b *testing.B, w sdk.Warehouse, name string, rows arrow.RecordBatch, count int, key ...string) []column.Field {
	fields, err := column.Fields(rows.Schema())
	check(b, err)
	table := tableOf(name, fields...)
	table.PrimaryKey = key
	check(b, ensure(b, w, table))
	tx := begin(b, w)
	for done := int64(0); done < int64(count); done += batchRows {
		from := done % rows.NumRows()
		check(b, tx.Append(b.Context(), name, rows.NewSlice(from, from+min(batchRows, int64(count)-done))))
	}
	check(b, tx.Commit(b.Context()))
	return fields
}

// measure runs what prepare returns on each warehouse, and adds this process's CPU time to the report.
func measure(b *testing.B, prepare func(b *testing.B, w sdk.Warehouse) func()) {
	usage := func() (cpu time.Duration, peak int64) {
		var u syscall.Rusage
		check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &u))
		return time.Duration(u.Utime.Nano() + u.Stime.Nano()), u.Maxrss
	}
	for name, newPlace := range places {
		b.Run(name, func(b *testing.B) {
			p := newPlace(b)
			run := prepare(b, p.open(b))
			before, _ := usage()
			b.ResetTimer()
			run()
			after, peak := usage()
			b.ReportMetric(float64(after-before)/float64(b.N), "cpu-ns/op")
			b.ReportMetric(float64(peak>>10), "peak-MB")
			if file, err := os.Stat(filepath.Join(p.Dir, "test.duckdb")); err == nil {
				b.ReportMetric(float64(file.Size()>>20), "file-MB")
			}
		})
	}
}

func BenchmarkAppendFacts(b *testing.B) {
	rows := factRows()
	measure(b, func(b *testing.B, w sdk.Warehouse) func() {
		return func() {
			load(b, w, "facts", rows, b.N)
			check(b, sdk.Close(w))
		}
	})
}

func BenchmarkAppendMembers(b *testing.B) {
	measure(b, func(b *testing.B, w sdk.Warehouse) func() {
		rows := memberRows(b.N)
		return func() {
			load(b, w, "members", rows, b.N, "key")
			check(b, sdk.Close(w))
		}
	})
}

func discard(arrow.RecordBatch) error { return nil }

func BenchmarkScanMembers(b *testing.B) {
	measure(b, func(b *testing.B, w sdk.Warehouse) func() {
		fields := load(b, w, "members", memberRows(b.N), b.N, "key")
		return func() { check(b, begin(b, w).Scan(b.Context(), "members", fields, sdk.Filter{}, discard)) }
	})
}

// BenchmarkUpdateMembers overwrites a tenth of the members.
func BenchmarkUpdateMembers(b *testing.B) {
	measure(b, func(b *testing.B, w sdk.Warehouse) func() {
		fields := load(b, w, "members", memberRows(b.N), b.N, "key")
		g := generator{rows: b.N / 10, fields: fields[1:], arrays: memberRows(b.N / 10).Columns()[1:]}
		g.ints("key", column.BigInt, func(row int64) int64 { return 10 * row })
		return update(b, w, "members", sdk.Matching(g.batch(), "key"), sdk.Copying(fields[1:]))
	})
}

// BenchmarkRekey applies 10,000 late changes to the facts.
func BenchmarkRekey(b *testing.B) {
	measure(b, func(b *testing.B, w sdk.Warehouse) func() {
		load(b, w, "facts", factRows(), b.N)
		g := generator{rows: 10_000}
		g.ints("key_0", column.BigInt, func(row int64) int64 { return 200 * row })
		g.ints("new", column.BigInt, func(row int64) int64 { return 3_000_000 + row })
		g.ints("from", column.Timestamp, func(int64) int64 { return year2026 + yearMicros/2 })
		g.ints("to", column.Timestamp, func(int64) int64 { return sdk.Forever })
		where := sdk.Matching(g.batch(), "key_0")
		where.On = append(where.On, sdk.Condition{Column: "sold_at", Is: sdk.AtLeast, With: "from"},
			sdk.Condition{Column: "sold_at", Is: sdk.Below, With: "to"})
		return update(b, w, "facts", where, []sdk.Assignment{{Column: "key_0", From: "new"}})
	})
}

func update(b *testing.B, w sdk.Warehouse, table string, where sdk.Filter, set []sdk.Assignment) func() {
	return func() {
		check(b, commit(b, w, func(tx sdk.Tx) error {
			_, err := tx.Update(b.Context(), table, where, set)
			return err
		}))
		check(b, sdk.Close(w))
	}
}

// An iteration of BenchmarkPlaceholders is a transaction that locks, reads and moves a head, and adds three rows.
func BenchmarkPlaceholders(b *testing.B) {
	measure(b, func(b *testing.B, w sdk.Warehouse) func() {
		head, rows := numbers(1), memberRows(3)
		fields := load(b, w, "head", head, 1, "n")
		load(b, w, "members", rows, 3)
		return func() {
			for range b.N {
				tx := begin(b, w, sdk.Lock{Name: "head"})
				check(b, tx.Scan(b.Context(), "head", fields, sdk.Matching(head), discard))
				check(b, tx.Append(b.Context(), "members", rows))
				_, err := tx.Update(b.Context(), "head", sdk.Matching(head), sdk.Copying(fields))
				check(b, err)
				check(b, tx.Commit(b.Context()))
			}
		}
	})
}
