package kafka

import (
	"context"
	"fmt"

	"github.com/starload/starload/plugins/kafka/cluster"
	"github.com/starload/starload/sdk"
)

// Lag implements [sdk.Gauge]. It only asks the brokers for offsets, and joins no group.
func (s *source) Lag(ctx context.Context, stored sdk.Positions) (sdk.Lag, error) {
	lag := sdk.Lag{Unit: "offsets"}
	topic, err := s.cluster.Describe(ctx, false)
	if err != nil {
		return lag, err
	}
	starts, err := s.cluster.Offsets(ctx, topic, cluster.Start)
	if err != nil {
		return lag, err
	}
	ends, err := s.cluster.Offsets(ctx, topic, cluster.End)
	if err != nil {
		return lag, err
	}
	positions := s.positionsOf(stored)
	for _, p := range topic.Partitions() {
		in, next := sdk.InputLag{Name: s.origin(p)}, starts[p]
		if was, read := positions[p]; read {
			if in.Position = fmt.Sprint("offset ", was.offset); was.topicID == "" || was.topicID == idOf(topic) {
				next = max(next, was.offset)
			}
		} else if len(positions) == 0 && s.Start == "latest" {
			next = ends[p]
		}
		in.Behind = max(ends[p]-next, 0)
		lag.Inputs = append(lag.Inputs, in)
	}
	return lag, nil
}
