package kafka_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/services"
)

var (
	kills = flag.Int("kills", 6, "how often to kill the stream")
	seed  = flag.Uint64("seed", 1, "of the traffic and the moments; 0 picks one")
)

// traffic is sales and changes at random times, so that many changes are late and many sales early.
type traffic struct {
	changes map[int][]change // by customer
	sales   []sale
	stop    func() // returns once the broker has it all
}

func startTraffic(t *testing.T, random *rand.Rand, customers, sales *harness.Topic) *traffic {
	const span = 10_000 // seconds; short, so that some sales fall on the instant of a change
	done := make(chan struct{})
	var running sync.WaitGroup
	tr := &traffic{changes: map[int][]change{}, stop: sync.OnceFunc(func() { close(done); running.Wait() })}
	t.Cleanup(tr.stop)
	send := func(topic *harness.Topic, r *kgo.Record) {
		running.Add(1)
		topic.Client.Produce(t.Context(), r, func(_ *kgo.Record, err error) {
			defer running.Done()
			assert.True(t, err == nil || t.Failed(), "producing: %v", err)
		})
	}
	running.Go(func() {
		for tick := 0; ; tick++ {
			select {
			case <-done:
				return
			case <-time.After(20 * time.Millisecond):
			}
			customer := func() int { return tick/10 + random.IntN(20) } // new ones keep coming
			c := change{customer(), random.IntN(span), fmt.Sprint("city ", tick)}
			if !slices.ContainsFunc(tr.changes[c.customer], func(other change) bool { return other.at == c.at }) {
				tr.changes[c.customer] = append(tr.changes[c.customer], c)
				send(customers, c.record())
			}
			for range 20 {
				s := sale{len(tr.sales), customer(), random.IntN(span)}
				tr.sales = append(tr.sales, s)
				send(sales, s.record())
			}
		}
	})
	return tr
}

// expect checks that each sale is there once, on the last version that began by its time, or else the first.
func (tr *traffic) expect(p *harness.Project) {
	var want []string
	for _, s := range tr.sales {
		city, history := "Unknown", tr.changes[s.customer]
		slices.SortFunc(history, func(a, b change) int { return a.at - b.at })
		for i, c := range history {
			if i == 0 || c.at <= s.at {
				city = c.city
			}
		}
		want = append(want, fmt.Sprint(s.n, "|", city))
	}
	slices.Sort(want)
	got := p.Query(cities)
	for i := range min(len(got), len(want)) {
		require.Equal(p.T, want[i], got[i])
	}
	require.Equal(p.T, len(want), len(got))
	p.Expect("select count(*) from fact_sale", fmt.Sprint(len(want)))
	p.T.Logf("%d sales are right", len(want))
}

// ordeal feeds a project from two topics, and kills it again and again.
type ordeal struct {
	*harness.Project
	*traffic
	moments *rand.Rand
}

func newOrdeal(t *testing.T, p *harness.Project, broker string) ordeal {
	chosen := *seed
	if chosen == 0 {
		chosen = rand.Uint64()
	}
	t.Logf("-seed=%d", chosen)
	customers, sales := harness.NameTopic(t, broker), harness.NameTopic(t, broker)
	customers.Create(2)
	sales.Create(4)
	p.Pipeline(star(customers.Block("commit_every: 50ms"), sales.Block("commit_every: 50ms")))
	return ordeal{p, startTraffic(t, rand.New(rand.NewPCG(chosen, 1)), customers, sales), rand.New(rand.NewPCG(chosen, 2))}
}

const salesLoaded = `msg=loaded stream=sale input=\S+ rows=[1-9]`

// kill ends most runs while they load, however slow the machine, and some while they start.
func (o ordeal) kill(times int) {
	for range times {
		running := o.Start("run", "--verbose")
		if o.moments.IntN(4) > 0 {
			awaitLog(o.Project, running, salesLoaded)
		}
		time.Sleep(time.Duration(o.moments.IntN(500_000)) * time.Microsecond)
		result := running.Kill()
		require.Equal(o.T, -1, result.Status, result.Stderr)
	}
}

func (o ordeal) finish() {
	o.stop()
	o.Run("--once")
	o.expect(o.Project)
}

func TestNoFactIsLostOrRepeatedOnDuckDB(t *testing.T) {
	t.Parallel()
	o := newOrdeal(t, harness.DuckDB(t), services.Kafka(t))
	o.kill(*kills)
	o.finish()
}

func TestNoFactIsLostOrRepeatedOnPostgres(t *testing.T) {
	t.Parallel()
	broker, database := services.OwnKafka(t), services.OwnPostgres(t)
	proxy := newProxy(t, database.Address)
	o := newOrdeal(t, harness.PostgresAt(t, proxy.URL), broker.Address)
	o.kill(*kills / 2)

	// One process lives through all the outages.
	running := o.Start("run", "--verbose")
	next := func(pattern string) {
		wanted, from := regexp.MustCompile(pattern), len(running.Log())
		watch(o.Project, running, "the log has "+pattern+" again", func() bool { return wanted.MatchString(running.Log()[from:]) })
	}
	next(salesLoaded)
	for _, server := range []*services.Server{broker, database} {
		require.NoError(t, server.Stop())
		next(`"trying again" stream=sale`)
		require.NoError(t, server.Start())
		next(salesLoaded)
	}
	for range 1 + *kills/5 {
		watch(o.Project, running, "a commit has lost its answer", proxy.cutAfterCommit().sprung.Load)
		next(salesLoaded)
	}
	running.Kill()

	o.kill(*kills - *kills/2)
	o.finish()
}
