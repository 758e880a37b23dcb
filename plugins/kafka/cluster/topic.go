package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Topic is a topic as the brokers describe it.
type Topic struct {
	// ID tells the topic from an earlier one of its name. Brokers before Kafka 2.8 leave it zero.
	ID      [16]byte
	Leaders []int32 // by partition
}

// Describe looks the topic up. With create, brokers that make topics on first use do so.
func (c *Cluster) Describe(ctx context.Context, create bool) (Topic, error) {
	// A new topic takes a moment to reach every broker, and to get its leaders.
	for pause := 20 * time.Millisecond; ; pause *= 2 {
		topic, err := c.describe(ctx, create)
		code, _ := errors.AsType[kafka.Error](err)
		switch last := pause > time.Second; {
		case last && code == kafka.UnknownTopicOrPartition:
			return topic, fmt.Errorf("there is no topic %s at %s; create it, or check topic and brokers", c.Topic, strings.Join(c.Brokers, ","))
		case last || !code.Temporary():
			return topic, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return topic, ctx.Err()
		}
	}
}

func (c *Cluster) describe(ctx context.Context, create bool) (Topic, error) {
	req := kmsg.NewPtrMetadataRequest()
	req.Topics, req.AllowAutoTopicCreation = []kmsg.MetadataRequestTopic{{Topic: &c.Topic}}, create
	response, err := Ask[*kmsg.MetadataResponse](ctx, c, AnyBroker, req)
	if err != nil {
		return Topic{}, err
	}
	if len(response.Topics) != 1 {
		return Topic{}, c.Explain(kafka.LeaderNotAvailable)
	}
	described := response.Topics[0]
	topic := Topic{ID: described.TopicID, Leaders: make([]int32, len(described.Partitions))}
	for _, p := range described.Partitions {
		if p.Leader < 0 || p.Partition < 0 || int(p.Partition) >= len(topic.Leaders) {
			return Topic{}, c.Explain(fmt.Errorf("partition %d: %w", p.Partition, kafka.LeaderNotAvailable))
		}
		topic.Leaders[p.Partition] = p.Leader
	}
	return topic, c.Check(described.ErrorCode)
}

// ByLeader groups partitions by the broker that leads them.
func (t Topic) ByLeader(partitions []int32) map[int32][]int32 {
	groups := map[int32][]int32{}
	for _, p := range partitions {
		groups[t.Leaders[p]] = append(groups[t.Leaders[p]], p)
	}
	return groups
}

// Partitions lists the topic's partitions.
func (t Topic) Partitions() []int32 {
	all := make([]int32, len(t.Leaders))
	for i := range all {
		all[i] = int32(i)
	}
	return all
}

// Bound is an end of a partition.
type Bound int64

// The bounds, as the protocol numbers them.
const (
	// Start is the first offset that retention has left.
	Start Bound = -2
	// End is the last stable offset: the first of a transaction that is still open, or else the next to be written.
	End Bound = -1
)

// ReadCommitted is the isolation level that stops at the last stable offset.
const ReadCommitted = 1

// Offsets returns a bound of each partition.
func (c *Cluster) Offsets(ctx context.Context, topic Topic, bound Bound) ([]int64, error) {
	offsets, answered := make([]int64, len(topic.Leaders)), 0
	for leader, partitions := range topic.ByLeader(topic.Partitions()) {
		wanted := kmsg.ListOffsetsRequestTopic{Topic: c.Topic}
		for _, p := range partitions {
			wanted.Partitions = append(wanted.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: p, CurrentLeaderEpoch: -1, Timestamp: int64(bound)})
		}
		req := kmsg.NewPtrListOffsetsRequest()
		req.ReplicaID, req.IsolationLevel, req.Topics = -1, ReadCommitted, []kmsg.ListOffsetsRequestTopic{wanted}
		response, err := Ask[*kmsg.ListOffsetsResponse](ctx, c, leader, req)
		if err != nil {
			return nil, err
		}
		for _, t := range response.Topics {
			for _, p := range t.Partitions {
				if err := c.Check(p.ErrorCode); err != nil {
					return nil, err
				}
				if p.Offset >= 0 && p.Partition >= 0 && int(p.Partition) < len(offsets) {
					offsets[p.Partition] = p.Offset
					answered++
				}
			}
		}
	}
	if answered != len(offsets) {
		return nil, c.Explain(kafka.OffsetNotAvailable)
	}
	return offsets, nil
}
