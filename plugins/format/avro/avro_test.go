package avro

import (
	"bytes"
	"compress/flate"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	library "github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/format/formattest"
	"github.com/starload/starload/sdk/column"
)

func recordOf(fieldType string) string {
	return `{"type":"record","name":"row","namespace":"shop","fields":[{"name":"v","type":` + fieldType + `},{"name":"last","type":"int"}]}`
}

func TestTypes(t *testing.T) {
	const address = `{"type":"record","name":"address","fields":[{"name":"ZipCode","type":"string"},{"name":"next","type":["null","address"]}]}`
	noon := time.Date(2026, 3, 1, 12, 0, 0, 123_000_000, time.UTC)
	id := [16]byte{0: 0xab, 15: 1}
	nested := map[string]any{"ZipCode": "01", "next": map[string]any{"ZipCode": "02", "next": nil}}
	for _, c := range []struct {
		avro        string
		value       any
		field, want string
	}{
		{`"boolean"`, true, "v:boolean", "true"},
		{`"long"`, int64(-1 << 62), "v:bigint", "-4611686018427387904"},
		{`"int"`, 7, "v", "7"},
		{`"float"`, float32(0.1), "v:decimal(12,10)", "0.1000000000"},
		{`"double"`, 2.5, "v:double", "2.5"},
		{`"string"`, "12", "v:int", "12"},
		{`"string"`, "", "v", "~"},
		{`["null","string"]`, nil, "v", "~"},
		{`["string","null"]`, "x", "v", "x"},
		{`["string","long"]`, int64(5), "v:int", "5"},
		{`["string","long"]`, "a\"b", "v", `a"b`},
		{`{"type":"enum","name":"e","symbols":["A","B"]}`, "B", "v", "B"},
		{`{"type":"int","logicalType":"date"}`, noon, "v:date", "2026-03-01"},
		{`{"type":"int","logicalType":"time-millis"}`, 90 * time.Minute, "v", "01:30:00.000"},
		{`{"type":"long","logicalType":"timestamp-millis"}`, noon, "v:timestamp", "2026-03-01T12:00:00.123Z"},
		{`{"type":"long","logicalType":"timestamp-nanos"}`, noon, "v:timestamp", "2026-03-01T12:00:00.123Z"},
		{`{"type":"long","logicalType":"local-timestamp-micros"}`, noon, "v:timestamp", "2026-03-01T11:00:00.123Z"},
		{`{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}`, big.NewRat(-12345, 100), "v:decimal(9,2)", "-123.45"},
		{`{"type":"fixed","name":"f","size":20,"logicalType":"decimal","precision":38,"scale":2}`, big.NewRat(-1, 4), "v:decimal(5,1)", "-0.3"},
		{`{"type":"bytes","logicalType":"decimal","precision":76,"scale":38}`, big.NewRat(-5, 4), "v:decimal(9,2)", "-1.25"},
		{`{"type":"fixed","name":"f","size":16,"logicalType":"uuid"}`, id, "v:uuid", "ab000000-0000-0000-0000-000000000001"},
		{`{"type":"array","items":"double"}`, []float64{1.5, 2}, "v:json", "[1.5,2]"},
		{`{"type":"map","values":{"type":"int","logicalType":"date"}}`, map[string]any{"k": noon}, "v", `{"k":"2026-03-01"}`},
		{`["null",` + address + `]`, nested, "v.next.zip_code", "02"},
		{`["null",` + address + `]`, nil, "v.zip_code", "~"},
		{address, nested, "v:json", `{"ZipCode":"01","next":{"ZipCode":"02","next":null}}`},
		{`"int"`, 1, "other?", "~"},
	} {
		datum, err := library.MustParse(recordOf(c.avro)).Encode(map[string]any{"v": c.value, "last": 9})
		require.NoError(t, err, c.avro)
		req := format.Request{Fields: formattest.Fields(c.field, "last:int"), Dialect: column.Dialect{Zone: time.FixedZone("", 3600)}}
		d, err := NewDecoder(recordOf(c.avro), req)
		require.NoError(t, err, c.avro)
		d.Add(datum, 4)
		batch, err := d.Finish()
		require.NoError(t, err)
		require.Equal(t, []string{"4 " + c.want + "|9"}, formattest.Lines(batch), c.avro)
	}
}

func TestBadDatumsAreSetAside(t *testing.T) {
	d, err := NewDecoder(recordOf(`["string",{"type":"array","items":"null"},"row"]`), format.Request{Fields: formattest.Fields("v:int")})
	require.NoError(t, err)
	for i, datum := range []string{"\x00\x027\x02", "\x00\x02x\x02", "\x00\x7e", "\x00\x027\x02\x02", "\x08", "\x02\xfe\xff\xff\xff\xff\x7f", strings.Repeat("\x04", 600)} {
		d.Add([]byte(datum), int64(i))
	}
	batch, err := d.Finish()
	require.NoError(t, err)
	lines := formattest.Lines(batch)
	for i, want := range []string{"0 7", `!0 "x" is not`, "ends too soon", "past the end", "does not allow", "take no bytes", "500 deep"} {
		require.Contains(t, lines[i], want)
	}
	require.JSONEq(t, `{"v":"x","last":1}`, string(batch.Faults[0].Record))
	require.Equal(t, "\x00\x7e", string(batch.Faults[1].Record))
}

func containerOf(t testing.TB, fieldType string, rows int, value func(int) any, options ...ocf.WriterOpt) []byte {
	var file bytes.Buffer
	w, err := ocf.NewWriter(&file, library.MustParse(recordOf(fieldType)), options...)
	require.NoError(t, err)
	for i := 1; i <= rows; i++ {
		require.NoError(t, w.Encode(map[string]any{"v": value(i), "last": i}))
	}
	require.NoError(t, w.Close())
	return file.Bytes()
}

func TestContainers(t *testing.T) {
	want := make([]string, 40_000)
	for i := range want {
		want[i] = fmt.Sprintf("%d row %[1]d", i+1)
	}
	for _, option := range []ocf.WriterOpt{
		ocf.WithBlockBytes(1 << 30), ocf.WithCodec(ocf.SnappyCodec()), ocf.WithCodec(ocf.DeflateCodec(flate.BestSpeed)), ocf.WithCodec(ocf.MustZstdCodec(nil, nil)),
	} {
		file := containerOf(t, `"string"`, len(want), func(i int) any { return fmt.Sprint("row ", i) }, option)
		lines, err := formattest.Read(t.Context(), Decode, file, "v")
		require.NoError(t, err)
		require.Equal(t, want, lines)

		_, err = formattest.Read(t.Context(), Decode, file, "lost")
		require.ErrorContains(t, err, `in: there is no column lost among "v", "last"; if "last" is meant`)
		for _, size := range []int{0, 50, len(file) / 2, len(file) - 1} {
			_, err = formattest.Read(t.Context(), Decode, file[:size], "v")
			require.ErrorContains(t, err, "in cannot be read as Avro")
		}
	}
}

func FuzzDamageIsAnError(f *testing.F) {
	const mixed = `["null","row",{"type":"map","values":["float",{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}]}]`
	f.Add(containerOf(f, mixed, 3, func(int) any { return map[string]any{"a": float32(1), "b": big.NewRat(1, 2)} }))
	f.Add(containerOf(f, `{"type":"enum","name":"e","symbols":["A"]}`, 3, func(int) any { return "A" }))
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := formattest.Read(t.Context(), Decode, file, "v?", "v.v?:json", "last?:date"); err != nil {
			require.True(t, strings.HasPrefix(err.Error(), "in"), err)
		}
	})
}

func BenchmarkDecoder(b *testing.B) {
	const schema = `{"type":"record","name":"sale","fields":[{"name":"n","type":"long"},
		{"name":"at","type":{"type":"long","logicalType":"timestamp-micros"}},
		{"name":"amount","type":{"type":"bytes","logicalType":"decimal","precision":12,"scale":2}},
		{"name":"customer","type":["null","string"]},{"name":"store","type":["null","string"]}]}`
	datum, err := library.MustParse(schema).Encode(map[string]any{
		"n": 5_000_000, "at": time.Now(), "amount": big.NewRat(1999, 100), "customer": "CUSTOMER-00000012345", "store": "S17",
	})
	require.NoError(b, err)
	d, err := NewDecoder(schema, format.Request{Fields: formattest.Fields("n:bigint", "at:timestamp", "amount:decimal(12,2)", "customer", "store")})
	require.NoError(b, err)
	for b.Loop() {
		for i := range int64(format.BatchRows) {
			d.Add(datum, i)
		}
		_, err := d.Finish()
		require.NoError(b, err)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*format.BatchRows), "ns/record")
}

func TestAHugeHeaderIsRefusedBeforeItIsRead(t *testing.T) {
	for start, want := range map[string]string{
		"\x02\xfe\xff\xff\xff\x07":                             "larger than the limit of 256 MiB", // a key of 1 GiB
		"\xfe\xff\xff\xff\x07" + strings.Repeat("\x00", 1<<19): "its header is larger than the limit",
	} {
		_, err := formattest.Read(t.Context(), Decode, []byte(magic+start))
		require.ErrorContains(t, err, want)
	}
}
