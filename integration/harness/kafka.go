package harness

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/starload/starload/integration/services"
)

// Topic is a test's own topic. It is written and read with franz-go, a different client from the one under test.
type Topic struct {
	T             testing.TB
	Brokers, Name string
	// Client produces as Java does: by the hash of the key, and otherwise to any partition.
	Client *kgo.Client
}

// NewTopic creates a topic on the shared broker. Each config is name=value.
func NewTopic(t testing.TB, partitions int32, configs ...string) *Topic {
	t.Helper()
	topic := NameTopic(t, services.Kafka(t))
	topic.Create(partitions, configs...)
	return topic
}

// NameTopic returns a topic that does not exist yet. The end of the test deletes it, if the broker is still there.
func NameTopic(t testing.TB, brokers string) *Topic {
	t.Helper()
	topic := &Topic{T: t, Brokers: brokers, Name: "test-" + strings.ToLower(rand.Text()[:12])}
	topic.Client = topic.NewClient()
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		_ = topic.delete(ctx)
		topic.Client.Close()
	})
	return topic
}

// NewClient returns another client that produces to the topic. The caller closes it.
func (t *Topic) NewClient(options ...kgo.Opt) *kgo.Client {
	t.T.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(t.Brokers), kgo.DefaultProduceTopic(t.Name), kgo.MetadataMinAge(50 * time.Millisecond), kgo.UnknownTopicRetries(-1),
	}, options...)...)
	t.must(err)
	return client
}

// Create creates the topic, and waits until each partition has its leader.
func (t *Topic) Create(partitions int32, configs ...string) {
	t.T.Helper()
	wanted := kmsg.CreateTopicsRequestTopic{Topic: t.Name, NumPartitions: partitions, ReplicationFactor: -1}
	for _, config := range configs {
		name, value, _ := strings.Cut(config, "=")
		wanted.Configs = append(wanted.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
	}
	req := kmsg.NewPtrCreateTopicsRequest()
	req.Topics = append(req.Topics, wanted)
	response, err := req.RequestWith(t.T.Context(), t.Client)
	t.must(err)
	t.must(kerr.ErrorForCode(response.Topics[0].ErrorCode))
	t.Ends(partitions)
}

// Delete deletes the topic. Its client starts afresh, so that it can produce to another of that name.
func (t *Topic) Delete() {
	t.T.Helper()
	t.must(t.delete(t.T.Context()))
	req := kmsg.NewPtrMetadataRequest()
	req.Topics = []kmsg.MetadataRequestTopic{{Topic: &t.Name}}
	t.eventually("is gone", func() bool {
		response, err := req.RequestWith(t.T.Context(), t.Client)
		return err == nil && response.Topics[0].ErrorCode == kerr.UnknownTopicOrPartition.Code
	})
	t.Client.Close()
	t.Client = t.NewClient()
}

func (t *Topic) delete(ctx context.Context) error {
	req := kmsg.NewPtrDeleteTopicsRequest()
	req.Topics = []kmsg.DeleteTopicsRequestTopic{{Topic: &t.Name}}
	response, err := req.RequestWith(ctx, t.Client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.Topics[0].ErrorCode)
}

// Ends returns the next offset of each of the first partitions, once they all have a leader.
func (t *Topic) Ends(partitions int32) []int64 {
	t.T.Helper()
	wanted := kmsg.ListOffsetsRequestTopic{Topic: t.Name}
	for p := range partitions {
		wanted.Partitions = append(wanted.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: p, CurrentLeaderEpoch: -1, Timestamp: -1})
	}
	req := kmsg.NewPtrListOffsetsRequest()
	req.Topics = append(req.Topics, wanted)
	ends := make([]int64, partitions)
	t.eventually("has its leaders", func() bool {
		response, err := req.RequestWith(t.T.Context(), t.Client)
		if err != nil {
			return false
		}
		for _, p := range response.Topics[0].Partitions {
			if ends[p.Partition] = p.Offset; p.ErrorCode != 0 {
				return false
			}
		}
		return true
	})
	return ends
}

// Produce writes messages that have no key, and waits for the broker to have them.
func (t *Topic) Produce(values ...string) {
	t.T.Helper()
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = kgo.StringRecord(value)
	}
	t.Send(records...)
}

// Send writes records, and waits for the broker to have them.
func (t *Topic) Send(records ...*kgo.Record) {
	t.T.Helper()
	t.must(t.Client.ProduceSync(t.T.Context(), records...).FirstErr())
}

// Block returns the topic as a source or sink of a pipeline file, with further settings such as "format: avro".
func (t *Topic) Block(settings ...string) string {
	return fmt.Sprintf("{%s}", strings.Join(append([]string{"plugin: kafka", fmt.Sprintf("brokers: %q", t.Brokers), "topic: " + t.Name}, settings...), ", "))
}

func (t *Topic) eventually(what string, holds func() bool) {
	t.T.Helper()
	(&Project{T: t.T}).Eventually("topic "+t.Name+" "+what, holds)
}

func (t *Topic) must(err error) {
	t.T.Helper()
	if err != nil {
		t.T.Fatalf("topic %s: %v", t.Name, err)
	}
}
