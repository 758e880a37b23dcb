package kafka_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/starload/starload/integration/harness"
)

// The real broker is one node, so a simulated cluster supplies the faults that only several can have.
func TestLeadersAndCoordinatorsThatMoveAreFollowed(t *testing.T) {
	t.Parallel()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(3))
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	p, in, out := harness.Postgres(t), harness.NameTopic(t, cluster.ListenAddrs()[0]), harness.NameTopic(t, cluster.ListenAddrs()[1])
	in.Create(6)
	out.Create(6)
	p.Pipeline(numbers(in.Block("commit_every: 100ms")) + "\n    sinks: [warehouse, " + out.Block() + "]")
	running := p.Start("run")
	for round := range 4 {
		cluster.ShufflePartitionLeaders()
		cluster.RehashCoordinators()
		in.Send(numbered(round*100, (round+1)*100)...)
		await(p, running, tally, eachOnce((round+1)*100))
	}
	stop(t, running)

	values := map[string]string{}
	for _, r := range consume(t, out, 6) {
		value, _, _ := strings.Cut(string(r.Value), `,"load_id"`)
		require.Contains(t, []string{"", value}, values[idOf(t, r)])
		values[idOf(t, r)] = value
	}
	require.Len(t, values, 400)
}
