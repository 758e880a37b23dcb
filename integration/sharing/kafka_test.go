package sharing

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
)

// Both ends run without pause, over topics whose partitions keep no order among them.
func TestAStreamingReplicaFollowsThroughKafka(t *testing.T) {
	t.Parallel()
	changes, receipts := harness.NewTopic(t, 4), harness.NewTopic(t, 2)
	manager, provider := harness.DuckDB(t), harness.Postgres(t)
	manager.Write("pipeline.yaml", fmt.Sprintf(`name: crm
dimensions:
  shop:
    source: {plugin: file, path: "shops/*.csv", follow: true, poll_every: 50ms}
    key: id
    changed_at: at
    columns: {id: int, name: {type: text, scd: 1}, rent: "decimal(8,2)"}
    publish: %s
    providers: test
    receipts: %s
    hold: true
`, changes.Block(), receipts.Block("format: json")))
	provider.Pipeline(fmt.Sprintf(`dimensions:
  shop:
    manager: crm
    source: %s
    acknowledge: %s
    key: id
    columns: {id: bigint, name: text, rent: "decimal(10,2)"}
facts:
  sale:
    source: {plugin: file, path: sales.csv}
    time: sold
    columns: {sold: date}
    lookups: {shop_key: {dimension: shop, by: id}}
aggregates:
  shops: {fact: sale, group_by: {name: shop_key.name, rent: shop_key.rent}, measures: {sales: count}}
`, changes.Block("format: json"), receipts.Block()))
	shops := []string{"id,name,rent,at\n"}
	for id := range 500 {
		shops = append(shops, fmt.Sprintf("%d,Old,1.50,2026-01-01\n", id))
	}
	manager.Write("shops/1.csv", strings.Join(shops, ""))
	provider.Write("sales.csv", "id,sold\n1,2026-01-15\n1,2026-03-01\n777,2026-03-01\n")
	provider.Run("--once")

	running := []*harness.Process{manager.Start("run"), provider.Start("run")}
	shows := func(rows ...string) {
		provider.Eventually(fmt.Sprint("the aggregate has ", rows), func() bool {
			return slices.Equal(rows, provider.Query("select release, name, rent, sales from agg_shops, _starload_aggregates"))
		})
	}
	shows("1|Old|1.50|2")
	manager.Write("shops/2.csv", "id,name,rent,at\n1,New,2.25,2026-02-01\n777,Late,3.00,2026-02-01\n")
	shows("2|Late|3.00|1", "2|New|1.50|1", "2|New|2.25|1")
	for _, process := range running {
		process.Signal(syscall.SIGTERM)
		result := process.Wait()
		require.Zero(t, result.Status, result.Stderr)
	}
	provider.Do(0, "check")
	manager.Run("--once")
	manager.Do(0, "check")
}
