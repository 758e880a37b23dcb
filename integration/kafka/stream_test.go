package kafka_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/starload/starload/integration/harness"
)

func TestOnceLoadsWhatIsThereAndResumes(t *testing.T) {
	everyWay(t, func(t *testing.T, p *harness.Project) {
		topic := harness.NewTopic(t, 4)
		p.Pipeline(numbers(topic.Block()))
		p.Run("--once")
		topic.Send(numbered(0, 1000)...)
		p.Run("--once")
		topic.Send(numbered(1000, 1003)...)
		p.Run("--once")
		p.Expect(tally, eachOnce(1003))
	})
}

func TestStreamGoesOnAfterAKill(t *testing.T) {
	t.Parallel()
	p, topic := harness.Postgres(t), harness.NewTopic(t, 4)
	p.Pipeline(numbers(topic.Block()))
	topic.Send(numbered(0, 100)...)
	running := p.Start("run")
	await(p, running, tally, eachOnce(100))
	topic.Send(numbered(100, 200)...)
	await(p, running, tally, eachOnce(200))
	running.Kill()
	topic.Send(numbered(200, 300)...)
	running = p.Start("run")
	await(p, running, tally, eachOnce(300))
	stop(t, running)
}

func TestStartLatestLeavesOutWhatCameBefore(t *testing.T) {
	t.Parallel()
	p, topic := harness.Postgres(t), harness.NewTopic(t, 2)
	p.Pipeline(numbers(topic.Block("start: latest")))
	topic.Send(numbered(-10, 0)...)
	p.Run("--once")
	topic.Send(numbered(0, 10)...)
	p.Run("--once")
	p.Expect(tally, eachOnce(10))
}

func TestALargeBacklogCommitsBySize(t *testing.T) {
	t.Parallel()
	p, topic := harness.Postgres(t), harness.NewTopic(t, 2)
	p.Pipeline(numbers(topic.Block("commit_every: 1h")))
	topic.Send(numbered(0, 200_000)...)
	p.Run("--once")
	p.Expect(tally, eachOnce(200_000))
	p.Expect("select count(distinct load_id) from fact_n", "2")
}

func TestOnlyCommittedTransactionsLoad(t *testing.T) {
	everyWay(t, func(t *testing.T, p *harness.Project) {
		topic := harness.NewTopic(t, 2)
		p.Pipeline(numbers(topic.Block()))
		a, b := topic.NewClient(kgo.TransactionalID(topic.Name+"a")), topic.NewClient(kgo.TransactionalID(topic.Name+"b"))
		defer a.Close()
		defer b.Close()
		begin := func(c *kgo.Client, from, to int) {
			require.NoError(t, c.BeginTransaction())
			require.NoError(t, c.ProduceSync(t.Context(), numbered(from, to)...).FirstErr())
		}
		end := func(c *kgo.Client, how kgo.TransactionEndTry) { require.NoError(t, c.EndTransaction(t.Context(), how)) }

		begin(a, -10, 0)
		begin(b, 0, 10)
		topic.Send(numbered(10, 20)...)
		end(a, kgo.TryAbort)
		begin(a, 20, 30)
		end(b, kgo.TryCommit)
		end(a, kgo.TryCommit)
		begin(b, -20, -10) // stays open, and holds back all that follows it
		topic.Send(numbered(30, 40)...)
		loaded := func(count int) func() bool { // the broker writes a transaction's markers after it has answered
			return func() bool { p.Run("--once"); return slices.Equal(p.Query(tally), []string{eachOnce(count)}) }
		}
		p.Eventually("the committed messages have loaded", loaded(30))
		end(b, kgo.TryAbort)
		p.Eventually("those behind the open transaction have loaded", loaded(40))
		p.Expect("select count(*) from _starload_rejects", "0")
	})
}

func TestEveryCodec(t *testing.T) {
	t.Parallel()
	p, topic := harness.Postgres(t), harness.NewTopic(t, 2)
	p.Pipeline(numbers(topic.Block()))
	codecs := []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()}
	for i, codec := range codecs {
		client := topic.NewClient(kgo.ProducerBatchCompression(codec))
		require.NoError(t, client.ProduceSync(t.Context(), numbered(i*5000, (i+1)*5000)...).FirstErr())
		client.Close()
	}
	p.Run("--once")
	p.Expect(tally, eachOnce(25_000))

	// The broker packs these anew, and frames Snappy as Java producers do.
	for _, codec := range []string{"gzip", "snappy", "lz4", "zstd"} {
		p, topic := harness.Postgres(t), harness.NewTopic(t, 1, "compression.type="+codec)
		p.Pipeline(numbers(topic.Block()))
		client := topic.NewClient(kgo.ProducerBatchCompression(kgo.NoCompression()))
		require.NoError(t, client.ProduceSync(t.Context(), numbered(0, 5000)...).FirstErr())
		client.Close()
		p.Run("--once")
		p.Expect(tally, eachOnce(5000))
	}
}

func TestNewPartitionsAreReadFromTheirStart(t *testing.T) {
	t.Parallel()
	p, topic := harness.Postgres(t), harness.NewTopic(t, 1)
	p.Pipeline(numbers(topic.Block("start: latest")))
	running := p.Start("run")
	awaitMembers(p, running, topic, 1)
	topic.Send(numbered(0, 10)...)
	await(p, running, tally, eachOnce(10))

	grow := kmsg.NewPtrCreatePartitionsRequest()
	grow.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: topic.Name, Count: 3}}
	grown, err := grow.RequestWith(t.Context(), topic.Client)
	require.NoError(t, err)
	require.NoError(t, kerr.ErrorForCode(grown.Topics[0].ErrorCode))
	topic.Ends(3)
	client := topic.NewClient()
	defer client.Close()
	require.NoError(t, client.ProduceSync(t.Context(), numbered(10, 100)...).FirstErr())
	require.NotContains(t, topic.Ends(3), int64(0))
	await(p, running, tally, eachOnce(100))
	stop(t, running)
	require.NotContains(t, running.Log(), "level=WARN msg=\"reading a partition", "the group should have dealt them out")
}

func TestOffsetsAreMirroredToTheGroup(t *testing.T) {
	t.Parallel()
	p, topic := harness.Postgres(t), harness.NewTopic(t, 4)
	p.Pipeline(numbers(topic.Block("group: " + topic.Name)))
	mirrored := func() []int64 {
		req := kmsg.NewPtrOffsetFetchRequest()
		req.Group, req.Topics = topic.Name, []kmsg.OffsetFetchRequestTopic{{Topic: topic.Name, Partitions: []int32{0, 1, 2, 3}}}
		response, err := req.RequestWith(t.Context(), topic.Client)
		require.NoError(t, err)
		offsets := make([]int64, 4)
		for _, fetched := range response.Topics {
			for _, partition := range fetched.Partitions {
				offsets[partition.Partition] = partition.Offset
			}
		}
		return offsets
	}
	topic.Send(numbered(0, 100)...)
	running := p.Start("run")
	p.Eventually("a stream has mirrored its offsets", func() bool { return slices.Equal(mirrored(), topic.Ends(4)) })
	stop(t, running)
	topic.Send(numbered(100, 200)...)
	p.Eventually("--once has mirrored its offsets", func() bool { p.Run("--once"); return slices.Equal(mirrored(), topic.Ends(4)) })

	// They are only a copy: another warehouse with the same group starts at the beginning.
	other := harness.Postgres(t)
	other.Pipeline(numbers(topic.Block("group: " + topic.Name)))
	other.Run("--once")
	other.Expect(tally, eachOnce(200))
}

func TestDimensionsCatchUpFirstAndThenRunBesideTheFacts(t *testing.T) {
	t.Parallel()
	p, customers, sales := harness.Postgres(t), harness.NewTopic(t, 4), harness.NewTopic(t, 4)
	p.Pipeline(star(customers.Block(), sales.Block()))
	var changes []*kgo.Record
	for id := range 30_000 {
		changes = append(changes, change{id, 0, "Leeds"}.record())
	}
	customers.Send(changes...)
	sales.Send(sale{1, 29_999, 50}.record(), sale{2, 7, 50}.record())
	running := p.Start("run")
	await(p, running, cities, "1|Leeds", "2|Leeds")

	sales.Send(sale{3, 30_000, 50}.record())
	await(p, running, cities, "1|Leeds", "2|Leeds", "3|Unknown")
	customers.Send(change{30_000, 0, "York"}.record(), change{7, 40, "Hull"}.record())
	await(p, running, cities, "1|Leeds", "2|Hull", "3|York")
	stop(t, running)

	summary := strings.Join(strings.Fields(running.Wait().Stdout), " ")
	const read, placeholders = 3, 1
	require.Contains(t, summary, fmt.Sprintf("sale fact %d %[1]d 0 0 %d ", read, placeholders))
}

func TestADimensionIsReloadedFromItsTopic(t *testing.T) {
	t.Parallel()
	p, customers, sales := harness.Postgres(t), harness.NewTopic(t, 2), harness.NewTopic(t, 2)
	p.Pipeline(star(customers.Block(), sales.Block()))
	customers.Send(change{1, 0, "Leeds"}.record(), change{1, 60, "York"}.record())
	sales.Send(sale{1, 1, 50}.record(), sale{2, 1, 70}.record())
	p.Run("--once")
	running := p.Start("run", "--reload", "customer", "--set", "dimensions.customer.where=city != 'York'")
	await(p, running, cities, "1|Leeds", "2|Leeds")
	customers.Send(change{1, 65, "Hull"}.record())
	await(p, running, cities, "1|Leeds", "2|Hull")
	stop(t, running)
}
