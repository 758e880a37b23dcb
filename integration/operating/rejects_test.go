package operating

import (
	"encoding/csv"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
	"github.com/xuri/excelize/v2"

	"github.com/starload/starload/integration/harness"
)

// mend exports the bad rows, and edits the file as a user would.
func mend(p *harness.Project, name string, replacements ...string) {
	p.T.Helper()
	p.Do(0, "rejects", "--export", name)
	p.Write(name, strings.NewReplacer(replacements...).Replace(p.Read(name)))
}

func TestReplayLoadsEachRowOnce(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, p *harness.Project) {
		openShop(p)
		p.Write("sales/2.csv", "quantity;at;id;n\n1;2026-02-01;c1;4\nNA;2026-04-01;c1;5\n7;2026-02-01;c2\n")
		p.Do(3, "run", "--set", "isolation=process")
		require.Regexp(t, `sales/1.csv:4 +quantity: "2.5".* 3,c2,2026-02-03,2.5\n`, p.Do(0, "rejects").Stdout)
		before := rejectsOf(p)
		require.NoError(t, os.Remove(filepath.Join(p.Dir, "sales/2.csv")))

		// One row is mended by the pipeline, and the others stay.
		p.Pipeline(strings.Replace(shop, `"sales/*.csv"`, `"sales/*.csv", null_values: NA`, 1))
		replays := []*harness.Process{p.Start("rejects", "--replay")}
		if p.URL != "" { // a rival; DuckDB might rightly refuse it
			replays = append(replays, p.Start("rejects", "--replay"))
		}
		for _, replay := range replays {
			result := replay.Wait()
			require.Equal(t, 3, result.Status, result.Stderr)
		}
		require.Len(t, rejectsOf(p), 2)

		mend(p, "bad.csv", "02-03,2.5", "02-03,lots", "7;2026-02-01;c2", "7;2026-02-01;c2;6")
		p.Do(3, "rejects", "--replay", "--from", "bad.csv")
		left := rejectsOf(p)
		require.Len(t, left, 1)
		require.Equal(t, []string{before[0].ID, "sales/1.csv:4", "3,c2,2026-02-03,lots"}, []string{left[0].ID, left[0].Position, left[0].Record})
		require.Contains(t, left[0].Reason, `"lots"`)

		p.Write("bad.csv", strings.Replace(p.Read("bad.csv"), "lots", "3", 1))
		for range 2 {
			p.Do(0, "rejects", "--replay", "--from", "bad.csv")
		}
		const sales = "select n, quantity, city from fact_sales join dim_customer using (customer_key)"
		p.Expect(sales, "1|1|Leeds", "2|2|Unknown", "3|3|Hull", "4|1|Leeds", "5|∅|York", "6|7|Hull")
		p.Do(0, "check")

		p.Do(0, "undo", "sales/2.csv")
		p.Do(0, "undo", "1")
		p.Expect(sales)
		p.Do(0, "check")
	})
}

func TestReplayOfEveryForm(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	book := excelize.NewFile()
	for cell, row := range map[string][]any{"A1": {"n", "size", "note"}, "A2": {1, 1}, "A3": {2, 5e9}} {
		require.NoError(t, book.SetSheetRow("Sheet1", cell, &row))
	}
	require.NoError(t, book.SaveAs(filepath.Join(p.Dir, "a.xlsx")))
	p.Write("b.jsonl", `{"n": 3, "size": 1}`+"\n"+`{"n": 4, "size": 5000000000}`+"\n"+`{"n": 5, "size": }`+"\n")
	var container strings.Builder
	w, err := ocf.NewWriter(&container, avro.MustParse(`{"type": "record", "name": "R", "fields": [{"name": "n", "type": "int"}, {"name": "size", "type": "bytes"}]}`))
	require.NoError(t, err)
	require.NoError(t, errors.Join(w.Encode(map[string]any{"n": 10, "size": []byte("1")}), w.Encode(map[string]any{"n": 11, "size": []byte("5000000000")}), w.Close()))
	p.Write("d.avro", container.String())
	p.Write("events.jsonl", `{"op":"c","after":{"id":"x","size":1},"source":{"ts_ms":86400000}}
{"op":"u","after":{"id":"x","size":5000000000},"source":{"ts_ms":172800000}}
{"op":"d","before":{"id":"x"},"source":{"ts_ms":259200000}}
`)
	pipeline := func(size string) {
		p.Pipeline(`
dimensions:
  box:
    source: {plugin: file, path: events.jsonl, format: debezium}
    key: id
    columns: {id: text, size: ` + size + `}
facts:
  things:
    source:
      - {plugin: file, path: [a.xlsx, b.jsonl, c.parquet, d.avro], decimal: ","}
      - {plugin: duckdb, path: other.duckdb, table: t, constants: {_file: other}}
    columns: {n: int, size: ` + size + `, file: {type: text, from: _file}}`)
	}
	pipeline("int")
	p.Do(0, "query", "--set", "warehouse.path=other.duckdb",
		"copy (from (values (6, 1), (7, 5000000000.125)) v(n, size)) to 'c.parquet'; create table t as from (values (8, 1), (9, 5000000000)) v(n, size)")
	p.Do(3, "run")
	pipeline("'decimal(10,0)'")
	mend(p, "bad.csv", `""size"": }`, `""size"": 2}`)
	p.Do(0, "rejects", "--replay", "--from", "bad.csv")
	p.Expect("select n, size, file from fact_things where size > 1",
		"2|5000000000|a.xlsx", "4|5000000000|b.jsonl", "5|2|b.jsonl", "7|5000000000|c.parquet", "9|5000000000|other",
		"11|5000000000|d.avro")
	p.Expect("select size, valid_from, valid_to from dim_box where box_key > 0", "1|1970-01-02|1970-01-03", "5000000000|1970-01-03|1970-01-04")
}

func TestReplayedChangeKeepsItsTime(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	p.Pipeline(`
dimensions:
  box: {source: {plugin: file, path: "box*.csv"}, key: id, columns: {id: text, size: int}}
  bag: {source: {plugin: file, path: box1.csv}, mode: snapshot, key: id, columns: {id: text, size: int}}`)
	p.Write("box1.csv", "id,size\na,1\nz,big\n")
	p.Do(3, "run")
	p.Write("box2.csv", "id,size\na,big\nb,big\nc,1\n")
	p.Do(3, "run")
	p.Write("box3.csv", "id,size\na,3\nb,3\n")
	p.Run()
	mend(p, "bad.csv", ",big", ",2")
	log := p.Do(3, "rejects", "--replay", "--from", "bad.csv").Stderr
	require.Contains(t, log, "a snapshot counts only as a whole")
	require.Contains(t, log, "box2.csv:3: its member has been loaded since")
	p.Expect("select id, version, size from dim_box where box_key > 0", "a|1|1", "a|2|2", "a|3|3", "b|1|3", "c|1|1", "z|1|2")
}

func TestExportKeepsTextAsText(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	pipeline := "facts: {notes: {source: {plugin: file, path: notes.csv}, columns: {note: text, n: int}}}"
	p.Pipeline(pipeline)
	notes := []string{"=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "'quoted", "007", "\"two\r\nlines\""}
	p.Write("notes.csv", "note,n\nfine,1\n"+strings.Join(notes, ",none\n")+",none\n")
	p.Do(3, "run")
	p.Do(0, "rejects", "--export", "bad.csv")
	require.Contains(t, p.Do(1, "rejects", "--export", "bad.csv").Stderr, "exists already")
	rows, err := csv.NewReader(strings.NewReader(p.Read("bad.csv"))).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, len(notes)+1)
	for _, row := range rows[1:] {
		for _, cell := range row {
			require.Regexp(t, `^['\pL]`, cell)
		}
	}
	p.Write("bad.csv", strings.ReplaceAll(p.Read("bad.csv"), ",none", ",2"))
	p.Do(0, "rejects", "--replay", "--from", "bad.csv")
	p.Expect(`select replace(note, chr(13) || chr(10), '<crlf>') from fact_notes where n = 2`, append(notes[:7], "two<crlf>lines")...)
}

func TestErasedRowsAreNotReplayed(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	openShop(p)
	p.Do(3, "run")
	mend(p, "bad.csv", "2.5", "3")
	p.Do(0, "erase", "customer", "c2")
	p.Expect("select record || context from _starload_rejects", "∅")
	require.Contains(t, p.Do(3, "rejects", "--replay", "--from", "bad.csv").Stderr, "they were erased")
	p.Expect("select count(*) from fact_sales", "2")
}

func TestReplayUndoesNoCorrection(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, p *harness.Project) {
		p.Pipeline(`facts: {orders: {source: {plugin: file, path: "o*.csv"}, key: n, columns: {n: int, size: int}}}`)
		p.Write("o1.csv", "n,size\n1,1\n2,1\n")
		p.Write("o2.csv", "n,size\n1,big\n2,big\n3,big\n4,1\n")
		p.Write("o3.csv", "n,size\n2,3\n")
		p.Do(3, "run")
		mend(p, "bad.csv", ",big", ",2")
		require.Contains(t, p.Do(3, "rejects", "--replay", "--from", "bad.csv").Stderr, "o2.csv:3: the later load 3 has written its key")
		p.Expect("select n, size from fact_orders", "1|2", "2|3", "3|2", "4|1")
		p.Do(0, "check")
	})
}

func TestReplayThroughKills(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	pipeline := "facts: {sizes: {source: {plugin: file, path: n.csv}, max_rejects: 100%, columns: {n: smallint}}}"
	p.Pipeline(pipeline)
	rows := "n\n1\n" + strings.Repeat("40000\n", 20_000)
	p.Write("n.csv", rows)
	p.Do(3, "run")
	p.Pipeline(strings.Replace(pipeline, "smallint", "int", 1))
	for _, pause := range []time.Duration{150, 300, 450} { // wherever these fall, the result is the same
		replay := p.Start("rejects", "--replay")
		time.Sleep(pause * time.Millisecond)
		replay.Kill()
	}
	p.Do(0, "rejects", "--replay")
	p.Expect("select count(*), (select count(*) from _starload_rejects) from fact_sizes", "20001|0")
	p.Do(0, "check")
}

func TestReplayOfKafkaEvents(t *testing.T) {
	t.Parallel()
	p, topic := harness.Postgres(t), harness.NewTopic(t, 1)
	pipeline := "dimensions: {box: {source: " + topic.Block("format: debezium") + ", key: id, columns: {id: text, size: int}}}"
	p.Pipeline(pipeline)
	topic.Produce(`{"op":"c","after":{"id":"x","size":1},"source":{"ts_ms":86400000}}`,
		"{\n"+`"op":"u","after":{"id":"x","size":5000000000},"source":{"ts_ms":172800000}}`)
	p.Do(3, "run", "--once")
	p.Pipeline(strings.Replace(pipeline, "size: int", "size: bigint", 1))
	p.Do(0, "rejects", "--replay")
	p.Expect("select size, valid_from from dim_box where box_key > 0", "1|1970-01-02", "5000000000|1970-01-03")
}
