// Package workers_test runs several workers on one warehouse, and their key maps against real Redis servers.
package workers_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/model"
	"github.com/starload/starload/integration/services"
)

var (
	design  = model.Design{Types: [3]int{2, 1, 6}}
	plugins = []string{"memory", "redis", "disk"}
)

const (
	fromStore     = `from="its store"`
	fromWarehouse = `from="the warehouse"`
)

// star is a project that knows what it has been given, and so what its tables must hold.
type star struct {
	*harness.Project
	changes []model.Change
	sales   []model.Sale
	files   int
}

// newStar writes the model's pipeline with a key map, and a Redis block unless that is empty.
func newStar(p *harness.Project, keyMap, redis string) *star {
	text := design.Pipeline("timestamp", "changed_at: changed", "key_map: "+keyMap)
	if redis != "" {
		text += "redis: " + redis + "\n"
	}
	p.Pipeline(text)
	s := &star{Project: p}
	s.change()
	s.sell(0)
	return s
}

// patient returns a Redis block with which a slow machine is not taken for an outage.
func patient(address string) string { return fmt.Sprintf("{url: %q, timeout: 1m}", address) }

func follow(streams ...string) (flags []string) {
	for _, stream := range streams {
		flags = append(flags, "--set", stream+".source.follow=true")
	}
	return flags
}

// version returns a change that opens a version of a member on a day.
func version(member string, day int) model.Change {
	return model.Change{Member: member, Day: day, Values: [3]string{fmt.Sprint("a", day), "b", "c"}}
}

func members(prefix string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}

func versions(day int, members ...string) (changes []model.Change) {
	for _, member := range members {
		changes = append(changes, version(member, day))
	}
	return changes
}

func (s *star) change(changes ...model.Change) {
	s.changes, s.files = append(s.changes, changes...), s.files+1
	s.Write(fmt.Sprintf("items/%04d.csv", s.files), model.ChangesFile(changes))
}

func (s *star) sell(day int, members ...string) {
	first := len(s.sales)
	for _, member := range members {
		s.sales = append(s.sales, model.Sale{Number: len(s.sales), Member: member, Day: day})
	}
	s.files++
	s.Write(fmt.Sprintf("sales/%04d.csv", s.files), model.SalesFile(s.sales[first:]))
}

func (s *star) check() {
	s.T.Helper()
	for _, e := range design.Expectations(s.changes, s.sales) {
		s.Expect(e.SQL, e.Rows...)
	}
}

// await waits until a query gives these rows, which come sorted. None of the workers may end meanwhile.
func (s *star) await(sql string, want []string, workers ...*harness.Process) {
	s.T.Helper()
	defer func() {
		for i := 0; s.T.Failed() && i < len(workers); i++ {
			s.T.Log(workers[i].Log())
		}
	}()
	s.Eventually(sql+" gives the rows that it should", func() bool {
		for _, worker := range workers {
			select {
			case <-worker.Ended():
				s.T.Fatal("a worker has ended")
			default:
			}
		}
		time.Sleep(150 * time.Millisecond) // each query is a process
		return strings.Join(s.Query(sql), "\n") == strings.Join(want, "\n")
	})
}

func (s *star) awaitSales(workers ...*harness.Process) {
	s.T.Helper()
	s.await(fmt.Sprintf("select count(*) >= %d from fact_sale", len(s.sales)), []string{"true"}, workers...)
}

// converge waits until running workers have made the model's tables.
func (s *star) converge(workers ...*harness.Process) {
	s.T.Helper()
	for _, e := range design.Expectations(s.changes, s.sales) {
		s.await(e.SQL, e.Rows, workers...)
	}
}

func (s *star) awaitLog(worker *harness.Process, text string) {
	s.T.Helper()
	defer func() {
		if s.T.Failed() {
			s.T.Log(worker.Log())
		}
	}()
	s.Eventually("the log says "+text, func() bool { return strings.Contains(worker.Log(), text) })
}

// stop ends a worker as an operator would.
func stop(t testing.TB, worker *harness.Process) {
	t.Helper()
	worker.Signal(syscall.SIGTERM)
	result := worker.Wait()
	require.Zero(t, result.Status, result.Stderr)
}

func clientOf(t testing.TB, server *services.Server) *redis.Client {
	options, err := redis.ParseURL(server.Address)
	require.NoError(t, err)
	options.ReadTimeout = time.Minute
	client := redis.NewClient(options)
	t.Cleanup(func() { _ = client.Close() })
	return client
}
