package main

import (
	"context"
	"fmt"
)

// The cells here differ in what is done with the trips.

func runExpressions(ctx context.Context, c *cell) error {
	c.Expressions, c.right = true, c.Rows-c.Rows/10
	return c.hold(ctx)
}

// runKeyed loads trips whose keys are in no order. Half of them replace rows of an earlier load.
func runKeyed(ctx context.Context, c *cell) error {
	c.Keyed, c.peers = true, []entry{sqlPeer}
	c.loaded = c.enter(entry{"before", starload(tripsPipeline)}).step
	c.first = c.Rows / 2
	c.trips, c.right = c.plain(), c.Rows+c.first
	return c.hold(ctx)
}

func runAggregates(ctx context.Context, c *cell) error {
	c.Aggregates, c.peers = true, []entry{sqlPeer}
	return c.hold(ctx)
}

func keyMap(plugin string) func(context.Context, *cell) error {
	return func(ctx context.Context, c *cell) error {
		c.KeyMap, c.around = plugin, knowingRedis
		return c.hold(ctx)
	}
}

// runCheck audits a loaded star. Each contender fails if it finds a fault.
func runCheck(ctx context.Context, c *cell) error {
	c.loaded = c.enter(entry{"loaded", starload(tripsPipeline)}).step
	c.peers = []entry{{"sql", handWritten("matrix/check.sql")}}
	return c.arena.hold(ctx, c.contest(starloadCommand("check", tripsPipeline)))
}

// runPlan has as its limit the run that the plan rehearses. The plan must leave no facts.
func runPlan(ctx context.Context, c *cell) error {
	c.peers, c.limits = nil, []entry{{"run", starload(tripsPipeline)}}
	k := c.contest(starloadCommand("plan", tripsPipeline))
	k.contenders[0].rows = 0
	return c.arena.hold(ctx, k)
}

// runReplica fills a replica from a first publication. The limit is a copy of its rows, with no checks.
func runReplica(ctx context.Context, c *cell) error {
	c.Lookups, c.Published = []lookup{{"rider", max(1, c.Rows/2), 2, textKey("rider")}}, true
	rows := 2 * c.Rider().Members
	enter := func(label string, p program) contender {
		return contender{&step{name: "replica-" + label, from: c.dimensions(), program: p}, label, "matrix/replica.sql", rows}
	}
	return c.arena.hold(ctx, contest{cell: c.name, limit: "copy", title: fmt.Sprintf("replica: %s versions", count(rows)), contenders: []contender{
		enter("starload", starload("matrix/replica.yaml")), enter("copy", handWritten("matrix/replica.*.sql")),
	}})
}

// runCores is the first cell again, on one core.
func runCores(ctx context.Context, c *cell) error {
	c.peers = []entry{{"one-core", func(ctx context.Context, s *site) ([]string, error) {
		args, err := starload(tripsPipeline)(ctx, s)
		return append([]string{"taskset", "--cpu-list", "0"}, args...), err
	}}}
	k := c.contest()
	k.cell = ""
	return c.arena.hold(ctx, k)
}

// runHugeFile also loads a tenth of the trips, over the same dimensions.
func runHugeFile(ctx context.Context, c *cell) error {
	k := c.contest()
	c.Rows = max(1, c.Rows/10)
	c.trips, c.right = c.plain(), c.Rows
	k.contenders = append(k.contenders, c.enter(entry{"a-tenth", starload(tripsPipeline)}))
	return c.arena.hold(ctx, k)
}
