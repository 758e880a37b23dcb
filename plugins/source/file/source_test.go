package file

import (
	"bytes"
	"compress/gzip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/starload/starload/plugins/format/formattest"
	"github.com/starload/starload/plugins/format/parquet"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

func gzipped(t *testing.T, text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.String()
}

func utf16(t *testing.T, text string) string {
	out, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	return out
}

func TestPaths(t *testing.T) {
	f := newFolder(t, sdk.Merge, settings.Values{})
	for _, name := range []string{"in [1]/b.csv", "in [1]/a/c.csv", "in [1]/.d.csv", "in [1]/~$b.csv", "in [1]/.old/e.csv", ".f[1].csv"} {
		f.write(name, "n\n")
	}
	f.values["path"] = []any{"./in [1]/**/*", f.path(".f[1].csv"), "in [1]/b.csv"}
	f.gives(".f[1].csv:", "in [1]/a/c.csv:", "in [1]/b.csv:")

	require.NoError(t, os.RemoveAll(f.path("in [1]/a")))
	require.NoError(t, os.Remove(f.path(".f[1].csv")))
	f.gives()
	require.NoError(t, os.RemoveAll(f.path("in [1]")))
	f.gives()

	f.values["path"] = "out/*"
	f.refuses("path out/* matches no file")
	f.write("out/notes.doc", "")
	f.refuses("out/notes.doc: its extension names no format")
	f.values["path"] = "out"
	f.refuses("write out/*")
}

func TestWrongSettings(t *testing.T) {
	for name, value := range map[string]string{"path": "[*", "delimiter": "ab", "encoding": "ansi", "decimal": "comma", "format": "doc"} {
		values := settings.Values{"path": "a.csv"}
		values[name] = value
		_, problems := Plugin().Inspect(values)
		require.Len(t, problems, 1, name)
		assert.Equal(t, name, problems[0].Path[0])
	}
}

func TestFormatsAndEncodings(t *testing.T) {
	var table bytes.Buffer
	fields := []column.Field{{Name: "n"}}
	w := parquet.NewWriter(&table, fields)
	require.NoError(t, w.Write(column.Record(fields, column.Texts("ü"))))
	require.NoError(t, w.Close())
	for name, text := range map[string]string{
		"a.CSV": "\ufeffn\nü", "a.tsv": utf16(t, "n\tm\r\nü\t1\r\n"), "a.csv.gz": gzipped(t, "\ufeffn\n") + gzipped(t, "ü\n"),
		"a.jsonl.zst": string(zstd.EncodeTo(nil, []byte(`{"n":"ü"}`))), "a.json": "\ufeff[{\"n\":\"ü\"}]",
		"a.parquet": table.String(), "a.parquet.gz": gzipped(t, table.String()),
	} {
		f := newFolder(t, sdk.Append, settings.Values{"path": "*"})
		f.write(name, text)
		require.NoError(t, f.read(t.Context()), name)
		assert.Regexp(t, `^\[[12] ü\]$`, strings.TrimPrefix(f.loads[0], name+": "))
		f.write(name, text)
		f.gives()
	}

	f := newFolder(t, sdk.Append, settings.Values{"path": "*", "format": "csv", "encoding": "utf-8"})
	f.write("a.dat", "n\n\xfc\n")
	f.refuses("set encoding")
	f.values["encoding"] = "latin1"
	f.gives("a.dat: [2 ü]")
	packed := gzipped(t, "n\n1\n")
	f.write("b.gz", packed[:len(packed)-4])
	f.refuses("b.gz: unexpected EOF")
}

func TestFieldsFromTheName(t *testing.T) {
	f := newFolder(t, sdk.Append, settings.Values{"path": "**"})
	f.req.Fields = formattest.Fields("_file", "_file_date:timestamp", "n:boolean")
	f.req.Timezone = time.FixedZone("", 3600)
	f.write("2025-01-01/a_2026-01-13.csv", "file,n\nx,y\nx,?\n")
	require.NoError(t, f.read(t.Context()))
	const fromName = "2025-01-01/a_2026-01-13.csv|2026-01-12T23:00:00Z|"
	assert.Contains(t, f.loads[0], "[2 "+fromName+"true] [3 "+fromName+"~ !2 ")
	f.write("b.csv", "n\ny\n")
	f.refuses("b.csv: its path holds no date")
}

func TestGrownFilesResume(t *testing.T) {
	for name, encode := range map[string]func(*testing.T, string) string{
		"a.csv": func(_ *testing.T, text string) string { return text }, "a.csv.gz": gzipped, "a.txt": utf16,
	} {
		f := newFolder(t, sdk.Append, settings.Values{"path": name})
		text := ""
		for _, step := range [][2]string{
			{"", ":"}, {"Title\nm;n", ":"}, {"\n;\"1\n\"\n", ": [3 1\n]"}, {";2", "+: [5 2]"}, {"\r\n;3\r", "+: [6 3]"}, {"\n;4", "+: [7 4]"},
		} {
			text += step[0]
			f.write(name, encode(t, text))
			f.gives(name + step[1])
			f.gives()
		}
		f.write(name, encode(t, text+"0\n"))
		f.refuses("on_rewrite")
	}
}

func TestRewrittenFiles(t *testing.T) {
	f := newFolder(t, sdk.Append, settings.Values{"path": "*"})
	f.write("a.csv", "n\n1\n")
	f.gives("a.csv: [2 1]")
	f.write("a.csv", "n\n2\n")
	f.refuses("on_rewrite")
	f.values["on_rewrite"] = "append"
	f.gives("a.csv: [2 2]")

	delete(f.values, "on_rewrite")
	f.req.Mode = sdk.Merge
	f.write("a.csv", "n\n3\n")
	f.write("b.csv", "n\n3\n")
	f.gives("a.csv: [2 3]", "b.csv: [2 3]")
}

func TestStampsSkipOnlyWhatIsUnchanged(t *testing.T) {
	f := newFolder(t, sdk.Merge, settings.Values{"path": "*"})
	f.write("a.csv", "n\n1\n")
	f.gives("a.csv: [2 1]")
	before, err := os.Stat(f.path("a.csv"))
	require.NoError(t, err)
	for !strings.HasSuffix(f.req.Positions["a.csv"], string(stampOf(before))) {
		time.Sleep(20 * time.Millisecond)
		f.gives()
	}
	f.write("a.csv", "n\n2\n")
	require.NoError(t, os.Chtimes(f.path("a.csv"), time.Time{}, before.ModTime()))
	f.gives("a.csv: [2 2]")

	f.req.Positions["a.csv"] = "file/2 more"
	f.refuses("later Starload")
}

func TestRepeatedFiles(t *testing.T) {
	f := newFolder(t, sdk.Append, settings.Values{"path": "*"})
	f.write("a.csv", "n\n1\n")
	f.write("b.csv", "n\n1\n2\n")
	f.write("c.csv", "n\n")
	f.write("d.csv", "n\n")
	f.gives("a.csv: [2 1]", "b.csv: [2 1] [3 2]", "c.csv:", "d.csv:")

	f.write("e.csv.gz", gzipped(t, "n\n1\n"))
	f.refuses("e.csv.gz: it repeats a.csv")
	f.values["on_repeat"] = "skip"
	f.gives()
	delete(f.values, "on_repeat")
	f.gives()

	f.add("b.csv", "3\n")
	f.move("b.csv", "f.csv")
	f.refuses("f.csv: it repeats b.csv")
	f.values["on_repeat"] = "skip"
	f.gives("f.csv+: [4 3]")

	f.write("g.csv", "n\n1\n")
	f.values["on_repeat"] = "load"
	f.gives("g.csv: [2 1]")
}

func TestFileWrittenWhileItIsRead(t *testing.T) {
	f := newFolder(t, sdk.Append, settings.Values{"path": "*"})
	f.write("a.csv", "n\n1\n")
	for _, text := range []string{"n\n22\n3", "n\n22\n33\n"} {
		f.onSend = func() { f.write("a.csv", text) }
		assert.True(t, sdk.IsRetry(f.read(t.Context())))
		assert.Empty(t, f.loads)
	}
	f.onSend = func() { f.add("a.csv", "4\n") }
	f.gives("a.csv: [2 22] [3 33]")
	f.gives("a.csv+: [4 4]")
}

func TestSnapshots(t *testing.T) {
	f := newFolder(t, sdk.Snapshot, settings.Values{"path": "other/*"})
	f.write("other/a.csv", "n\n0\n")
	f.gives("other/a.csv: [2 0]")

	f.values["path"] = "*.csv"
	f.write("a.csv", "n\n1\n")
	f.write("b.csv", "n\n2\n")
	f.gives("*.csv: [2 1] [2 2]")
	f.write("b.csv", "n\n2\n")
	f.gives()
	f.add("b.csv", "3\n")
	f.gives("*.csv: [2 1] [2 2] [3 3]")
	f.move("b.csv", "b.old")
	f.gives("a.csv: [2 1]")
	f.gives()
	f.move("a.csv", "a.old")
	f.gives("*.csv:")
	assert.Len(t, f.req.Positions, 1)
}

func TestDatedSnapshots(t *testing.T) {
	f := newFolder(t, sdk.DatedSnapshots, settings.Values{"path": "*.csv"})
	f.req.Timezone = time.FixedZone("", -3600)
	f.req.NotBefore = time.Date(2026, 1, 1, 0, 0, 0, 0, f.req.Timezone)
	for _, name := range []string{"a_2026-01-02", "b_2026-01-02", "c_2026-01-01", "d_2025-12-31"} {
		f.write(name+".csv", "n\n"+name[:1])
	}
	f.gives("c_2026-01-01.csv at 2026-01-01 01:00:00: [2 c]", "*.csv of 2026-01-02 at 2026-01-02 01:00:00: [2 a] [2 b]")
	f.move("c_2026-01-01.csv", "archived")
	f.gives()
	f.write("b_2026-01-02.csv", "n\nB")
	f.gives("*.csv of 2026-01-02 at 2026-01-02 01:00:00: [2 a] [2 B]")
	f.write("e_2026-02-30.csv", "n\n")
	f.refuses("holds no date")
}
