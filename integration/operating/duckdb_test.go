package operating

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
)

func TestCommandsJoinAStream(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	path := strings.Repeat("too long for a socket ", 6) + "/test.duckdb"
	p.Warehouse = "{plugin: duckdb, isolation: process, path: " + path + "}"
	openShop(p)
	follow(p).Kill()
	socket := filepath.Join(p.Dir, path+".live", "socket")
	require.FileExists(t, socket)
	require.EqualValues(t, 2, statusOf(p).Facts[0].Rows, "a stale socket is in nobody's way")

	p.Write("sales/2.csv", "n,id,at,quantity\n4,c1,2026-02-01,1\n")
	run := follow(p)
	for name, mode := range map[string]os.FileMode{socket: 0o600, filepath.Dir(socket): 0o700} {
		info, err := os.Stat(name)
		require.NoError(t, err)
		require.Equal(t, mode, info.Mode().Perm())
	}
	require.Contains(t, p.Do(1, "run").Stderr, "in use by another process")
	require.Contains(t, p.Do(1, "query", "select nonsense").Stderr, "nonsense")
	mend(p, "bad.csv", "2.5", "3")
	p.Do(0, "rejects", "--replay", "--from", "bad.csv")
	p.Do(0, "undo", "sales/2.csv")
	p.Do(0, "erase", "customer", "c1")
	p.Write("sales/3.csv", "n,id,at,quantity\n5,c1,2026-02-01,1\n")
	p.Eventually("the stream goes on", func() bool { return statusOf(p).Facts[0].Rows == 4 })
	p.Expect("select n, name from fact_sales join dim_customer using (customer_key)", "1|Erased", "2|Unknown", "3|Bo", "5|Erased")
	p.Do(0, "check")
	stop(t, run)
	require.NoDirExists(t, filepath.Dir(socket))
}

func TestCopyForOtherTools(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	p.Warehouse = "{plugin: duckdb, path: test.duckdb, copy: bi/star.duckdb, copy_every: 100ms}"
	openShop(p)
	p.Append("sales/1.csv", "4,c1,2026-02-01,onlyinthebadrow\n")
	p.Do(3, "run")
	require.NotContains(t, p.Read("bi/star.duckdb"), "onlyinthebadrow")
	reader := harness.DuckDB(t)
	reader.Pipeline("facts: {none: {source: {plugin: file, path: none.csv}, columns: {n: int}}}")
	ask := func(sql string) []string {
		return reader.Query("attach '" + filepath.Join(p.Dir, "bi/star.duckdb") + "' (read_only); use star; " + sql)
	}
	require.Equal(t, []string{"dim_customer", "fact_sales"}, ask("select table_name from duckdb_tables()"))
	require.Equal(t, []string{"1|Leeds|York"}, ask(`select customer_release, r.city, c.city from dim_customer_release r
		join dim_customer_as_of('2026-02-01') using (customer_key) join dim_customer_current c on c.id = r.id where r.id = 'c1'`))

	first, err := os.Stat(filepath.Join(p.Dir, "bi/star.duckdb"))
	require.NoError(t, err)
	p.Query("select 1")
	second, err := os.Stat(filepath.Join(p.Dir, "bi/star.duckdb"))
	require.NoError(t, err)
	require.True(t, os.SameFile(first, second), "nothing has changed, so nothing is copied")

	p.Write("sales/2.csv", "n,id,at,quantity\n5,c8,2026-02-01,1\n")
	run := follow(p)
	p.Eventually("the copy has the new sale and its placeholder", func() bool {
		return ask("select count(*) from fact_sales join dim_customer using (customer_key)")[0] == "3"
	})
	stop(t, run)
	require.Contains(t, p.Do(1, "run", "--set", "warehouse.copy=test.duckdb").Stderr, "the warehouse's own file")
}
