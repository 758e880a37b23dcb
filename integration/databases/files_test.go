package databases_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
)

func TestTheOrdersExampleJoinsHeadersToLines(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	for _, name := range []string{"pipeline.yaml", "data/orders.csv", "data/lines.csv", "data/customers.csv"} {
		content, err := os.ReadFile(filepath.Join(harness.Root(), "pipelines", "orders", name))
		require.NoError(t, err)
		p.Write(name, string(content))
	}
	p.Run()
	const byCustomer = "select name, count(*), sum(amount), sum(freight) from fact_order_lines join dim_customer using (customer_key) group by name"
	p.Expect(byCustomer, "Corner Cafe|3|85.00|11.00", "Harbour Canteen|3|60.00|10.00")

	p.Append("data/orders.csv", "7004,0042,2026-03-05,2.00\n")
	p.Append("data/lines.csv", "7004,1,TEA-1,1,4.00\n7002,4,TEA-1,10,4.00\n")
	p.Run()
	p.Expect(byCustomer, "Corner Cafe|4|89.00|13.00", "Harbour Canteen|4|100.00|10.00")
}

func TestDuckDBFindsFilesFromThePipelinesFolder(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	p.Write("a.csv", "n\n100\n") // in the working directory
	p.Write("it's/a.csv", "n\n1\n")
	p.Write("it's/b.json", `{"n": 2}`)
	p.Write("it's/pipeline.yaml", `
facts:
  t:
    source:
      plugin: duckdb
      query: SELECT 'é' AS e, n FROM (FROM 'a.csv' UNION ALL FROM read_csv(['a.csv']) UNION ALL FROM read_csv('a.*') UNION ALL FROM read_json('b' || '.json'))
    columns: {n: int}`)
	run := exec.Command("sh", "-ec", `"$0" run "it's/pipeline.yaml" >&2; "$0" query "it's/pipeline.yaml" --csv 'select n from fact_t'`, harness.Binary(t))
	run.Dir, run.Stderr = p.Dir, t.Output()
	out, err := run.Output()
	require.NoError(t, err)
	require.Equal(t, []string{"1", "1", "1", "2"}, harness.Rows(string(out)))
}

func TestDuckDBReadsTheWarehouseItself(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	p.Pipeline("facts: {t: {source: {plugin: duckdb, path: test.duckdb, table: staged, cursor: n}, columns: {n: int}}}")
	p.Do(0, "query", "CREATE TABLE staged AS FROM range(3) AS r(n)")
	p.Run()
	p.Expect("select n from fact_t", "0", "1", "2")
}

func TestFollowedFilesLoadByWholeLines(t *testing.T) {
	t.Parallel()
	p := harness.Postgres(t)
	p.Pipeline(`facts: {t: {source: {plugin: file, path: "in/*.csv", follow: true, poll_every: 50ms}, columns: {n: int}}}`)
	const loaded = "select string_agg(n::text, ' ' order by n) from fact_t"
	run := p.Start("run")
	p.Write("in/a.csv", "n\n1\n2")
	await(p, run, loaded, "1")
	p.Append("in/a.csv", "0\n3")
	p.Write("in/b.csv", "n\n4\n")
	await(p, run, loaded, "1 4 20")
	run.Kill()
	p.Append("in/a.csv", "0\n")
	p.Run("--once")
	p.Expect(loaded, "1 4 20 30")
}
