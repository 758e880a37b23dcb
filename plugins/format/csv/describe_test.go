package csv

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/plugins/format"
)

func TestDescribeFindsTheHeaderWithoutKnowingItsNames(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\n1,2\n":                          "a|b",
		"a,b":                                 "a|b",
		"a\n1\n2\n":                           "a",
		"a;b\n1,5;2\n3,5;4\n":                 "a|b",
		"Sales, March\n\na;b\n1,5;2\n3,5;4\n": "a|b",
		"Sales;;\r\nExported:;today;\r\n;;\r\na;b;c\r\n1;2;3\r\n4;5;6": "a|b|c",
		",a,b\n0,x,y\n1,x,y\n":   "a|b",
		"a,b,c\n1,2,\n3,4,\n":    "a|b|c",
		"a,b\n1,2\n3,4,5\n6,7\n": "a|b",
		"a\tb, or c\n1\t2\n":     "a|b, or c",
		"sep=^\na^b\n1^2\n":      "a|b",
		"a, \"b, c\"\n1, 2\n":    "a|b, c",
	} {
		tables, err := Format{}.Describe(t.Context(), format.Input{Reader: strings.NewReader(text)}, "a.csv")
		require.NoError(t, err)
		require.Len(t, tables, 1, "%q", text)
		var names []string
		for _, c := range tables[0].Columns {
			names = append(names, c.Name)
		}
		assert.Equal(t, want, strings.Join(names, "|"), "%q", text)
	}
}
