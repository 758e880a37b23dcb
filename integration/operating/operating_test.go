// Package operating tests what operators use: status, rejects, the shared DuckDB file, the page and the logs.
package operating

import (
	"encoding/json"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/core/status"
	"github.com/starload/starload/integration/harness"
)

const shop = `
timezone: UTC
dimensions:
  customer:
    source: {plugin: file, path: customers.csv}
    key: id
    key_type: smallint
    changed_at: at
    columns: {id: text, name: {type: text, scd: 1}, city: text}
facts:
  sales:
    source: {plugin: file, path: "sales/*.csv"}
    time: at
    columns: {n: int, at: timestamp, quantity: int}
    lookups:
      customer_key: {dimension: customer, by: id}
`

// openShop writes a star with a placeholder, c9, and one bad sale.
func openShop(p *harness.Project) {
	p.Pipeline(shop)
	p.Write("customers.csv", "id,name,city,at\nc1,Ada,Leeds,2026-01-01\nc1,Ada,York,2026-03-01\nc2,Bo,Hull,2026-01-01\n")
	p.Write("sales/1.csv", "n,id,at,quantity\n1,c1,2026-02-01,1\n2,c9,2026-02-02,2\n3,c2,2026-02-03,2.5\n")
}

func statusOf(p *harness.Project, args ...string) (s status.Status) {
	p.T.Helper()
	require.NoError(p.T, json.Unmarshal([]byte(p.Do(0, "status", append(args, "--json")...).Stdout), &s))
	return s
}

func rejectsOf(p *harness.Project) (rejects []status.Reject) {
	p.T.Helper()
	require.NoError(p.T, json.Unmarshal([]byte(p.Do(0, "rejects", "--json").Stdout), &rejects))
	return rejects
}

// follow starts a run that goes on, and waits until it has loaded some sales.
func follow(p *harness.Project, args ...string) *harness.Process {
	p.T.Helper()
	run := p.Start("run", append(args, "--set", "facts.sales.source.follow=true", "--set", "facts.sales.source.poll_every=50ms")...)
	run.AwaitLog(`loaded.*sales`)
	return run
}

func stop(t *testing.T, run *harness.Process) harness.Result {
	t.Helper()
	run.Signal(syscall.SIGTERM)
	result := run.Wait()
	require.Contains(t, []int{0, 3}, result.Status, result.Stderr)
	return result
}
