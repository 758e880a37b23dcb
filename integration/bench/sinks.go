package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// The cells here differ in where the facts go.

var pygrametlPeer = entry{"pygrametl", pythonPeer("pygrametl_load.py")}

func runIntoPostgres(ctx context.Context, c *cell) error {
	c.peers = append(c.peers, pygrametlPeer)
	k := c.contest()
	k.contenders[0].reused = true
	k.limit, k.contenders = "copy", append(k.contenders, contender{bareCopy(c.name, k.contenders[0].step), "copy", tripsAnswer, c.Rows})
	return c.arena.hold(ctx, k)
}

func intoFile(format string) func(context.Context, *cell) error {
	return func(ctx context.Context, c *cell) error {
		c.Output, c.Sinks = format, fmt.Sprintf("{plugin: file, path: out, format: %s}", format)
		c.around = withOutFolder
		return c.hold(ctx)
	}
}

func withOutFolder(p program) program {
	return func(ctx context.Context, s *site) ([]string, error) {
		if err := os.MkdirAll(filepath.Join(s.dir, "out"), 0o755); err != nil {
			return nil, err
		}
		return p(ctx, s)
	}
}

// runIntoKafka has as its limit a producer that is given the finished messages.
func runIntoKafka(ctx context.Context, c *cell) error {
	out := topic{name: c.topicPrefix() + "facts"}
	produce, err := c.goProgram(ctx, "produce")
	if err != nil {
		return err
	}
	c.Output, c.Sinks, c.peers = "kafka", c.source(out), nil
	c.around = func(p program) program {
		return withOutFolder(func(ctx context.Context, s *site) ([]string, error) {
			if err := s.emptyTopic(ctx, out); err != nil {
				return nil, err
			}
			return p(ctx, s)
		})
	}
	c.collect = func(ctx context.Context, s *site) error {
		return s.drain(ctx, out, filepath.Join(s.dir, "out", "facts.jsonl"))
	}
	c.limits = []entry{{"producer", command(produce, c.brokers, out.name, "out/facts.jsonl")}}
	k := c.contest()
	k.contenders[0].reused, k.contenders[1].from = true, k.contenders[0].step
	return c.arena.hold(ctx, k)
}
