package parquet

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/format/formattest"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

var everyType = formattest.Fields("z:text", "b:boolean", "s:smallint", "i:int", "l:bigint", "f:double", "d4:decimal(9,2)",
	"d8:decimal(18,0)", "d16:decimal(38,10)", "day:date", "at:timestamp", "id:uuid", "j:json")

// randomColumn draws from a number of distinct values, with one null in every so many rows.
func randomColumn(random *rand.Rand, t column.Type, rows, distinct, nullEvery int) arrow.Array {
	b := column.NewBuilder(t, rows)
	for range rows {
		n := int64(uint64(random.IntN(distinct)) * 0x9e3779b97f4a7c15)
		switch {
		case random.IntN(nullEvery) == 0:
			b.AppendNull()
		case t.Kind == column.Text:
			b.AppendText(fmt.Sprint("é", n))
		case t.Kind == column.JSON:
			b.AppendText(fmt.Sprintf(`{"n":%d}`, n))
		case t.Kind == column.Boolean:
			b.AppendBool(n < 0)
		case t.Kind == column.Double:
			b.AppendFloat([]float64{float64(n) / 7, math.NaN(), math.Inf(-1), 0}[n&3])
		case t.Kind == column.UUID || t.Precision > 18:
			b.AppendDecimal(decimal128.New(n>>4, uint64(n)))
		case t.Kind == column.Decimal:
			b.AppendDecimal(decimal128.FromI64(n % int64(math.Pow10(int(t.Precision)))))
		case t.Kind == column.Date:
			b.AppendInt(n % 700_000)
		case t.Kind == column.Timestamp:
			b.AppendInt(n % 6e16)
		default:
			b.AppendInt(n)
		}
	}
	return b.Finish()
}

func write(t require.TestingT, out io.Writer, fields []column.Field, batches ...arrow.RecordBatch) {
	w := NewWriter(out, fields)
	for _, batch := range batches {
		require.NoError(t, w.Write(batch))
	}
	require.NoError(t, w.Close())
}

// The reader is another library's, so this also shows that the files are Parquet.
func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 0))
		fields := sdk.Request{Fields: everyType}.Columns()
		distinct, nullEvery := rapid.SampledFrom([]int{1, 5, 1 << 30}).Draw(r, "distinct"), rapid.SampledFrom([]int{1, 3, 1 << 30}).Draw(r, "nulls")
		var batches []arrow.RecordBatch
		for _, rows := range rapid.SliceOfN(rapid.IntRange(0, 300), 0, 3).Draw(r, "rows") {
			var arrays []arrow.Array
			for _, f := range fields {
				arrays = append(arrays, randomColumn(random, f.Type, rows+3, distinct, nullEvery))
			}
			batches = append(batches, column.Record(fields, arrays...).NewSlice(3, int64(rows)+3))
		}
		var out bytes.Buffer
		write(r, &out, fields, batches...)
		read, err := formattest.Batches(t.Context(), Decode, out.Bytes(), format.Request{Fields: everyType})
		require.NoError(r, err)
		got := []string{}
		for _, batch := range read {
			got = append(got, formattest.Lines(batch)...)
		}
		require.Equal(r, formattest.Lines(&sdk.Batch{Rows: column.ConcatRows(fields, batches...), First: 1}), got)
	})
}

func TestLogicalTypes(t *testing.T) {
	var out bytes.Buffer
	write(t, &out, sdk.Request{Fields: everyType}.Columns())
	f, err := file.NewParquetReader(bytes.NewReader(out.Bytes()))
	require.NoError(t, err)
	for i, want := range []string{
		"String", "None", "Int(bitWidth=16, isSigned=true", "Int(bitWidth=32, isSigned=true", "Int(bitWidth=64, isSigned=true", "None",
		"Decimal(precision=9, scale=2", "Decimal(precision=18, scale=0", "Decimal(precision=38, scale=10", "Date",
		"Timestamp(isAdjustedToUTC=true, timeUnit=microseconds", "UUID", "JSON",
	} {
		require.Equal(t, everyType[i].Name, f.MetaData().Schema.Column(i).Name())
		require.True(t, strings.HasPrefix(f.MetaData().Schema.Column(i).LogicalType().String(), want), want)
	}
}

func TestRowGroupsAreBoundedAndOrdered(t *testing.T) {
	wanted := formattest.Fields("n:bigint", "few:bigint")
	fields := sdk.Request{Fields: wanted}.Columns()
	numbers := make([]int64, 2*groupRows+5)
	for i := range numbers {
		numbers[i] = int64(i) - 10
	}
	var batches []arrow.RecordBatch
	for part := range slices.Chunk(numbers, 8192) {
		few := randomColumn(rand.New(rand.NewPCG(1, 2)), fields[1].Type, len(part), 4, 1<<30)
		batches = append(batches, column.Record(fields, column.Ints(column.BigInt, part...), few))
	}
	var out bytes.Buffer
	write(t, &out, fields, batches...)
	require.Less(t, out.Len(), len(numbers)*3/8, "a counter takes next to nothing, and four values two bits")

	f, err := file.NewParquetReader(bytes.NewReader(out.Bytes()))
	require.NoError(t, err)
	require.Equal(t, 3, f.NumRowGroups())
	stats := f.MetaData().RowGroups[0].Columns[0].MetaData.Statistics
	require.Equal(t, []int64{-10, groupRows - 11}, arrow.GetData[int64](slices.Concat(stats.MinValue, stats.MaxValue)))

	read, err := formattest.Batches(t.Context(), Decode, out.Bytes(), format.Request{Fields: wanted[:1]})
	require.NoError(t, err)
	var got []int64
	for _, batch := range read {
		require.EqualValues(t, len(got)+1, batch.First)
		got = append(got, arrow.GetData[int64](column.View(batch.Rows.Column(0)).Data)...)
	}
	require.Equal(t, numbers, got)
}

// BenchmarkWrite writes a million rows of a fact with eight keys.
func BenchmarkWrite(b *testing.B) {
	fields, batches := starRows(1 << 20)
	for b.Loop() {
		write(b, io.Discard, fields, batches...)
	}
}

func starRows(rows int) ([]column.Field, []arrow.RecordBatch) {
	fields := sdk.Request{Fields: formattest.Fields("a:int", "b:int", "c:int", "d:int", "e:int", "f:int", "g:int", "day:int",
		"order_no:bigint", "sold_at:timestamp", "amount:decimal(12,2)", "load_id:bigint")}.Columns()
	var batches []arrow.RecordBatch
	for from := 0; from < rows; from += format.BatchRows {
		var arrays []arrow.Array
		for i, f := range fields {
			b := column.NewBuilder(f.Type, format.BatchRows)
			for row := range format.BatchRows {
				switch n := rand.Int64N([]int64{2e6, 3e5, 20_000, 500, 200, 50, 5, 360, 1, 365 * 86400, 200_000, 1}[i]); f.Name {
				case "day":
					b.AppendInt(20260101 + n/30*100 + n%30)
				case "order_no":
					b.AppendInt(int64(from + row))
				case "sold_at":
					b.AppendInt((1_767_225_600 + n) * 1e6)
				case "amount":
					b.AppendDecimal(decimal128.FromI64(n))
				default:
					b.AppendInt(n + 1)
				}
			}
			arrays = append(arrays, b.Finish())
		}
		batches = append(batches, column.Record(fields, arrays...))
	}
	return fields, batches
}
