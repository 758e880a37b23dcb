package json

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/format/formattest"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

func TestLines(t *testing.T) {
	for name, c := range map[string]struct{ fields, input, want string }{
		"nulls":              {"a b c d", `{"a":null,"b":"","d":" "}`, "1 ~|~|~| "},
		"exact numbers":      {"a:bigint b:decimal(30,2) c:int", `{"a":9007199254740993,"b":12345678901234567890.125,"c":1e3}`, "1 9007199254740993|12345678901234567890.13|1000"},
		"literals as text":   {"a b c", `{"a":1.50,"b":true,"c":{"y":[1, 2],"x":null}}`, `1 1.50|true|{"x":null,"y":[1,2]}`},
		"json columns":       {"a:json b:json c:json d:json", `{"a":"x","b":[ 1 ],"c":null,"d":""}`, `1 "x"|[1]|~|~`},
		"two types":          {"a a:int", `{"a":"007"}`, "1 007|7"},
		"escapes":            {"é", `{"\u00e9":"\ud83d\ude00\"\\\/\té"}`, "1 😀\"\\/\té"},
		"paths":              {"a.b.c a.d", `{"a":{"b":{"c":1},"d":2}}` + "\n" + `{"a.b":{"c":3}}` + "\n" + `{"a":[{"d":4}]}`, "1 1|2\n2 3|~\n3 ~|~"},
		"a literal dot wins": {"a.b", `{"a.b":1,"a":{"b":2}}` + "\n" + `{"a":{"b":2},"a.b":1}` + "\n" + `{"a.b":1,"a":null}`, "1 1\n2 1\n3 1"},
		"loose names":        {"order_no ship.zip_code", `{"Order No":1,"SHIP":{"zipCode":2}}`, "1 1|2"},
		"exact names win":    {"id ID", `{"Id":0,"iD":0,"id":1,"ID":2}` + "\n" + `{"ID":2,"id":1,"Id":0}`, "1 1|2\n2 1|2"},
		"rival names":        {"id", `{"Id":0,"ID":1}` + "\n" + `{"ID":1}`, `1 ~ !-1 the names "Id" and "ID" both match id; rename one of them` + "\n2 1"},
		"as people save":     {"a", "\uFEFF{\"a\":1}\r\n\r\n  \n { \"a\" : 2 } ", "1 1\n4 2"},
		"CR alone":           {"a", "{\"a\":1}\r{\"a\":2}\r", "1 1\n2 2"},
		"saved as an array":  {"a", "[\n {\"a\":1},\n {\"a\":2}\n]", "1 1\n2 2"},
		"NUL":                {"a", `{"a":"x\u0000"}`, `1 ~ !0 "x\x00" holds a NUL character, which text cannot`},
		"bad lines": {"a", "{\"a\":1,}\n[1]\n{\"a\":2} x\n{\"a\":\"x\n{\"a\":" + strings.Repeat("[", 100_000) + "\n{\"a\":3}", `1 ~ !-1 the record is not JSON: byte 8 should be a name in double quotes, at "}"
2 ~ !-1 the record is not a JSON object
3 ~ !-1 the record is not JSON: byte 9 should be the end of the record, at "x"
4 ~ !-1 the record is not JSON: it ends where text or a closing quote should be
5 ~ !-1 the record nests more than 500 deep
6 3`},
	} {
		lines, err := formattest.Read(t.Context(), Lines, []byte(c.input), strings.Fields(c.fields)...)
		require.NoError(t, err, name)
		require.Equal(t, c.want, strings.Join(lines, "\n"), name)
	}
}

func TestDecoderKeepsItsOwnCopies(t *testing.T) {
	d := NewDecoder(format.Request{
		Fields: formattest.Fields("a:decimal(9,3)"), NullValues: []string{"NA"}, Dialect: column.Dialect{DecimalComma: true},
	})
	var batches []*sdk.Batch
	var message []byte
	for _, messages := range [][]string{{`{"a":1.234}`, `{"a":"1,5"}`, `{"a":"NA"}`, "{\"a\":\"\xff\"}"}, {`{"a":2}`}} {
		for i, text := range messages {
			message = append(message[:0], text...)
			d.Add(message, int64(10*i))
		}
		batch, err := d.Finish()
		require.NoError(t, err)
		batches = append(batches, batch)
	}
	require.Equal(t, []string{"0 1.234", "10 1.500", "20 ~", `30 ~ !-1 the record is not JSON: byte 7 should be UTF-8, at "\xff\"}"`},
		formattest.Lines(batches[0]))
	require.Equal(t, "{\"a\":\"\xff\"}", string(batches[0].Faults[0].Record))
	require.Equal(t, []string{"0 2.000"}, formattest.Lines(batches[1]))
}

func TestEnvelope(t *testing.T) {
	s, d := NewScanner("op", "before.id", "after.id"), NewDecoder(format.Request{Fields: formattest.Fields("id:int"), Records: true})
	for i, text := range []string{`{"before":null,"after":{"id":1},"op":"c"}`, `{"before":{"id":2},"after":null,"op":"d"}`} {
		record := []byte(text)
		values, err := s.Scan(record)
		require.NoError(t, err)
		row := values[2:]
		if string(values[0].Raw(record)) == `"d"` {
			row = values[1:2]
		}
		d.AddValues(record, nil, int64(i), row)
	}
	batch, err := d.Finish()
	require.NoError(t, err)
	require.Equal(t, []string{"0 1", "1 2"}, formattest.Lines(batch))
	require.Contains(t, column.View(batch.Records).Text(1), `"op":"d"`)
}

func TestMissingFields(t *testing.T) {
	const line = `{"id":1,"custmer":2,"address":null}` + "\n"
	for _, c := range []struct {
		fields          string
		records         int
		head, complaint string
	}{
		{"id customer", 100, "", ""},
		{"id customer", 101, "", `in: there is no column customer among "address", "custmer", "id"; if "custmer" is meant`},
		{"id customer?", 101, "", ""},
		{"id address.city", 101, "", ""},
		{"other? customer", 1, "", "no column customer"},
		{"customer", 0, "", ""},
		{"id customer", 101, `{"customer":1}` + "\n", ""},
	} {
		in := format.Input{Reader: strings.NewReader(strings.Repeat(line, c.records)), Head: strings.NewReader(c.head)}
		req := format.Request{Origin: "in", Fields: formattest.Fields(strings.Fields(c.fields)...)}
		if err := Lines(t.Context(), in, req, func(*sdk.Batch) error { return nil }); c.complaint == "" {
			require.NoError(t, err, c)
		} else {
			require.ErrorContains(t, err, c.complaint, c)
		}
	}
}

func TestDocument(t *testing.T) {
	for input, want := range map[string]string{
		"":                           "",
		" [ ] ":                      "",
		`[{"a":"],\"}"},{"a":[{}]}]`: `1 ],"};2 [{}]`,
		"\uFEFF[\r\n {\r\n \"a\": 1\r\n }\r\n]\r\n": "1 1",
		"{\n\"a\":1\n}\n{\n\"a\":2\n}":              "1 1;2 2",
		"{\"a\":1}\n\n{\"a\":2}\n":                  "1 1;3 2",
		`[7, {"a":1}]`:                              "1 ~ !-1 the record is not a JSON object;2 1",
		"[{\"a\":1},\n{\"a\":":                      "in:2: the file ends inside its JSON, after record 1; it may be cut short",
		`[{"a":1}`:                                  "in:1: the file ends inside its JSON, after record 1; it may be cut short",
		"[{\"a\":1}\n{\"a\":2}]":                    "in:2: the file is not JSON after record 1: a comma or ] should follow",
		`[{"a":1},]`:                                "in:1: the file is not JSON after record 1: an object should follow",
		`{"rows":[{"a":1}]}`:                        `in: there is no column a among "rows"; add it, or name the right one with from`,
	} {
		lines, err := formattest.Read(t.Context(), Document, []byte(input), "a")
		if err != nil {
			lines = []string{err.Error()}
		}
		require.Equal(t, want, strings.Join(lines, ";"), input)
	}
	_, err := formattest.Read(t.Context(), Document, []byte("[\n{\"a\":\"caf\xe9\"}]"), "a")
	require.ErrorContains(t, err, "in:2:")
	require.ErrorContains(t, err, "set encoding")
}

func TestLargeFilesKeepTheirOrder(t *testing.T) {
	var records, want []string
	for i := 1; i <= 60_000; i++ { // with more names than a scanner remembers
		records, want = append(records, fmt.Sprintf(`{"%090d":0,"n":%d}`, i, i)), append(want, fmt.Sprint(i, " ", i))
	}
	for _, input := range []string{strings.Join(records, "\n"), "[" + strings.Join(records, ",") + "]"} {
		lines, err := formattest.Read(t.Context(), Document, []byte(input), "n:int")
		require.NoError(t, err)
		require.Equal(t, want, lines)
	}
}

func TestScanDoesNotAllocate(t *testing.T) {
	s := NewScanner("a", "b.c")
	records := [][]byte{[]byte(`{"a":"\n","x":[{"y":1}],"b":{"c":2}}`), []byte(`{"b" : null,"A":1}`)}
	require.Zero(t, testing.AllocsPerRun(10, func() {
		for _, record := range records {
			if _, err := s.Scan(record); err != nil {
				t.Fatal(err)
			}
		}
	}))
}

func BenchmarkDecoder(b *testing.B) {
	d := NewDecoder(format.Request{Fields: formattest.Fields("order_no:bigint", "sold_at:timestamp", "amount:decimal(12,2)", "customer_id", "store")})
	records := make([][]byte, format.BatchRows)
	for i := range records {
		records[i] = fmt.Appendf(nil, `{"order_no":%d,"sold_at":"%s","amount":%d.%02d,"customer_id":"CUSTOMER-%011d","store":"S%d"}`,
			5_000_000+i, time.Unix(1_767_225_600+rand.Int64N(1e7), 0).UTC().Format(time.RFC3339), rand.IntN(2000), rand.IntN(100), rand.IntN(1e6), rand.IntN(500))
	}
	b.SetBytes(int64(len(bytes.Join(records, nil))))
	for b.Loop() {
		for i, record := range records {
			d.Add(record, int64(i))
		}
		_, err := d.Finish()
		require.NoError(b, err)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(records)), "ns/record")
}
