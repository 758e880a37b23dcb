package kafka

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/starload/starload/plugins/kafka/cluster"
)

// The group's offsets are a copy for lag dashboards. Nothing here reads them.

func (m *member) mirror(committed map[int32]position) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.Copy(m.unmirrored, committed)
}

func (m *member) keepMirroring(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if err := m.flush(ctx); err != nil && ctx.Err() == nil {
				m.env.Log.Debug("the group has not taken the offsets yet", "error", err)
			}
		}
	}
}

// flush keeps the offsets that the group does not take, for the next try.
func (m *member) flush(ctx context.Context) error {
	m.mu.Lock()
	sent, generation := maps.Clone(m.unmirrored), m.generation
	m.mu.Unlock()
	if len(sent) == 0 {
		return nil
	}
	topic := kmsg.OffsetCommitRequestTopic{Topic: m.Topic}
	for partition, at := range sent {
		topic.Partitions = append(topic.Partitions, kmsg.OffsetCommitRequestTopicPartition{Partition: partition, Offset: at.offset, LeaderEpoch: -1})
	}
	req := kmsg.NewPtrOffsetCommitRequest()
	if req.Group, req.Topics = m.group, []kmsg.OffsetCommitRequestTopic{topic}; generation != nil {
		req.Generation, req.MemberID = generation.ID, generation.MemberID
	}
	coordinator, err := m.coordinator(ctx)
	if err != nil {
		return err
	}
	response, err := cluster.Ask[*kmsg.OffsetCommitResponse](ctx, m.cluster, coordinator, req)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, t := range response.Topics {
		for _, p := range t.Partitions {
			if err = cmp.Or(err, m.cluster.Check(p.ErrorCode)); p.ErrorCode == 0 && m.unmirrored[p.Partition] == sent[p.Partition] {
				delete(m.unmirrored, p.Partition)
			}
		}
	}
	return err
}
