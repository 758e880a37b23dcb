package column

import (
	"encoding/json"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func typeNamed(t testing.TB, name string) Type {
	typ, err := ParseType(name)
	require.NoError(t, err)
	return typ
}

func zoneNamed(t testing.TB, name string) *time.Location {
	zone, err := time.LoadLocation(name)
	require.NoError(t, err)
	return zone
}

// printed returns each value's text, or ~ for null.
func printed(a arrow.Array) []string {
	v := View(a)
	texts := make([]string, v.Len())
	for i := range texts {
		if texts[i] = "~"; !v.IsNull(i) {
			texts[i] = string(v.Format(nil, i))
		}
	}
	return texts
}

// expect checks a converter's one value. A want that starts with ! is part of the error, and the value is then null.
func expect(t *testing.T, c *Converter, err error, want string, given any) {
	t.Helper()
	if reason, bad := strings.CutPrefix(want, "!"); bad {
		assert.ErrorContains(t, err, reason, "%v", given)
		want = "~"
	} else {
		assert.NoError(t, err, "%v", given)
	}
	assert.Equal(t, []string{want}, printed(c.Finish()), "%v", given)
}

func TestSpellings(t *testing.T) {
	newYork, saoPaulo := zoneNamed(t, "America/New_York"), zoneNamed(t, "America/Sao_Paulo")
	const day, morning = "2026-01-13", "2026-01-13T09:30:00Z"
	for _, test := range []struct {
		typ     string
		dialect Dialect
		cases   map[string]string
	}{
		{"text", Dialect{}, map[string]string{"": "~", "  a  ": "  a  ", "007": "007", "a\x00": "!NUL", "Gr\xfcn": "!UTF-8"}},
		{"boolean", Dialect{}, map[string]string{"TRUE": "true", "\tyes": "true", "Y": "true", "0": "false", "No": "false", "2": "!boolean"}},
		{"smallint", Dialect{}, map[string]string{"-32768": "-32768", "32767": "32767", "32768": "!fit", "-32769": "!fit"}},
		{"bigint", Dialect{}, map[string]string{
			"007": "7", "+5": "5", " 7.0 ": "7", "7.": "7", "1e3": "1000", "1.5E1": "15", "-0": "0", "0e999999": "0", " ": "~",
			"1,234,567": "1234567", "1 234": "1234", "1'234": "1234", "(5)": "-5", "5-": "-5", "−5": "-5", "１２": "12", "NA": "!null_values",
			"-9223372036854775808": "-9223372036854775808", "9223372036854775808": "!fit", "1e999999999": "!fit",
			"7.5": "!not an integer", "two": `!"two" is not an integer`, "-": "!integer", ".": "!integer", "--5": "!integer",
			"0x10": "!integer", "1_000": "!integer", "12 34": "!integer", "1e": "!integer", "1,234": "!decimal",
		}},
		{"decimal(6,2)", Dialect{}, map[string]string{
			"7.5": "7.50", "7.4999999": "7.50", "-0.005": "-0.01", "0.004": "0.00", "-0.004": "0.00", ".5": "0.50", "1e-9999": "0.00",
			"1,234.50": "1234.50", "9999.994": "9999.99", "9999.995": "!fit", "10000": "!fit", "125e-2": "1.25",
			"12,5": "!ambiguous", "1.234,50": "!ambiguous", "1,2,3": "!not a number", "NaN": "!not a number", "$5": "!not a number",
		}},
		{"decimal(38,0)", Dialect{}, map[string]string{
			strings.Repeat("9", 38): strings.Repeat("9", 38), strings.Repeat("9", 38) + ".5": "!fit", strings.Repeat("9", 39): "!fit",
		}},
		{"decimal(6,2)", Dialect{DecimalComma: true}, map[string]string{
			"1.234,5": "1234.50", "1.234": "1234.00", "1,234": "1.23", "1\u00a0234,5": "1234.50", "12.5": "!decimal mark", "0.125": "!decimal mark",
		}},
		{"decimal(6,2)", Dialect{DecimalPoint: true}, map[string]string{"1,234": "1234.00", "12,5": "!decimal mark"}},
		{"double", Dialect{}, map[string]string{
			"0.1": "0.1", "-0.0": "0", "1e21": "1e+21", "nan": "NaN", "-inf": "-Infinity", "1e999": "!fit", "0x1p2": "!number",
		}},
		{"uuid", Dialect{}, map[string]string{
			"{0123ABCD-0000-4000-8000-00000000000F}": "0123abcd-0000-4000-8000-00000000000f",
			"0123abcd00004000800000000000000f":       "0123abcd-0000-4000-8000-00000000000f", "0123": "!UUID",
		}},
		{"json", Dialect{}, map[string]string{
			` {"b": [1.50, 1e2, -0.0, 2E-3], "a": 1, "a": "\u00e9\/<\n\u0001"}`: `{"a":"é/<\n\u0001","b":[1.5,100,0,0.002]}`,
			"12345678901234567890123": "12345678901234567890123", "null": "null", `"\u0000"`: "!NUL", "1 2": "!not JSON", "{": "!not JSON",
			"1e999": "!exponent", strings.Repeat("[", 600) + strings.Repeat("]", 600): "!nests",
		}},
		{"date", Dialect{Zone: newYork}, map[string]string{
			day: day, "2026/1/13": day, "20260113": day, "13 Jan 2026": day, "13-JAN-2026": day, "January 13th, 2026": day,
			"13.01.2026": day, "1/13/2026": day, "Tue, 13 Jan 2026": day, "01/01/2026": "2026-01-01", "2024-02-29": "2024-02-29",
			"2026-01-13 01:00:00": day, "2026-01-14T01:00:00Z": day, "0001-01-01": "0001-01-01", "9999-12-31": "9999-12-31",
			"03/01/2026": "!date_order", "2026-02-30": "!calendar", "1900-02-29": "!calendar", "0000-00-00": "!calendar",
			"13/13/2026": "!calendar", "13/01/26": "!format", "46035": "!format",
		}},
		{"date", Dialect{DateOrder: "dmy"}, map[string]string{"03/01/2026": "2026-01-03", "01/13/2026": "!date_order: dmy", day: day}},
		{"date", Dialect{DateOrder: "mdy"}, map[string]string{"03/01/2026": "2026-03-01", "13/01/2026": "!date_order: mdy", "13 Jan 2026": day}},
		{"timestamp", Dialect{}, map[string]string{
			morning: morning, "2026-01-13 09:30": morning, "2026-01-13T15:00:00+05:30": morning, "2026-01-13 04:30:00 -0500": morning,
			"2026-01-13 10:30:00+01": morning, "1/13/2026 9:30 AM": morning, "20260113T093000Z": morning,
			"Tue, 13 Jan 2026 09:30:00 GMT": morning, "2026-01-13 12:00 am": "2026-01-13T00:00:00Z", "2026-01-13 12:00:00 PM": "2026-01-13T12:00:00Z",
			"2026-01-13 09:30:00.123456789": "2026-01-13T09:30:00.123456Z", "2026-01-13 09:30:00,5": "2026-01-13T09:30:00.5Z",
			"2026-01-13 24:00:00": "!date or time", "2026-01-13 09:30:00 CST": "!date or time", "2026-01-13 13:00 PM": "!date or time",
			"9999-12-31T23:00:00-05:00": "!years", "1768296600": "!format",
		}},
		{"timestamp", Dialect{Zone: newYork}, map[string]string{
			day: "2026-01-13T05:00:00Z", morning: morning, "2026-07-01 12:00:00": "2026-07-01T16:00:00Z",
			"2026-03-08 02:30:00": "2026-03-08T07:30:00Z", "2026-03-08 03:00:00": "2026-03-08T07:00:00Z",
			"2026-11-01 01:30:00": "2026-11-01T05:30:00Z", "2026-11-01 02:00:00": "2026-11-01T07:00:00Z",
		}},
		{"timestamp", Dialect{Zone: saoPaulo}, map[string]string{"2018-11-04": "2018-11-04T03:00:00Z"}},
		{"timestamp", Dialect{Format: "epoch_s"}, map[string]string{"1768296600": morning, "-0.5": "1969-12-31T23:59:59.5Z", "1768296600000": "!years"}},
		{"timestamp", Dialect{Format: "epoch_ms"}, map[string]string{"1768296600000": morning, "1e30": "!years", day: "!number"}},
		{"date", Dialect{Format: "epoch_us", Zone: newYork}, map[string]string{"0": "1969-12-31"}},
		{"date", Dialect{Format: "epoch_days", Zone: newYork}, map[string]string{"0": "1970-01-01", "1.5": "!whole", "1e17": "!years"}},
		{"timestamp", Dialect{Format: "%-d/%m/%y %H%M", Zone: newYork}, map[string]string{
			"13/01/26 0430": morning, "2/03/26 0000": "2026-03-02T05:00:00Z", "30/02/26 0000": "!calendar", day: "!format",
		}},
		{"timestamp", Dialect{Format: "%F %R %z", Zone: newYork}, map[string]string{"2026-01-13 10:30 +0100": morning}},
		{"timestamp", Dialect{Format: "%F %R %Z", Zone: newYork}, map[string]string{
			"2026-01-13 04:30 EST": morning, "2026-01-13 09:30 UTC": morning, "2026-01-13 09:30 JST": "!JST",
		}},
	} {
		for text, want := range test.cases {
			c := NewConverter(typeNamed(t, test.typ), test.dialect, 1)
			expect(t, c, c.Parse([]byte(text)), want, text)
		}
	}
}

func TestOnlyWhatASettingDecidesIsAmbiguous(t *testing.T) {
	parse := func(kind Kind, text string) error { return NewConverter(kind.Type(), Dialect{}, 1).Parse([]byte(text)) }
	assert.ErrorIs(t, parse(Date, "03/01/2026 10:00"), ErrAmbiguous)
	assert.ErrorIs(t, parse(Double, "1,234"), ErrAmbiguous)
	assert.NotErrorIs(t, parse(Date, "00/00/2026"), ErrAmbiguous)
	assert.NotErrorIs(t, parse(Double, "one, two"), ErrAmbiguous)
}

func TestValues(t *testing.T) {
	seven, at := 7, time.Date(2026, 1, 14, 1, 0, 0, 0, time.UTC)
	dialect := Dialect{Zone: zoneNamed(t, "America/New_York"), DecimalComma: true}
	for _, test := range []struct {
		typ   string
		value any
		want  string
	}{
		{"int", nil, "~"}, {"int", (*int)(nil), "~"}, {"int", &seven, "7"}, {"int", 7.0, "7"}, {"int", 7.5, "!integer"},
		{"bigint", uint64(math.MaxUint64), "!fit"}, {"smallint", 40000, "!fit"}, {"boolean", int8(1), "true"},
		{"decimal(5,2)", 1.005, "1.01"}, {"decimal(5,2)", json.Number("1.234"), "1.23"}, {"decimal(5,2)", "1,5", "1.50"},
		{"decimal(12,10)", float32(0.1), "0.1000000000"}, {"decimal(5,2)", big.NewInt(3), "3.00"}, {"decimal(5,2)", math.NaN(), "!number"},
		{"text", 1e6, "1000000"}, {"text", true, "true"}, {"text", []byte{}, "~"}, {"text", at, "2026-01-14T01:00:00Z"},
		{"date", at, "2026-01-13"}, {"date", &at, "2026-01-13"}, {"date", WallTime(at), "2026-01-14"},
		{"timestamp", WallTime(at), "2026-01-14T06:00:00Z"}, {"timestamp", time.Unix(1<<60, 0), "!years"},
		{"uuid", [16]byte{15: 1}, "00000000-0000-0000-0000-000000000001"}, {"uuid", make([]byte, 16), "00000000-0000-0000-0000-000000000000"},
		{"json", map[string]any{"b": 1.50, "a": []int{1}}, `{"a":[1],"b":1.5}`}, {"json", at, `"2026-01-14T01:00:00Z"`},
		{"json", json.RawMessage("null"), "~"}, {"json", json.RawMessage(`"a"`), `"a"`}, {"json", make(chan int), "!JSON"},
		{"text", json.RawMessage(`"a\n"`), "a\n"}, {"text", json.RawMessage(`[ 1 ]`), "[1]"}, {"int", json.RawMessage(`"7"`), "7"},
	} {
		c := NewConverter(typeNamed(t, test.typ), dialect, 1)
		expect(t, c, c.Value(test.value), test.want, test.value)
	}
}
