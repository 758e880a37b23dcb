package workers_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/model"
	"github.com/starload/starload/integration/services"
)

var (
	rounds = flag.Int("chaos.rounds", 1, "how many times each fault strikes")
	seed   = flag.Uint64("chaos.seed", 1, "the seed of the rows and the faults; 0 takes a new one")
)

// chaos is three workers that load changes from a topic and a folder, and facts from another topic.
type chaos struct {
	*star
	random       *rand.Rand
	items, facts *harness.Topic
	server       *services.Server
	client       *redis.Client
	workers      []*harness.Process
	taken        map[model.Sale]bool // the days on which members have changed, since only arrival could break a tie
}

func newChaos(t *testing.T, seed uint64) *chaos {
	c := &chaos{
		star: &star{Project: harness.Postgres(t)}, random: rand.New(rand.NewPCG(seed, 0)), taken: map[model.Sale]bool{},
		items: harness.NewTopic(t, 3), facts: harness.NewTopic(t, 6), server: services.OwnRedis(t),
	}
	c.client = clientOf(t, c.server)
	c.Warehouse = strings.TrimSuffix(c.Warehouse, "}") + ", timeout: 5s}"
	const items, sales = `{plugin: file, path: "items/*.csv"}`, `{plugin: file, path: "sales/*.csv"}`
	brisk := []string{"session_timeout: 6s", "commit_every: 50ms"}
	c.Pipeline(strings.NewReplacer(
		items, `[{plugin: file, path: "items/*.csv", follow: true}, `+c.items.Block(brisk...)+"]", sales, c.facts.Block(brisk...),
	).Replace(design.Pipeline("timestamp", "changed_at: changed")) + "redis: " + c.server.Address + "\n")
	c.change()
	for _, plugin := range plugins {
		c.workers = append(c.workers, c.start(plugin))
	}
	return c
}

// start starts a worker whose connections to the warehouse can be told from all others.
func (c *chaos) start(plugin string) *harness.Process {
	address, err := url.Parse(c.URL)
	require.NoError(c.T, err)
	query := address.Query()
	query.Set("application_name", c.Schema)
	address.RawQuery = query.Encode()
	return c.Start("run", "--set", "dimensions.item.key_map="+plugin, "--set", "warehouse.url="+address.String())
}

// feed sends changes and facts in no order of time, for old members and for some that all workers meet at once.
func (c *chaos) feed() {
	known := 20 + len(c.sales)/30
	member := func() string { return fmt.Sprint("M", known-1-c.random.IntN(1+c.random.IntN(known))) }
	text := func() string { return []string{"x", "y", "z"}[c.random.IntN(3)] }
	record := func(fields map[string]any) *kgo.Record {
		value, err := json.Marshal(fields)
		require.NoError(c.T, err)
		return &kgo.Record{Key: fmt.Append(nil, c.random.Int()), Value: value}
	}
	var filed []model.Change
	var items, facts []*kgo.Record
	for range 40 {
		ch := model.Change{Member: member(), Day: c.random.IntN(60), Deleted: c.random.IntN(10) == 0, Values: [3]string{text(), text(), text()}}
		instant := model.Sale{Member: ch.Member, Day: ch.Day}
		if c.taken[instant] {
			continue
		}
		if c.taken[instant] = true; c.random.IntN(4) == 0 {
			filed = append(filed, ch)
			continue
		}
		c.changes, items = append(c.changes, ch), append(items, record(map[string]any{
			"id": ch.Member, "changed": model.Date(ch.Day), "op": map[bool]string{false: "U", true: "D"}[ch.Deleted],
			"a": ch.Values[0], "b": ch.Values[1], "c": ch.Values[2],
		}))
	}
	for range 300 {
		s := model.Sale{Number: len(c.sales), Member: member(), Day: c.random.IntN(60)}
		c.sales, facts = append(c.sales, s), append(facts, record(map[string]any{"n": s.Number, "id": s.Member, "sold": model.Date(s.Day)}))
	}
	c.change(filed...)
	c.facts.Send(facts...)
	c.items.Send(items...)
}

// goOn feeds the workers, and waits for all the facts, which needs every partition to have a live owner.
func (c *chaos) goOn() {
	c.feed()
	c.awaitSales(c.workers...)
}

func (c *chaos) replace(victim int, signal syscall.Signal) {
	c.workers[victim].Signal(signal)
	c.workers[victim].Wait()
	c.workers[victim] = c.start(plugins[c.random.IntN(len(plugins))])
}

var faults = []struct {
	name   string
	strike func(c *chaos, victim int)
}{
	{"kill", func(c *chaos, victim int) { c.replace(victim, syscall.SIGKILL) }},
	{"rebalance", func(c *chaos, victim int) { c.replace(victim, syscall.SIGTERM) }},
	{"pause", func(c *chaos, victim int) {
		c.workers[victim].Signal(syscall.SIGSTOP)
		c.goOn()
		c.workers[victim].Signal(syscall.SIGCONT)
	}},
	{"flush Redis", func(c *chaos, _ int) { require.NoError(c.T, c.client.FlushAll(c.T.Context()).Err()) }},
	{"roll Redis back", func(c *chaos, _ int) {
		require.NoError(c.T, c.client.Save(c.T.Context()).Err())
		c.goOn()
		require.NoError(c.T, c.server.Stop())
		require.NoError(c.T, c.server.Start())
		c.Eventually("Redis has read its old data", func() bool { return c.client.DBSize(c.T.Context()).Err() == nil })
	}},
	{"cut connections", func(c *chaos, _ int) {
		require.NoError(c.T, c.client.ClientKillByFilter(c.T.Context(), "type", "normal").Err())
		c.Query(fmt.Sprintf("select pg_terminate_backend(pid) from pg_stat_activity where application_name = '%s'", c.Schema))
	}},
}

func TestChaosGivesTheModelsStar(t *testing.T) {
	t.Parallel()
	if *seed == 0 {
		*seed = rand.Uint64()
	}
	t.Log("-chaos.seed", *seed)
	c := newChaos(t, *seed)
	for _, worker := range c.workers {
		c.awaitLog(worker, "stream=sale")
	}
	c.goOn()
	for range *rounds {
		for _, i := range c.random.Perm(len(faults)) {
			victim := c.random.IntN(len(c.workers))
			t.Log(faults[i].name, victim)
			c.feed()
			time.Sleep(time.Duration(c.random.IntN(150)) * time.Millisecond)
			faults[i].strike(c, victim)
			c.goOn()
		}
	}
	c.converge(c.workers...)
	for _, worker := range c.workers {
		worker.Kill()
	}
	c.check()
}
