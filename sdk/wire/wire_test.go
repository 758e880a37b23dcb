package wire

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	"github.com/starload/starload/sdk/column"
)

func sample() arrow.RecordBatch {
	fields := []column.Field{{Name: "id", Type: column.BigInt.Type()}, {Name: "note", Type: column.JSON.Type()}, {Name: "ok", Type: column.Boolean.Type()}}
	notes := column.Take(column.Texts(`"a"`, `"`+strings.Repeat("b", 1100)+`"`), []int32{0, -1, 1})
	return column.Record(fields, column.Ints(column.BigInt, 1, 2, 3), notes, column.Nulls(column.Boolean.Type(), 3))
}

func encoded(t testing.TB) []byte {
	parts, err := Encode(sample())
	require.NoError(t, err)
	return bytes.Join(parts, nil)
}

func TestBatchesCrossWithTheirExtras(t *testing.T) {
	rows := sample().NewSlice(1, 3)
	parts, err := Encode(rows, Integers(Number, []int64{7, 9}), Extra{Field: Delete})
	require.NoError(t, err)
	batch, err := Decode(parts)
	require.NoError(t, err)

	got, extras := Split(batch, Delete, Number)
	require.True(t, array.RecordEqual(rows, got))
	require.True(t, rows.Schema().Equal(got.Schema()))
	require.Nil(t, extras[0])
	require.Equal(t, []int64{7, 9}, Values[int64](extras[1]))

	_, err = Encode(rows, Integers(Number, []int64{7}))
	require.EqualError(t, err, `column "_starload_number" has 1 values for 2 rows`)
}

func TestCodecSpeaksPlainProtobuf(t *testing.T) {
	sent := &WriteRequest{Arrow: [][]byte{[]byte("ab"), bytes.Repeat([]byte("c"), 300)}, Origin: "a.csv", Key: []string{"id"}}
	same := func(got *WriteRequest) {
		require.Equal(t, bytes.Join(sent.Arrow, nil), bytes.Join(got.Arrow, nil))
		require.Equal(t, sent.Origin, got.Origin)
		require.Equal(t, sent.Key, got.Key)
	}
	ours, err := codec{}.Marshal(sent)
	require.NoError(t, err)
	got := new(WriteRequest)
	require.NoError(t, proto.Unmarshal(ours.Materialize(), got))
	same(got)

	theirs, err := proto.Marshal(sent)
	require.NoError(t, err)
	for _, data := range [][]byte{theirs, ours.Materialize()} {
		for _, size := range []int{1, 7, 1000} {
			var frames mem.BufferSlice
			for frame := range slices.Chunk(data, size) {
				frames = append(frames, mem.SliceBuffer(frame))
			}
			require.NoError(t, codec{}.Unmarshal(frames, got))
			same(got)
		}
	}
	require.Error(t, codec{}.Unmarshal(mem.BufferSlice{mem.SliceBuffer(theirs[:3])}, got))
}

func TestDecodeRefusesWhatTheProtocolLeavesOut(t *testing.T) {
	stream := func(options []ipc.Option, batches ...arrow.RecordBatch) []byte {
		var out bytes.Buffer
		w := ipc.NewWriter(&out, options...)
		for _, b := range batches {
			require.NoError(t, w.Write(b))
		}
		require.NoError(t, w.Close())
		return out.Bytes()
	}
	ofType := func(dt arrow.DataType) []byte {
		schema := arrow.NewSchema([]arrow.Field{{Name: "x", Type: dt, Nullable: true}}, nil)
		return stream(nil, array.NewRecordBuilder(memory.DefaultAllocator, schema).NewRecordBatch())
	}
	endless := array.NewRecordBatch(arrow.NewSchema(nil, nil), nil, MaxRows+1)
	for _, c := range []struct {
		want string
		data []byte
	}{
		{"not an IPC stream", []byte("id,name\n1,a\n")},
		{"cut short", encoded(t)[:len(encoded(t))-100]},
		{"no record batch", stream([]ipc.Option{ipc.WithSchema(sample().Schema())})},
		{"more follows", stream(nil, sample(), sample())},
		{"compressed", stream([]ipc.Option{ipc.WithZstd()}, sample())},
		{"is the most", stream(nil, endless)},
		{`"x" has a nested`, ofType(arrow.ListOf(arrow.PrimitiveTypes.Int8))},
		{`"x" has a nested`, ofType(arrow.BinaryTypes.StringView)},
		{`"x" has a nested`, ofType(&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String})},
	} {
		_, err := Decode([][]byte{c.data})
		require.ErrorContains(t, err, c.want)
	}
	for _, dt := range []arrow.DataType{arrow.Null, arrow.BinaryTypes.LargeString, arrow.FixedWidthTypes.Timestamp_ns, column.UUID.Type().Arrow()} {
		_, err := Decode([][]byte{ofType(dt)})
		require.NoError(t, err)
	}
}

// readAll fails, by a panic, if Decode lets through a batch with a value that cannot be read.
func readAll(data []byte) bool {
	batch, err := Decode([][]byte{data})
	if err != nil {
		return false
	}
	for _, c := range batch.Columns() {
		if _, ok := column.TypeOf(c.DataType()); ok {
			v := column.View(c)
			for i := range int(batch.NumRows()) {
				_, _ = v.IsNull(i), v.Bytes(i)
			}
		}
	}
	return true
}

func TestDecodeSurvivesDamageToAnyByte(t *testing.T) {
	good, refused := encoded(t), 0
	for i := range good {
		for _, b := range []byte{0, 1, 0x7f, 0x80, 0xff} {
			damaged := slices.Clone(good)
			if damaged[i] = b; !readAll(damaged) {
				refused++
			}
		}
	}
	require.Positive(t, refused)
}

func FuzzDecode(f *testing.F) {
	f.Add(encoded(f))
	f.Fuzz(func(_ *testing.T, data []byte) { readAll(data) })
}
