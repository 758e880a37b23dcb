package csv

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/format/formattest"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

func request(fields ...string) format.Request {
	return format.Request{Origin: "a.csv", Fields: formattest.Fields(fields...)}
}

func decode(t *testing.T, f Format, req format.Request, r io.Reader) (batches []*sdk.Batch, err error) {
	err = f.Decode(t.Context(), format.Input{Reader: r}, req, func(b *sdk.Batch) error {
		batches = append(batches, b)
		return nil
	})
	return batches, err
}

func read(t *testing.T, f Format, req format.Request, text string) (lines []string, err error) {
	batches, err := decode(t, f, req, strings.NewReader(text))
	for _, b := range batches {
		lines = append(lines, formattest.Lines(b)...)
	}
	return lines, err
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for text, want := range map[string][]string{
		"item_id,n\nA,1\nB,2\n":                                    {"2 A|1", "3 B|2"},
		"item_id,n\r\nA,1\r\n\r\nB,2":                              {"2 A|1", "4 B|2"},
		"item_id,n\rA,1\rB,2\r":                                    {"2 A|1", "3 B|2"},
		"item_id,n\r\r\nA,1\r\r\nB,2\rC,3\n":                       {"2 A|1", "3 B|2", "3 C|3"},
		"N;Remark; Item-ID \n1;a,b;A\n;;\n\"\";\"\"; \n":           {"2 A|1"},
		"item_id\tn\nA,B\t1\n":                                     {"2 A,B|1"},
		"item_id|n|a,b,c,d\nA|1|\n":                                {"2 A|1"},
		"sep=^\nitem_id^n\nA^1\n":                                  {"3 A|1"},
		"Items, by number;;\n;;\n# n: 1\nItem ID;n;;\nA;1;;\n":     {"5 A|1"},
		"item_id, n, x\nA, 1, \"b, c\"\n":                          {"2 A|1"},
		"n, item_id\n1, \"b, \"\"c\"\"\"\n2,  d\n":                 {`2 b, "c"|1`, "3  d|2"},
		"item_id,n\n A ,\"\"\n\"B\" , 2 \n":                        {"2  A |~", "3 B|2"},
		"item_id,n\n5\" nail,1\n6\" nail,2\n":                      {`2 5" nail|1`, `3 6" nail|2`},
		"\"item_id\",\"n\"\n\"a\r\n\"\"b\"\",\",\"1\"\n\"\"\"\",2": {"2 a\r\n\"b\",|1", `4 "|2`},
		"Item ID,item_id,n\nA,B,1\n":                               {"2 B|1"},
		"item_id,n\n":                                              nil,
		"item_id,n":                                                nil,
		" \n\n,,\n":                                                nil,
		"":                                                         nil,
	} {
		got, err := read(t, Format{}, request("item_id", "n:int"), text)
		assert.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestSettings(t *testing.T) {
	req := request("a", "b?", "a:int", "c?")
	req.NullValues = []string{"NA"}
	got, err := read(t, Format{Delimiter: ' ', NoQuotes: true}, req, "a b\n1 \"x\nNA NAN\n")
	require.NoError(t, err)
	assert.Equal(t, []string{`2 1|"x|1|~`, "3 ~|NAN|~|~"}, got)

	got, err = read(t, Format{Usual: '\t'}, request("a"), "a\nx,y\n")
	require.NoError(t, err)
	assert.Equal(t, []string{"2 x,y"}, got)

	got, err = read(t, Format{}, request(), "a,\nx,y\n")
	require.NoError(t, err)
	assert.Equal(t, []string{"2 "}, got)
}

func TestBadRowsKeepTheirRecords(t *testing.T) {
	records := []string{"A,two", "B", "C,1,2", `"D"x,"""1"`, "E\x00,1", `"F""",6`}
	text, req := "a,n\r\n"+strings.Join(records, "\r\n"), request("a", "n:int")
	batches, err := decode(t, Format{}, req, strings.NewReader(text))
	require.NoError(t, err)
	for i, start := range []string{
		`2 A|~ !1 "two" is not`, "3 ~|~ !-1 the row has 1 fields", "4 ~|~ !-1 the row has 3", "5 ~|~ !-1 text follows", "6 ~|1 !0", `7 F"|6`,
	} {
		assert.Contains(t, formattest.Lines(batches[0])[i], start)
	}
	require.Len(t, batches[0].Faults, 5)
	for _, f := range batches[0].Faults {
		assert.Equal(t, records[f.Row], string(f.Record))
	}

	req.Records = true
	batches, err = decode(t, Format{}, req, strings.NewReader(text))
	require.NoError(t, err)
	for i, record := range records {
		assert.Equal(t, record, column.View(batches[0].Records).Text(i))
	}
}

func TestRefusals(t *testing.T) {
	many := strings.Repeat("x,2026-01-13\n", 50_000)
	for text, want := range map[string]string{
		"Title\ncolor,day\n":                          `a.csv:2: there is no column colour among "color", "day"; if "color" is meant`,
		"colour^day\n":                                "set delimiter",
		"Colour,COLOUR,day\n":                         `"Colour" and "COLOUR" both match colour`,
		"c\x00o\x00":                                  "set encoding",
		"col\xf6ur,day\n":                             "a.csv:1: \"col\\xf6ur,day\" is not UTF-8; set encoding",
		"colour,day\n" + many + "Gr\xfcn,\n":          "a.csv:50002: \"Gr\\xfcn,\" is not UTF-8; set encoding",
		"colour,day\n" + many + "x,03/01/2026\n":      `a.csv:50002: column day: "03/01/2026" is ambiguous: set date_order`,
		"colour,day\nx,\n\"red,\n" + many:             "a.csv:3: a quote is never closed",
		"colour,day\n\"red,\nblue,\n\"green\",\n":     "a.csv:2: a quote is never closed",
		"\"colour,day\nx,\n":                          "a.csv:1: a quote is never closed",
		"colour,day" + strings.Repeat(",", 40_000):    "limit of 16384 columns",
		"colour,day\nx" + strings.Repeat(",", 40_000): "a.csv:2: the row has more than the limit",
	} {
		_, err := read(t, Format{}, request("colour", "day:date"), text)
		assert.ErrorContains(t, err, want)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("x", 1<<16)), nil }

func TestEndlessRecordIsRefused(t *testing.T) {
	for _, start := range []string{"", "a\n\""} {
		_, err := decode(t, Format{}, request("a"), io.MultiReader(strings.NewReader(start), endless{}))
		assert.ErrorIs(t, err, format.ErrTooLong)
	}
}

func TestCutStreamIsNoEnd(t *testing.T) {
	for _, rows := range []int{1, 100_000} {
		cut := io.MultiReader(strings.NewReader(strings.Repeat("a\n", rows)), iotest.ErrReader(io.ErrUnexpectedEOF))
		_, err := decode(t, Format{}, request("a"), cut)
		assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
	}
}

func TestChunksAreCutBetweenRecords(t *testing.T) {
	var text strings.Builder
	var want []string
	text.WriteString("n,a,b\r\n")
	for i := range 60_000 {
		pad := strings.Repeat("é", i%40)
		fmt.Fprintf(&text, "%d,%d\" nail,\"%s\n\"\",\n\"\r\n", i, i, pad)
		want = append(want, fmt.Sprintf("%d %d|%d\" nail|%s\n\",\n", 2+3*i, i, i, pad))
	}
	got, err := read(t, Format{}, request("n:int", "a", "b"), text.String())
	require.NoError(t, err)
	require.Len(t, got, len(want))
	for i := range want {
		require.Equal(t, want[i], got[i])
	}
}

func TestMeasureLeavesOutAnOpenQuote(t *testing.T) {
	const whole = "a,b\n1,\"x\ny\"\n"
	length, err := Format{}.Measure(format.Input{Reader: strings.NewReader(whole + "2,\"x\n")}, request("a"))
	require.NoError(t, err)
	assert.EqualValues(t, len(whole), length)
}
