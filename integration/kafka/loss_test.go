package kafka_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/services"
)

var goOn = []string{"--once", "--set", "facts.n.source.on_loss=continue"}

// expire does what retention does to a topic's first partition.
func expire(t *testing.T, topic *harness.Topic, before int64) {
	req := kmsg.NewPtrDeleteRecordsRequest()
	req.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: topic.Name, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: before}}}}
	response, err := req.RequestWith(t.Context(), topic.Client)
	require.NoError(t, err)
	require.NoError(t, kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode))
}

func TestMessagesLostToRetentionStopTheStream(t *testing.T) {
	everyWay(t, func(t *testing.T, p *harness.Project) {
		topic := harness.NewTopic(t, 1)
		p.Pipeline(numbers(topic.Block()))
		topic.Send(numbered(-5, 10)...)
		expire(t, topic, 5) // what went before the stream began is no loss, even from the middle of a batch
		p.Run("--once")

		topic.Send(numbered(-20, 0)...)
		topic.Send(numbered(10, 20)...)
		expire(t, topic, 35)
		refusal := p.Do(1, "run").Stderr
		require.Contains(t, refusal, "offsets 15 to 34 of "+topic.Name+"/0 were deleted before they were loaded")
		require.Contains(t, refusal, "on_loss: continue")
		p.Run(goOn...)
		p.Run("--once")
		p.Expect(tally, eachOnce(20))
	})
}

func TestARecreatedTopicStopsTheStream(t *testing.T) {
	t.Parallel()
	p, topic := harness.Postgres(t), harness.NewTopic(t, 2)
	p.Pipeline(numbers(topic.Block()))
	topic.Send(numbered(0, 10)...)
	running := p.Start("run")
	await(p, running, tally, eachOnce(10))
	awaitMembers(p, running, topic, 1)

	topic.Delete()
	topic.Create(1)
	topic.Send(numbered(10, 100)...) // past the old offsets, which therefore look valid
	require.Equal(t, 1, running.Wait().Status)
	require.Contains(t, p.Do(1, "run").Stderr, "deleted and created anew")
	p.Expect(tally, eachOnce(10))
	p.Run(goOn...)
	p.Run("--once")
	p.Expect(tally, eachOnce(100))
}

func TestAMissingTopicStopsTheStreamAndIsNotCreated(t *testing.T) {
	t.Parallel()
	p, topic := harness.Postgres(t), harness.NameTopic(t, services.Kafka(t))
	p.Pipeline(numbers(topic.Block()))
	require.Contains(t, p.Do(1, "run").Stderr, "there is no topic "+topic.Name)

	topic.Create(1)
	running := p.Start("run")
	awaitMembers(p, running, topic, 1)
	topic.Delete()
	result := running.Wait()
	require.Equal(t, 1, result.Status)
	require.Contains(t, result.Stderr, "there is no topic "+topic.Name)
	topic.Create(1)
}
