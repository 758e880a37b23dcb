package operating

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/status"
	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/plugins/warehouse/postgres"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

func TestStatus(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, p *harness.Project) {
		openShop(p)
		p.Pipeline(shop + "aggregates: {by_name: {fact: sales, group_by: {name: customer_key.name}, measures: {n: count}}}")
		require.Contains(t, p.Do(0, "status").Stdout, "Not loaded yet: customer, sales.")
		require.NoFileExists(t, filepath.Join(p.Dir, "test.duckdb"))

		for i := 2; i <= 7; i++ {
			p.Write(fmt.Sprintf("sales/%d.csv", i), fmt.Sprintf("n,id,at,quantity\n1%d,c2,2026-02-01,1\n", i))
		}
		p.Do(3, "run")
		p.Do(0, "undo", "sales/7.csv")
		const waiting = "n,id,at,quantity\n20,c2,2026-02-01,1\n"
		p.Write("sales/8.csv", waiting)
		p.Append("customers.csv", "c3,Cy,Ely,2026-01-01\n")

		s := statusOf(p, "--set", "isolation=process")
		customer, sales := s.Dimensions[0], s.Facts[0]
		require.Equal(t, &status.Census{Rows: 4, Members: 2, Placeholders: 1}, customer.Census)
		require.EqualValues(t, []int64{1, 32767 - 4, 21}, []int64{customer.Release, *customer.KeysLeft, customer.Sources[0].Behind})
		require.EqualValues(t, []int64{7, 7, 1, int64(len(waiting))}, []int64{sales.Rows, sales.LoadCount, sales.Rejects, sales.Sources[0].Behind})
		require.Len(t, sales.Loads, 5)
		require.True(t, sales.Loads[4].Undone && sales.Loads[4].Input == "sales/7.csv", sales.Loads)
		require.Equal(t, []status.Reflection{{Dimension: "customer", Release: 1, Latest: 1}}, s.Aggregates[0].Reflects)
		require.Regexp(t, `(?s)sales/8.csv +not read +36 bytes.* 1 +sales +sales/1.csv +[-0-9 :]+ 3 +2 +0 +1 +0\n`, p.Do(0, "status", "--all").Stdout)
	})
}

// hold takes locks on a project's PostgreSQL, as another run would.
func hold(p *harness.Project, locks ...sdk.Lock) sdk.Tx {
	opened, err := postgres.Plugin().Open(p.T.Context(), sdk.Env{}, settings.Values{"url": p.URL, "schema": p.Schema})
	require.NoError(p.T, err)
	held, err := opened.(sdk.Warehouse).Begin(p.T.Context(), locks...)
	require.NoError(p.T, err)
	p.T.Cleanup(func() {
		held.Rollback()
		require.NoError(p.T, sdk.Close(opened))
	})
	return held
}

func TestStatusDoesNotWaitForLocks(t *testing.T) {
	t.Parallel()
	p := harness.Postgres(t)
	openShop(p)
	p.Do(3, "run")
	held := hold(p, ledger.SchemaLock, ledger.TableLock("fact_sales"), ledger.TableLock("dim_customer"), ledger.LoadIDsLock)
	require.EqualValues(t, 2, statusOf(p).Facts[0].Rows)
	held.Rollback()

	// A late change is committed, and its re-keying waits for the fact's lock.
	held = hold(p, ledger.TableLock("fact_sales"))
	p.Append("customers.csv", "c1,Ada,Bath,2026-01-15\n")
	run := p.Start("run")
	p.Eventually("a re-key is pending", func() bool { return statusOf(p).Facts[0].PendingRekeys == 1 })
	held.Rollback()
	require.Zero(t, run.Wait().Status)

	// A table that is being altered is not counted.
	conn, err := pgx.Connect(t.Context(), p.URL)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), "begin; lock table "+p.Schema+".dim_customer")
	require.NoError(t, err)
	s := statusOf(p)
	require.Nil(t, s.Dimensions[0].Census)
	require.Zero(t, s.Facts[0].PendingRekeys)
}

func TestKafkaLagAndReplay(t *testing.T) {
	t.Parallel()
	p, topic := harness.DuckDB(t), harness.NewTopic(t, 2)
	pipeline := func(size string) {
		p.Pipeline(`
dimensions:
  box:
    source: ` + topic.Block() + `
    key: id
    columns: {id: {type: text, from: _key}, size: ` + size + "}")
	}
	message := func(day int, value string) *kgo.Record {
		return &kgo.Record{Key: []byte("b1"), Value: []byte(value), Timestamp: time.Date(2026, 1, day, 0, 0, 0, 0, time.UTC)}
	}
	pipeline("int")
	topic.Send(message(1, `{"size": 1}`), message(2, `{"size": 5000000000}`), message(3, `{"size": 3}`))
	require.EqualValues(t, 3, statusOf(p).Dimensions[0].Sources[0].Behind)
	p.Do(3, "run", "--once")
	topic.Send(message(4, `{"size": 4}`))
	source := statusOf(p).Dimensions[0].Sources[0]
	require.Equal(t, []any{"offsets", int64(1), 2}, []any{source.Unit, source.Behind, len(source.Inputs)})

	// The row keeps its message's key and time, and so takes its place in history.
	pipeline("bigint")
	p.Do(0, "rejects", "--replay")
	p.Expect("select id, size, valid_from from dim_box where box_key > 0", "b1|1|2026-01-01", "b1|5000000000|2026-01-02", "b1|3|2026-01-03")
}

func TestStatusOfManagerAndReplica(t *testing.T) {
	t.Parallel()
	manager, replica := harness.DuckDB(t), harness.DuckDB(t)
	published, receipts := filepath.Join(manager.Dir, "published"), filepath.Join(manager.Dir, "receipts")
	manager.Write("customers.csv", "id,city\nc1,Leeds\n")
	manager.Write("pipeline.yaml", fmt.Sprintf(`
name: manager
notify: {plugin: file, path: notices, format: jsonl}
dimensions:
  customer:
    source: {plugin: file, path: customers.csv}
    key: id
    columns: {id: text, city: text}
    publish: {plugin: file, path: %q, format: parquet}
    providers: test
    receipts: {plugin: file, path: "%s/**/*.jsonl", follow: true}`, published, receipts))
	replica.Write("sales.csv", "id\nc1\nc2\n")
	replica.Pipeline(fmt.Sprintf(`
dimensions:
  customer:
    manager: manager
    source: {plugin: file, path: "%s/**/*.parquet"}
    acknowledge: {plugin: file, path: %q, format: jsonl}
    key: id
    columns: {id: text, city: text}
facts:
  sales:
    source: {plugin: file, path: sales.csv}
    lookups: {customer_key: {dimension: customer, by: id}}`, published, receipts))
	manager.Run("--once")
	replica.Run()
	manager.Run("--once")
	s := statusOf(replica)
	require.Equal(t, &status.Replica{Received: 1, Shown: 1}, s.Dimensions[0].Replica)
	require.Equal(t, []int64{1, 1}, []int64{s.Facts[0].Rows, s.Facts[0].Waiting})
	require.Equal(t, &status.Publication{Providers: []status.Provider{{Name: "test", Received: 1, Shown: 1}}}, statusOf(manager).Dimensions[0].Publication)

	// With files in the way of its sinks, the manager commits a release and can tell nobody.
	manager.Write("blocked", "")
	manager.Start("erase", "customer", "c1", "--set", "dimensions.customer.publish.path=blocked/a", "--set", "notify.path=blocked/b").Wait()
	s = statusOf(manager)
	require.Equal(t, []int64{1, 1}, []int64{s.Dimensions[0].Publication.Unpublished, s.UnsentNotifications})
}
