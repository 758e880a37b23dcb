package column

import (
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCast(t *testing.T) {
	p, text := arrow.PrimitiveTypes, arrow.BinaryTypes.String
	for _, test := range []struct {
		from         arrow.DataType
		values, to   string
		want         string
		faultyValues []int
	}{
		{arrow.Null, `[null]`, "int", "~", nil},
		{p.Int8, `[-1, null]`, "decimal(3,1)", "-1.0 ~", nil},
		{p.Int64, `[1, 40000]`, "smallint", "1 ~", []int{1}},
		{p.Uint64, `["18446744073709551615"]`, "text", "18446744073709551615", nil},
		{p.Float32, `[0.1, 2]`, "text", "0.1 2", nil},
		{p.Float64, `[2, 2.5]`, "int", "2 ~", []int{1}},
		{arrow.FixedWidthTypes.Boolean, `[true]`, "text", "true", nil},
		{&arrow.Decimal32Type{Precision: 5, Scale: 3}, `["-1.005"]`, "decimal(3,2)", "-1.01", nil},
		{&arrow.Decimal128Type{Precision: 5, Scale: 1}, `["1.5", "100"]`, "decimal(4,2)", "1.50 ~", []int{1}},
		{&arrow.Decimal256Type{Precision: 50, Scale: 2}, `["-12.5"]`, "double", "-12.5", nil},
		{text, `["a", "", "\u0000"]`, "text", "a ~ ~", []int{2}},
		{text, `["7", null, "x"]`, "int", "7 ~ ~", []int{2}},
		{text, `["[ 1.0 ]"]`, "json", "[1]", nil},
		{arrow.BinaryTypes.LargeString, `["a", ""]`, "text", "a ~", nil},
		{arrow.BinaryTypes.StringView, `["2026-01-13"]`, "date", "2026-01-13", nil},
		{arrow.BinaryTypes.Binary, `["ww==", "qQ=="]`, "text", "~ ~", []int{0, 1}}, // the halves of é
		{&arrow.DictionaryType{IndexType: p.Int8, ValueType: text}, `["x", "7", null, "x"]`, "int", "~ 7 ~ ~", []int{0, 3}},
		{p.Date32, `[0, 3000000]`, "date", "1970-01-01 ~", []int{1}},
		{p.Date64, `[86400000]`, "timestamp", "1970-01-02T05:00:00Z", nil},
		{&arrow.TimestampType{Unit: arrow.Second}, `[0]`, "timestamp", "1970-01-01T05:00:00Z", nil},
		{&arrow.TimestampType{Unit: arrow.Second}, `[0]`, "text", "1970-01-01T00:00:00", nil},
		{&arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "UTC"}, `[-1, 1999]`, "timestamp", "1969-12-31T23:59:59.999999Z 1970-01-01T00:00:00.000001Z", nil},
		{&arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "Asia/Tokyo"}, `[0, 9000000000000000]`, "date", "1969-12-31 ~", []int{1}},
		{arrow.FixedWidthTypes.Time32s, `["09:30:00"]`, "text", "09:30:00", nil},
		{UUID.Type().Arrow(), `["AAAAAAAAAAAAAAAAAAAAAQ=="]`, "text", "00000000-0000-0000-0000-000000000001", nil},
		{arrow.ListOf(p.Int8), `[[1, null], []]`, "json", "[1,null] []", nil},
		{arrow.MapOf(text, p.Date32), `[[{"key": "a", "value": 0}]]`, "json", `{"a":"1970-01-01"}`, nil},
		{
			arrow.StructOf(arrow.Field{Name: "b", Type: DecimalType(5, 2).Arrow()}, arrow.Field{Name: "a", Type: text}),
			`[{"b": "1.50", "a": "<"}]`, "text", `{"a":"<","b":1.5}`, nil,
		},
	} {
		from, _, err := array.FromJSON(memory.DefaultAllocator, test.from, strings.NewReader(test.values))
		require.NoError(t, err, test.from)
		to := typeNamed(t, test.to)
		got, faults := Cast(from, to, Dialect{Zone: zoneNamed(t, "America/New_York")})
		var rows []int
		for _, f := range faults {
			rows = append(rows, f.Row)
		}
		assert.True(t, arrow.TypeEqual(to.Arrow(), got.DataType()))
		assert.Equal(t, test.want, strings.Join(printed(got), " "), "%s to %s", test.from, to)
		assert.Equal(t, test.faultyValues, rows, "%s to %s", test.from, to)
	}
}

func TestCastCopiesOnlyToChange(t *testing.T) {
	texts := array.NewSlice(Texts("", "a", "b"), 1, 3)
	same, _ := Cast(texts, Text.Type(), Dialect{})
	assert.Same(t, texts, same)

	b := array.NewFloat64Builder(memory.DefaultAllocator)
	b.AppendValues([]float64{math.Copysign(0, -1), 0}, nil)
	zeros, _ := Cast(b.NewArray(), Double.Type(), Dialect{})
	assert.True(t, View(zeros).Equal(0, View(zeros), 1))
}
