package conformance

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk/column"
)

// largeBatch is the size in bytes of the largest batch that a plugin is tried with.
const largeBatch = 50 << 20

// sampleTexts spell some values of each kind, with its extremes.
var sampleTexts = map[column.Kind][]string{
	column.Text:      {"plain", `a "quote", a comma and a` + "\nline", "Zürich 東京 🌍", " padded ", `'); --\`},
	column.Boolean:   {"true", "false"},
	column.SmallInt:  {"0", "-32768", "32767"},
	column.Int:       {"0", "-2147483648", "2147483647"},
	column.BigInt:    {"0", "-9223372036854775808", "9223372036854775807"},
	column.Double:    {"0", "0.1", "-1.5e300"},
	column.Date:      {"2026-02-28", "0001-01-01", "9999-12-31"},
	column.Timestamp: {"2026-02-28T23:59:59.999999Z", "1900-01-01T00:00:00Z", "9999-12-31T00:00:00Z"},
	column.UUID:      {"00000000-0000-0000-0000-000000000000", "f81d4fae-7dec-11d0-a765-00a0c91e6bf6"},
	column.JSON:      {`{"a":[1,null,"ü"]}`, `"text"`, "12.5"},
	column.Bytes:     {"raw"},
}

// sampleFields returns the subject's fields, or one of each type that a pipeline can name.
func (s Subject) sampleFields() []column.Field {
	if len(s.Fields) > 0 {
		return s.Fields
	}
	var fields []column.Field
	for _, name := range column.TypeNames() {
		t, _ := column.ParseType(strings.Replace(name, "(p,s)", "(38,6)", 1))
		fields = append(fields, column.Field{Name: "a_" + strings.TrimSuffix(name, "(p,s)"), Type: t})
	}
	return fields
}

// sampleRows returns rows that go through each type's samples and null, from the given row on.
func sampleRows(fields []column.Field, from, rows int) arrow.RecordBatch {
	arrays := make([]arrow.Array, len(fields))
	for i, f := range fields {
		texts := sampleTexts[f.Type.Kind]
		if f.Type.Kind == column.Decimal {
			most := "0" + strings.Repeat("9", int(f.Type.Precision-f.Type.Scale)) + "." + strings.Repeat("9", int(f.Type.Scale)) + "0"
			texts = []string{"0", most, "-" + most}
		}
		values, faults := column.Cast(column.Texts(texts...), f.Type, column.Dialect{DecimalPoint: true})
		if len(faults) > 0 {
			panic(fmt.Sprintf("conformance: a sample of %s: %v", f.Type, faults[0].Err))
		}
		picks := make([]int32, rows)
		for row := range picks {
			picks[row] = int32((from+row)%(len(texts)+1) - 1)
		}
		arrays[i] = column.Take(values, picks)
	}
	return column.Record(fields, arrays...)
}

// largeRows returns a large batch. Where it has text it is wide and not long, so that a slow plugin gets through it.
func largeRows(fields []column.Field) arrow.RecordBatch {
	const rows = 5000
	for i, f := range fields {
		if f.Type.Kind == column.Text {
			columns := append([]arrow.Array{}, sampleRows(fields, 0, rows).Columns()...)
			columns[i] = column.Take(column.Texts(strings.Repeat("x", largeBatch/rows)), make([]int32, rows))
			return column.Record(fields, columns...)
		}
	}
	return sampleRows(fields, 0, min(rows*largeBatch/column.Size(sampleRows(fields, 0, rows).Columns()...), 1<<22))
}

// rowTexts spells each row of a batch, so that rows can be compared and shown.
func rowTexts(batch arrow.RecordBatch) []string {
	columns, texts := column.Views(batch.Columns()), make([]string, batch.NumRows())
	for row := range texts {
		values := make([]string, len(columns))
		for i, v := range columns {
			if values[i] = "null"; !v.IsNull(row) {
				values[i] = fmt.Sprintf("%q", v.Format(nil, row))
			}
		}
		texts[row] = "(" + strings.Join(values, ", ") + ")"
	}
	return texts
}
