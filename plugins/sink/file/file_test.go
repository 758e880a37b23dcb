package file

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/plugins/format/formattest"
	"github.com/starload/starload/plugins/format/parquet"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// run is an instance of the sink.
type run struct {
	*sink
	t *testing.T
}

func start(t *testing.T, env sdk.Env, format string) run {
	opened, err := Plugin().Open(t.Context(), env, settings.Values{"path": "out/facts", "format": format})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sdk.Close(opened)) })
	return run{opened.(*sink), t}
}

func newEnv(t *testing.T) sdk.Env {
	return sdk.Env{Pipeline: "retail", Stream: "sales", Dir: t.TempDir()}
}

func numbers(values ...int64) sdk.SinkRows {
	return sdk.SinkRows{Rows: column.Record([]column.Field{{Name: "n", Type: column.Int.Type()}}, column.Ints(column.Int, values...))}
}

func (r run) flush(batches ...sdk.SinkRows) string {
	for _, rows := range batches {
		require.NoError(r.t, r.Write(r.t.Context(), rows))
	}
	receipt, err := r.Flush(r.t.Context())
	require.NoError(r.t, err)
	return receipt
}

func (r run) publish(receipt string) { require.NoError(r.t, r.Publish(r.t.Context(), receipt)) }

// files returns the contents of the files that match a pattern, in the order of their names.
func (r run) files(pattern string) (contents []string) {
	paths, err := filepath.Glob(filepath.Join(r.folder, pattern))
	require.NoError(r.t, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(r.t, err)
		contents = append(contents, string(data))
	}
	return contents
}

func TestRowsShowOnlyOncePublished(t *testing.T) {
	env := newEnv(t)
	first := start(t, env, "csv")
	require.NoError(t, first.Discard(t.Context()))
	require.Empty(t, first.flush(numbers()))
	require.Empty(t, first.files("*"))

	receipts := []string{first.flush(numbers(1), numbers(2)), first.flush(numbers(3))}
	first.flush(numbers(4)) // its commit fails
	require.NoError(t, first.Write(t.Context(), numbers(5)))
	require.NoError(t, first.Close())
	require.Len(t, first.files(".*"), 3)
	require.Empty(t, first.files("[^.]*"))

	second := start(t, env, "csv")
	for _, receipt := range []string{receipts[1], receipts[0], receipts[1], ""} {
		second.publish(receipt)
	}
	require.NoError(t, second.Discard(t.Context()))
	require.Equal(t, []string{"n\n1\n2\n", "n\n3\n"}, second.files("*"))
	require.Len(t, second.files("sales-20*Z-*.csv"), 2)

	require.NoError(t, os.RemoveAll(second.folder))
	second.publish(receipts[0])
	require.Empty(t, second.files("*"))
}

func TestAReceiptOutlivesTheSettings(t *testing.T) {
	env := newEnv(t)
	before := start(t, env, "csv")
	after, err := open(t.Context(), env, Settings{Path: "elsewhere", Format: "jsonl"})
	require.NoError(t, err)
	require.NoError(t, after.(sdk.Publisher).Publish(t.Context(), before.flush(numbers(1))))
	require.Equal(t, []string{"n\n1\n"}, before.files("*.csv"))
}

func TestDiscardLeavesOthersAlone(t *testing.T) {
	env := newEnv(t)
	otherStream, otherPipeline := env, env
	otherStream.Stream, otherPipeline.Pipeline = "../sales", "retail2"
	own := start(t, env, "csv")
	for _, r := range []run{own, start(t, env, "jsonl"), start(t, otherStream, "csv"), start(t, otherPipeline, "csv")} {
		r.flush(numbers(1))
	}
	require.NoError(t, os.WriteFile(filepath.Join(own.folder, ".notes.tmp"), nil, 0o600))
	require.NoError(t, own.Discard(t.Context()))
	require.Len(t, own.files(".*"), 4)
	require.Empty(t, own.files("*"+own.suffix))
}

func TestALostFileIsNotCommitted(t *testing.T) {
	r := start(t, newEnv(t), "csv")
	require.NoError(t, r.Write(t.Context(), numbers(1)))
	require.NoError(t, r.Discard(t.Context()))
	_, err := r.Flush(t.Context())
	require.ErrorContains(t, err, "was removed")
}

func TestDeletes(t *testing.T) {
	r := start(t, newEnv(t), "csv")
	deleting := numbers(2, 3)
	deleting.Key = []string{"n"}
	deleting.Deletes, _ = column.Cast(column.Texts("true", ""), column.Boolean.Type(), column.Dialect{})
	r.publish(r.flush(numbers(1), deleting, numbers(4)))
	require.Equal(t, []string{"n\n1\n", "n,_deleted\n2,true\n3,false\n4,false\n"}, r.files("*"))
}

func TestFormats(t *testing.T) {
	specs := []string{`a,"b"`, "f:double", "d:decimal(30,2)", "at:timestamp", "ok:boolean", "j:json"}
	fields := sdk.Request{Fields: formattest.Fields(specs...)}.Columns()
	arrays := []arrow.Array{column.Take(column.Texts("=1+1", "", " x\r\n\"é\"\x01"), []int32{0, 1, 2, -1})}
	for i, texts := range []string{"0.1|NaN|-Infinity|", "12345678901234567890.10|-0.5||", "2026-01-02 03:04:05.000006|||", "true|false||", `{"a":[1,2]}|"x"||`} {
		values, faults := column.Cast(column.Texts(strings.Split(texts, "|")...), fields[i+1].Type, column.Dialect{})
		require.Empty(t, faults)
		arrays = append(arrays, values)
	}
	written := func(format string) string {
		r := start(t, newEnv(t), format)
		r.publish(r.flush(sdk.SinkRows{Rows: column.Record(fields, arrays...)}))
		return r.files("*." + format)[0]
	}
	require.Equal(t, `"a,""b""",f,d,at,ok,j
=1+1,0.1,12345678901234567890.10,2026-01-02T03:04:05.000006Z,true,"{""a"":[1,2]}"
"",NaN,-0.50,,false,"""x"""
`+"\" x\r\n\"\"é\"\"\x01\",-Infinity,,,,\n,,,,,\n", written("csv"))

	require.Equal(t, `{"a,\"b\"":"=1+1","f":0.1,"d":12345678901234567890.10,"at":"2026-01-02T03:04:05.000006Z","ok":true,"j":{"a":[1,2]}}
{"a,\"b\"":"","f":"NaN","d":-0.50,"at":null,"ok":false,"j":"x"}
{"a,\"b\"":" x\r\n\"é\"\u0001","f":"-Infinity","d":null,"at":null,"ok":null,"j":null}
{"a,\"b\"":null,"f":null,"d":null,"at":null,"ok":null,"j":null}
`, written("jsonl"))

	lines, err := formattest.Read(t.Context(), parquet.Decode, []byte(written("parquet")), specs...)
	require.NoError(t, err)
	require.Equal(t, `1 =1+1|0.1|12345678901234567890.10|2026-01-02T03:04:05.000006Z|true|{"a":[1,2]}`, lines[0])
}
