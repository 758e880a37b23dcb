package csv

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
