// Package kafka is the source that reads a topic, exactly once.
//
// Offsets are positions: they live in the warehouse and move by compare-and-set with the rows. So any worker may read
// any partition without harm, and the consumer group only saves workers from doing the same work. A worker does not
// wait for a group that is empty, and does not trust one that is not: it watches the positions of the partitions that
// it was not given, and reads those that nobody moves.
//
//	a fetcher for each broker ─► chunks, decoded side by side ─► reader: batches and checkpoints, in order
package kafka

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/starload/starload/plugins/kafka/cluster"
	"github.com/starload/starload/plugins/kafka/message"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

type (
	// Connection is the settings that say where the topic is.
	Connection = cluster.Settings
	// Encoding is the settings that say how its messages are written.
	Encoding = message.Settings
)

// Settings are those of a Kafka source.
type Settings struct {
	Connection
	Encoding

	CommitEvery    time.Duration `default:"1s" help:"the longest that a message waits for its commit to begin"`
	Start          string        `default:"earliest" oneof:"earliest latest" help:"where a stream that has never read the topic begins"`
	OnLoss         string        `default:"stop" oneof:"stop continue" help:"what to do when unread messages are gone, or the topic was created anew"`
	Group          string        `help:"the consumer group; by default one that is made up for this stream in this warehouse"`
	SessionTimeout time.Duration `default:"10s" help:"how long the group waits for a silent worker; one that is stuck gets twice as long"`
}

// Traits implements the method that [sdk.Traits] describes.
func (s Settings) Traits() sdk.Traits {
	return sdk.Traits{Partitioned: true, DistinctPositions: true, Changelog: s.Format == message.Debezium, Gauged: true}
}

// Validate implements the method that package settings describes.
func (s Settings) Validate() (problems []settings.Problem) {
	if s.CommitEvery <= 0 {
		problems = append(problems, settings.Problem{Path: []string{"commit_every"}, Message: "must be more than zero"})
	}
	if s.SessionTimeout < time.Second || s.SessionTimeout > time.Hour {
		problems = append(problems, settings.Problem{Path: []string{"session_timeout"}, Message: "must be from 1s to 1h; brokers usually allow 6s to 30m"})
	}
	return problems
}

// Plugin describes the Kafka source.
func Plugin() sdk.Plugin {
	return sdk.NewSource("kafka", "reads a Kafka topic of JSON, Avro or Debezium events, exactly once", open)
}

type source struct {
	Settings
	env      sdk.Env
	cluster  *cluster.Cluster
	registry *message.Registry // or nil
	// The member outlives Read, to mirror the commits that come after it.
	member atomic.Pointer[member]
}

func open(_ context.Context, env sdk.Env, settings Settings) (_ sdk.Source, err error) {
	s := &source{Settings: settings, env: env}
	if settings.Registry != nil {
		if s.registry, err = settings.Registry.Open(env); err != nil {
			return nil, err
		}
	}
	s.cluster, err = settings.Open(env)
	return s, err
}

func (s *source) Read(ctx context.Context, req sdk.Request, out sdk.Output) error {
	if req.Mode != sdk.Append && req.Mode != sdk.Merge {
		return errors.New("a topic holds changes, not snapshots; leave mode out")
	}
	s.leave()
	out = watchdog{Output: out, patience: 2 * s.SessionTimeout, leave: s.leave}
	r := &reader{source: s, out: out, once: req.Once, plan: s.NewPlan(req, s.registry, s.env.Log), moved: sdk.Positions{}}
	err := r.run(ctx)
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// Acknowledge only takes note: the member tells the group in its own time.
func (s *source) Acknowledge(_ context.Context, moved sdk.Positions) error {
	if m := s.member.Load(); m != nil {
		m.mirror(s.positionsOf(moved))
	}
	return nil
}

// Probe implements [sdk.Prober]. It looks the topic up, and joins no group.
func (s *source) Probe(ctx context.Context) error {
	_, err := s.cluster.Describe(ctx, false)
	return err
}

func (s *source) leave() (wasMember bool) {
	m := s.member.Swap(nil)
	if m != nil {
		m.leave()
	}
	return m != nil
}

func (s *source) Close() error {
	s.leave()
	if s.registry != nil {
		s.registry.Close()
	}
	return s.cluster.Close()
}
