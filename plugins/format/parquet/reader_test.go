package parquet

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"
	meta "github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/format/formattest"
	"github.com/starload/starload/sdk/column"
)

func nestedFile(t testing.TB) []byte {
	place := arrow.StructOf(arrow.Field{Name: "lat", Type: arrow.PrimitiveTypes.Float32})
	table, err := array.TableFromJSON(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{
		{Name: "Order No", Type: arrow.PrimitiveTypes.Uint32},
		{Name: "code", Type: arrow.BinaryTypes.String, Nullable: true},
		{Name: "tags", Type: arrow.ListOf(arrow.BinaryTypes.String), Nullable: true},
		{Name: "ship", Nullable: true, Type: arrow.StructOf(
			arrow.Field{Name: "zip", Type: arrow.PrimitiveTypes.Int32}, arrow.Field{Name: "place", Type: place, Nullable: true})},
	}, nil), []string{`[
		{"Order No": 1, "code": "12", "tags": ["a", "b"], "ship": {"zip": 7, "place": {"lat": 0.5}}},
		{"Order No": 2, "code": "NA", "tags": null, "ship": null},
		{"Order No": 3, "code": "", "tags": [], "ship": {"zip": 8, "place": null}}]`})
	require.NoError(t, err)
	var out bytes.Buffer
	require.NoError(t, pqarrow.WriteTable(table, &out, 2, nil, pqarrow.DefaultWriterProps()))
	return out.Bytes()
}

func TestNestedColumns(t *testing.T) {
	lines, err := formattest.Read(t.Context(), Decode, nestedFile(t), "order_no:int", "order_no", "ship.zip:int", "ship.place.lat:double", "tags:json", "ship", "other?")
	require.NoError(t, err)
	require.Equal(t, []string{
		`1 1|1|7|0.5|["a","b"]|{"place":{"lat":0.5},"zip":7}|~`, "2 2|2|~|~|~|~|~", `3 3|3|8|~|[]|{"place":null,"zip":8}|~`,
	}, lines)

	lines, err = formattest.Read(t.Context(), Decode, nestedFile(t))
	require.NoError(t, err)
	require.Len(t, lines, 3)

	_, err = formattest.Read(t.Context(), Decode, nestedFile(t), "ship.zap")
	require.ErrorContains(t, err, `in: there is no column ship.zap`)
	require.ErrorContains(t, err, `if "ship.zip" is meant`)
}

func TestAnAttachedArrowSchemaIsIgnored(t *testing.T) {
	hint := arrow.NewSchema([]arrow.Field{{Name: "wait", Type: arrow.FixedWidthTypes.Duration_us, Nullable: true}}, nil)
	fields := []column.Field{{Name: "wait", Type: column.BigInt.Type()}}
	var out bytes.Buffer
	w := NewWriter(&out, fields)
	w.footer.KeyValueMetadata = []meta.KeyValue{
		{Key: "ARROW:schema", Value: base64.StdEncoding.EncodeToString(flight.SerializeSchema(hint, memory.DefaultAllocator))},
	}
	require.NoError(t, w.Write(column.Record(fields, column.Ints(column.BigInt, 90))))
	require.NoError(t, w.Close())

	lines, err := formattest.Read(t.Context(), Decode, out.Bytes(), "wait:bigint")
	require.NoError(t, err)
	require.Equal(t, []string{"1 90"}, lines)
}

func TestABadValueKeepsItsRecord(t *testing.T) {
	req := format.Request{Fields: formattest.Fields("order_no:int", "code:int")}
	batches, err := formattest.Batches(t.Context(), Decode, nestedFile(t), req)
	require.NoError(t, err)
	require.Len(t, batches[0].Faults, 1)
	require.JSONEq(t, `{"order_no":2,"code":"NA"}`, string(batches[0].Faults[0].Record))

	req.NullValues = []string{"NA"}
	batches, err = formattest.Batches(t.Context(), Decode, nestedFile(t), req)
	require.NoError(t, err)
	require.Equal(t, []string{"1 1|12", "2 2|~"}, formattest.Lines(batches[0]))
}

func TestInt96ReachesTheEndOfTime(t *testing.T) {
	root, err := schema.NewGroupNode("row", parquet.Repetitions.Required, schema.FieldList{schema.NewInt96Node("at", parquet.Repetitions.Optional, -1)}, -1)
	require.NoError(t, err)
	var out bytes.Buffer
	w := file.NewParquetWriter(&out, root)
	group, err := w.AppendRowGroupChecked()
	require.NoError(t, err)
	chunk, err := group.NextColumn()
	require.NoError(t, err)
	_, err = chunk.(*file.Int96ColumnChunkWriter).WriteBatch(
		[]parquet.Int96{parquet.NewInt96([3]uint32{1_500_000, 0, 2_440_588}), parquet.NewInt96([3]uint32{0, 0, 5_373_484})}, []int16{1, 0, 1}, nil)
	require.NoError(t, err)
	require.NoError(t, w.Close())

	lines, err := formattest.Read(t.Context(), Decode, out.Bytes(), "at:timestamp")
	require.NoError(t, err)
	require.Equal(t, []string{"1 1970-01-01T00:00:00.0015Z", "2 ~", "3 9999-12-31T00:00:00Z"}, lines)
}

func FuzzDamageIsAnError(f *testing.F) {
	whole := nestedFile(f)
	f.Add(whole[:len(whole)-1])
	f.Add(binary.LittleEndian.AppendUint32([]byte(magic), 1<<31))
	for at := 0; at < len(whole); at += 7 {
		damaged := bytes.Clone(whole)
		damaged[at] ^= 0x55
		f.Add(damaged)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := formattest.Read(t.Context(), Decode, data, "order_no?:int", "code?", "tags?", "ship?", "ship.place.lat?"); err != nil {
			require.True(t, strings.HasPrefix(err.Error(), "in"), err)
		}
	})
}
