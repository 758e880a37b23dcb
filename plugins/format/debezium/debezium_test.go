package debezium_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/format/debezium"
	"github.com/starload/starload/plugins/format/formattest"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

func read(t *testing.T, req format.Request, events ...string) *sdk.Batch {
	t.Helper()
	batches, err := formattest.Batches(t.Context(), debezium.Connector{}.Decode, []byte(strings.Join(events, "\n")), req)
	require.NoError(t, err)
	require.Len(t, batches, 1)
	require.NoError(t, batches[0].Validate(sdk.Request{Fields: req.Fields}))
	return batches[0]
}

// created is an event whose row has the one column v, and a schema if that is given.
func created(schema, value string) []byte {
	payload := fmt.Sprintf(`{"op":"c","after":{"v":%s}}`, value)
	if schema == "" {
		return []byte(payload)
	}
	return fmt.Appendf(nil, `{"schema":{"fields":[{"field":"after","fields":[{"field":"v",%s}]}]},"payload":%s}`, schema, payload)
}

func TestValues(t *testing.T) {
	decimal := func(scale int) string {
		return fmt.Sprintf(`"name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"%d"}`, scale)
	}
	named := func(name string) string { return `"name":"io.debezium.` + name + `"` }
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	for _, c := range []struct{ schema, value, kind, format, handling, want string }{
		{schema: decimal(4), value: `"EtaH"`, kind: "decimal(10,2)", want: "123.46"},
		{schema: decimal(4), value: `"/w=="`, kind: "text", want: "-0.0001"},
		{schema: decimal(2), value: `"1234"`, kind: "double", want: "-26588.24"},
		{schema: decimal(-2), value: `"BQ=="`, kind: "int", want: "500"},
		{schema: decimal(0), value: `"AP//////////"`, kind: "decimal(20,0)", want: "18446744073709551615"},
		{schema: decimal(1), value: `"/wAAAAAAAAAA"`, kind: "text", want: "-1844674407370955161.6"},
		{schema: decimal(3), value: `12.5`, kind: "decimal(10,2)", want: "12.50"},
		{schema: decimal(3), value: `"?"`, kind: "decimal(10,2)", want: "is not a decimal"},
		{schema: `"type":"string"`, value: `"1234"`, kind: "int", want: "1234"},
		{schema: named("data.VariableScaleDecimal"), value: `{"scale":3,"value":"MDk="}`, kind: "text", want: "12.345"},
		{schema: named("time.Date"), value: `-1`, kind: "text", want: "1969-12-31"},
		{schema: named("time.Date"), value: `20454`, kind: "date", format: "epoch_days", want: "2026-01-01"},
		{schema: named("time.Date"), value: `2147483647`, kind: "date", want: "outside the years"},
		{schema: named("time.Timestamp"), value: `1767225600123`, kind: "timestamp", want: "2025-12-31T23:00:00.123Z"},
		{schema: named("time.MicroTimestamp"), value: `1767225600123456`, kind: "timestamp", want: "2025-12-31T23:00:00.123456Z"},
		{schema: named("time.NanoTimestamp"), value: `1767225600123456789`, kind: "date", want: "2026-01-01"},
		{schema: named("time.MicroTimestamp"), value: `1767225600123456`, kind: "timestamp", format: "epoch_ms", want: "2026-01-01T00:00:00.123456Z"},
		{schema: named("time.MicroTimestamp"), value: `7`, kind: "bigint", want: "7"},
		{schema: named("time.MicroTime"), value: `64822500000`, kind: "text", want: "18:00:22.5"},
		{schema: named("time.MicroTime"), value: `-1`, kind: "text", want: "is not a time of day"},
		{schema: named("time.ZonedTimestamp"), value: `"2026-01-01T00:00:00Z"`, kind: "timestamp", want: "2026-01-01T00:00:00Z"},
		{schema: named("data.Json"), value: `"{\"b\": 1, \"a\": 2}"`, kind: "json", want: `{"a":2,"b":1}`},
		{schema: `"type":"string"`, value: `"12"`, kind: "json", want: `"12"`},

		{value: `"EtaH"`, kind: "decimal(8,4)", want: "123.4567"},
		{value: `"AQ=="`, kind: "bigint", want: "1"},
		{value: `"12.50"`, kind: "decimal(8,2)", want: "12.50"},
		{value: `"1234"`, kind: "decimal(8,2)", want: "set decimal_handling"},
		{value: `"1234"`, kind: "decimal(8,2)", handling: "string", want: "1234.00"},
		{value: `"1234"`, kind: "decimal(8,2)", handling: "precise", want: "-26588.24"},
		{value: `"EtaH"`, kind: "double", want: "!0"},
		{value: `{"scale":3,"value":"MDk="}`, kind: "decimal(8,2)", want: "12.35"},
		{value: `20454`, kind: "date", want: "2026-01-01"},
		{value: `1767225600123`, kind: "timestamp", want: "epoch_ms or epoch_us"},
		{value: `1767225600123`, kind: "timestamp", format: "epoch_ms", want: "2026-01-01T00:00:00.123Z"},
		{value: `"[1, 2]"`, kind: "json", want: `[1,2]`},
		{value: `"a\u0062"`, kind: "text", want: `ab`},
	} {
		req := format.Request{Fields: formattest.Fields("v:" + c.kind), Stream: true, Dialect: column.Dialect{Zone: berlin}}
		req.Fields[0].Format = c.format
		d := debezium.Connector{DecimalHandling: c.handling}.NewDecoder(req)
		d.Add(created(c.schema, c.value), nil, 1)
		batch, err := d.Finish()
		require.NoError(t, err)
		if got := formattest.Lines(batch)[0]; len(batch.Faults) == 0 {
			require.Equal(t, "1 "+c.want, got, c)
		} else {
			require.Contains(t, strings.TrimPrefix(got, "1 ~"), c.want, c)
			require.Equal(t, created(c.schema, c.value), batch.Faults[0].Record)
		}
	}
}

func TestEvents(t *testing.T) {
	req := format.Request{Fields: formattest.Fields("id:int", "stock:int", "_op", "_source.table"), Records: true}
	req.Fields[0].Key = true
	events := []string{
		`{"op":"r","after":{"id":1,"stock":5},"source":{"ts_ms":1000,"lsn":7,"table":"items"},"ts_ms":9000}`,
		`{"op":"d","before":{"id":0,"stock":0},"after":null,"source":{"ts_ms":2000,"file":"log.000002","pos":4,"row":1}}`,
		`null`, ``, `{"schema":null,"payload":null}`, `{"op":"m","message":{}}`,
		`{"op":"t","source":{"ts_ms":3000}}`,
		`{"op":"d","before":null}`,
		`{"id":1}`,
	}
	batch := read(t, req, events...)
	lines := formattest.Lines(batch)
	require.Equal(t, []string{"1 1|5|r|items", "2 0|~|d|~"}, lines[:2])
	for i, want := range []string{"7 .*truncated", "8 .*names no row", "9 .*not a Debezium change event"} {
		require.Regexp(t, want, lines[2+i])
	}
	require.Len(t, lines, 5)
	require.Equal(t, "[false true false false false]", batch.Deletes.String())
	require.EqualValues(t, 2_000_000, column.View(batch.Times).Int(1))
	require.Equal(t, fmt.Sprintf("[7 %d (null) (null) (null)]", 2<<48|4<<16|1), batch.Sequences.String())
	require.Equal(t, events[6], string(column.View(batch.Records).Bytes(2)))
}

func TestADeleteTakesItsKeyFromTheMessage(t *testing.T) {
	d := debezium.Connector{}.NewDecoder(format.Request{Fields: formattest.Fields("day:text")})
	wrapped := []byte(`{"schema":{"fields":[{"field":"day","name":"io.debezium.time.Date"}]},"payload":{"day":1}}`)
	d.Add([]byte(`{"op":"d","before":null}`), []byte(`{"day":"first"}`), 1)
	d.AddTombstone(wrapped, 2)
	batch, err := d.Finish()
	require.NoError(t, err)
	require.Equal(t, []string{"1 first", "2 1970-01-02"}, formattest.Lines(batch))
	require.Equal(t, "[true true]", batch.Deletes.String())
}

func TestUnavailableValuesAreUnchanged(t *testing.T) {
	for _, form := range []string{
		`"__debezium_unavailable_value"`, `"X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="`, `["__debezium_unavailable_value"]`,
		`[95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97,108,117,101]`,
		`"{\"__debezium_unavailable_value\":\"__debezium_unavailable_value\"}"`,
	} {
		batch := read(t, format.Request{Fields: formattest.Fields("v:json")}, string(created("", "null")), string(created("", form)))
		require.Equal(t, []string{"1 ~", "2 ~"}, formattest.Lines(batch))
		require.Equal(t, []sdk.Cell{{Row: 1}}, batch.Unchanged)
	}
}

func TestAFileIsRefused(t *testing.T) {
	_, err := formattest.Read(t.Context(), debezium.Connector{}.Decode, created("", "1"), "v", "w")
	require.ErrorContains(t, err, "in: no event has the column w")
	_, err = formattest.Read(t.Context(), debezium.Connector{}.Decode, created("", "1"), "v:timestamp")
	require.ErrorContains(t, err, `in:1: column v: "1" is ambiguous`)
}

func FuzzDecoder(f *testing.F) {
	f.Add(created(`"name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}`, `"EtaH"`), []byte(`{"v":1}`))
	f.Add(created(`"name":"io.debezium.time.MicroTime"`, `5`), []byte(`{"schema":{},"payload":1}`))
	f.Add([]byte(`{"op":"d","source":{"ts_ms":1,"file":"a.1","pos":2}}`), []byte(`{"v":{"scale":1,"value":"AQ=="}}`))
	fields := formattest.Fields("v", "v:decimal(8,2)", "v:timestamp", "v:date", "v:json", "v.w:int", "_op")
	f.Fuzz(func(t *testing.T, record, key []byte) {
		d := debezium.Connector{}.NewDecoder(format.Request{Fields: fields, Stream: true, Records: true})
		d.Add(record, key, 1)
		d.AddTombstone(key, 2)
		batch, err := d.Finish()
		require.NoError(t, err)
		require.NoError(t, batch.Validate(sdk.Request{Fields: fields}))
	})
}
