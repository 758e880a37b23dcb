package databases_test

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/services"
)

func TestATableIsASnapshotAndAQueryHasACursor(t *testing.T) {
	each(t, all, func(t *testing.T, s *shop) {
		s.exec(`CREATE TABLE stores (store int, city text); INSERT INTO stores VALUES (1, 'Oslo'), (2, 'Bodø');
			CREATE TABLE sales (id int, store int); INSERT INTO sales VALUES (1, 1), (2, 2), (3, 0)`)
		s.pipeline(`
dimensions:
  store:
    source: {SHOP, table: stores}
    mode: snapshot
    max_delete: 50%
    key: store
    columns: {store: int, city: text}
facts:
  sales:
    source: {SHOP, query: "SELECT * FROM sales WHERE store > 0; -- but not tests", cursor: id}
    columns: {id: int}
    lookups: {store_key: {dimension: store, by: store}}`)
		s.Run("--as-of", "2026-01-01")
		s.exec("UPDATE stores SET city = 'Bergen' WHERE store = 1; DELETE FROM stores WHERE store = 2; INSERT INTO sales VALUES (4, 1)")
		s.Run("--as-of", "2026-02-01", "--set", "isolation=process")
		s.Run("--as-of", "2026-03-01")
		s.Expect("select city, is_current from dim_store where store_key > 0", "Oslo|false", "Bergen|true", "Bodø|false")
		s.Expect("select id, store from fact_sales join dim_store using (store_key)", "1|1", "2|2", "4|1")
		require.Contains(t, s.Do(1, "run", "--set", "dimensions.store.source.table=shops").Stderr, "shops")
	})
}

func TestAPollFindsTiesAndLateRows(t *testing.T) {
	each(t, all, func(t *testing.T, s *shop) {
		s.exec(fmt.Sprintf(`CREATE TABLE sales (id int, sold %s);
			INSERT INTO sales VALUES (1, '2020-01-01 10:00:00'), (2, '2020-01-01 10:10:00'), (3, NULL)`, s.instant))
		s.pipeline(`
timezone: America/Chicago
facts: {sales: {source: {SHOP, table: sales, cursor: sold, overlap: 5m, poll: 200ms, isolation: process}, columns: {id: int}}}`)
		const loaded = "select string_agg(id::text, '' order by id) from fact_sales"
		run := s.Start("run")
		await(s.Project, run, loaded, "123")
		// A tie, its twin, a row just inside the overlap, and one outside it.
		s.exec(`INSERT INTO sales VALUES (4, '2020-01-01 10:10:00'), (4, '2020-01-01 10:10:00'), (5, '2020-01-01 10:05:00'),
			(9, '2020-01-01 10:04:00')`)
		await(s.Project, run, loaded, "123445")
		run.Signal(os.Interrupt)
		require.Zero(t, run.Wait().Status, run.Log())

		s.exec("INSERT INTO sales VALUES (6, '2020-01-01 10:10:00'), (7, '2020-01-02 00:00:00'), (8, NULL)")
		s.Run("--once")
		s.Expect(loaded, "123445678")
	})
}

func TestARowThatCommitsLateIsNotLost(t *testing.T) {
	each(t, servers, func(t *testing.T, s *shop) {
		s.exec("CREATE TABLE sales (id serial)")
		s.pipeline("facts: {sales: {source: {SHOP, table: sales, cursor: id, overlap: 10}, columns: {id: int}}}")
		slow, err := s.db.Begin()
		require.NoError(t, err)
		defer func() { _ = slow.Rollback() }()
		const insert = "INSERT INTO sales VALUES (DEFAULT)"
		_, err = slow.Exec(insert)
		require.NoError(t, err)
		s.exec(insert)
		s.Run()
		s.Expect("select id from fact_sales", "2")
		require.NoError(t, slow.Commit())
		s.Run()
		s.Expect("select id from fact_sales", "1", "2")
	})
}

func TestChangedRowsFollowTheirCursor(t *testing.T) {
	each(t, all, func(_ *testing.T, s *shop) {
		wall := map[bool]string{true: "datetime", false: "timestamp"}[s.plugin == "mysql"]
		s.exec("CREATE TABLE orders (id int, status text, changed " + wall + "); INSERT INTO orders VALUES (1, 'open', '2020-01-01 12:00:00')")
		s.pipeline(`
timezone: Asia/Tokyo
dimensions:
  state: {source: {SHOP, table: orders, cursor: changed}, key: id, changed_at: changed, columns: {id: int, status: text}}
facts:
  orders: {source: {SHOP, table: orders, cursor: changed}, key: id, columns: {id: int, status: text}}`)
		s.Run()
		s.exec("UPDATE orders SET status = 'paid', changed = '2020-01-01 12:00:01'")
		s.Run()
		s.Expect("select status from fact_orders", "paid")
		s.Expect("select status, valid_from from dim_state where version = 2 and state_key > 0", "paid|2020-01-01T03:00:01Z")
	})
}

func TestKillsLoseAndRepeatNothing(t *testing.T) {
	each(t, all, func(t *testing.T, s *shop) {
		const rounds, rows = 4, 10_000
		s.exec(`CREATE TABLE sales (id int, tick int); CREATE TABLE digits (d int);
			INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)`)
		s.pipeline("facts: {sales: {source: {SHOP, table: sales, cursor: tick, poll: 1h}, columns: {id: int}}}")
		began := time.Now()
		s.Run("--once")
		idle := time.Since(began)
		for round := range rounds {
			// Each round's first rows share a cursor value with the last of the round before.
			s.exec(fmt.Sprintf(`INSERT INTO sales SELECT %d + a.d * 1000 + b.d * 100 + c.d * 10 + e.d, %d + a.d
				FROM digits a, digits b, digits c, digits e`, round*rows, round*9))
			run := s.Start("run")
			time.Sleep(idle * time.Duration(round+2) / 3) // any moment will do; these fall around the commit
			require.Equal(t, -1, run.Kill().Status, run.Log())
		}
		s.Run("--once")
		s.Expect("select count(*), count(distinct id) from fact_sales", fmt.Sprint(rounds*rows, "|", rounds*rows))
	})
}

func TestAQueryCannotWrite(t *testing.T) {
	t.Parallel()
	s := newShop(t, "postgres")
	s.exec("CREATE SEQUENCE counter")
	s.pipeline(`facts: {t: {source: {SHOP, query: "SELECT nextval('counter') AS n"}, columns: {n: int}}}`)
	require.Contains(t, s.Do(1, "run").Stderr, "read-only transaction")
}

func TestAChildTakesItsPasswordFromTheEnvironmentToo(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	address := edit(t, services.Postgres(t), func(u *url.URL) {
		password, _ := u.User.Password()
		p.Env, u.User = []string{"PGPASSWORD=" + password}, url.User(u.User.Username())
	})
	p.Pipeline(fmt.Sprintf("facts: {t: {source: {plugin: postgres, url: %q, query: SELECT 1 AS n, isolation: process}, columns: {n: int}}}", address))
	p.Run()
	p.Expect("select n from fact_t", "1")
}

func TestAPasswordIsNeverShown(t *testing.T) {
	each(t, servers, func(t *testing.T, s *shop) {
		address := map[string]func(testing.TB) string{"postgres": services.Postgres, "mysql": services.MySQL}[s.plugin](t)
		wrong := edit(t, address, func(u *url.URL) { u.User = url.UserPassword(u.User.Username(), "sesame-street") })
		s.pipeline(`facts: {t: {source: {plugin: ` + s.plugin + `, url: "${SOURCE_URL}", table: t}, columns: {n: int}}}`)
		for address, want := range map[string]string{
			wrong: "check the user and password",
			strings.Replace(wrong, "sesame-", "sesame/", 1): "percent-encode",
			strings.Replace(wrong, "sesame-", "sesame%", 1): "percent-encode",
		} {
			for _, isolation := range []string{"none", "process"} {
				s.Env = []string{"SOURCE_URL=" + address}
				log := s.Do(1, "run", "--verbose", "--set", "facts.t.source.isolation="+isolation).Stderr
				require.Contains(t, log, want)
				require.NotRegexp(t, "sesame|street", log)
			}
		}
	})
}
