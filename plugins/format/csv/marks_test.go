package csv

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk/column"
)

func TestAPointThatMayGroupThousandsIsRefused(t *testing.T) {
	for _, text := range []string{
		"n;other\n1.234;12,5\n",
		"n;other\n1.234;x\n",
		"n;other\n-1.000;x\n",
		"n;other;more\n1.234;0.5;\"1.000,50\"\n",
		"n\tother\n1.234\t12,5\n",
	} {
		for _, field := range []string{"n:decimal(9,3)", "n:double", "n:int"} {
			_, err := read(t, Format{}, request(field), text)
			require.ErrorIs(t, err, column.ErrAmbiguous, "%q", text)
			assert.Regexp(t, `a.csv:2: column n: "-?1\.\d+" is ambiguous: set decimal`, err.Error())
		}
	}
}

func TestEvidenceOrASettingSettlesThePoint(t *testing.T) {
	for _, c := range []struct {
		text    string
		dialect column.Dialect
		want    string
	}{
		{text: "n,other\n1.234,\"1,2\"\n", want: "2 1.234"},
		{text: "n\tother\n1.234\tx\n", want: "2 1.234"},
		{text: "n;other\n1.234;0.5\n", want: "2 1.234"},
		{text: "n;other\n1.234;1,2\n10.25;\n", want: "2 1.234"},
		{"n;other\n1.234;x\n", column.Dialect{DecimalPoint: true}, "2 1.234"},
		{"n;other\n1.234;x\n", column.Dialect{DecimalComma: true}, "2 1234.000"},
	} {
		req := request("n:decimal(9,3)")
		req.Dialect = c.dialect
		lines, err := read(t, Format{}, req, c.text)
		require.NoError(t, err, "%q", c.text)
		assert.Equal(t, c.want, lines[0], "%q", c.text)
	}
}

func TestALastRowOfTotals(t *testing.T) {
	const text = "name;note;n\nTotal;;1\nb;;2\n\"TOTAL:\";;3\n\n"
	for totals, want := range map[format.Totals][]string{
		"load":              {"2 Total|1", "3 b|2", "4 TOTAL:|3"},
		format.SkipTotals:   {"2 Total|1", "3 b|2"},
		format.RejectTotals: {"2 Total|1", "3 b|2", "4 ~|~ !-1 " + format.ErrTotals.Error()},
	} {
		req := request("name", "n:int")
		req.Totals = totals
		lines, err := read(t, Format{}, req, text)
		require.NoError(t, err)
		assert.Equal(t, want, lines)
	}
	for _, row := range [][]string{{"Total", "2026-01-02", "5"}, {"Total", "01.02.2026"}, {"Total", "Paris", "5"}, {"7", "Total", "5"}, {"Total", ""}} {
		assert.False(t, format.RejectTotals.Applies(row), row)
	}
}
