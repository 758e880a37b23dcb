package kafka_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/starload/starload/integration/harness"
)

// pair is two workers that share a topic. The first is held up with rows that it has read and not committed.
type pair struct {
	*harness.Project
	topic       *harness.Topic
	held, other *harness.Process
	release     func()
}

func newPair(t *testing.T) pair {
	t.Parallel()
	p := pair{Project: harness.Postgres(t), topic: harness.NewTopic(t, 4)}
	p.Pipeline(numbers(p.topic.Block("session_timeout: 6s", "commit_every: 100ms")))
	proxy := newProxy(t, p.URL)
	p.held, p.other = p.Start("run", "--set", "warehouse.url="+proxy.URL), p.Start("run")
	awaitMembers(p.Project, p.other, p.topic, 2)

	trap := proxy.holdBeforeFacts()
	p.release = func() { close(trap.release) }
	p.topic.Send(numbered(0, 1000)...)
	watch(p.Project, p.held, "a commit is held up", trap.sprung.Load)
	return p
}

// expectTakeover waits for the other worker to load everything, and then lets the first one come back.
func (p pair) expectTakeover(resume func()) {
	awaitMembers(p.Project, p.other, p.topic, 1)
	await(p.Project, p.other, tally, eachOnce(1000))
	before := strings.Count(p.held.Log(), "trying again")
	resume()
	watch(p.Project, p.held, "its commit is refused", func() bool { return strings.Count(p.held.Log(), "trying again") > before })
	awaitMembers(p.Project, p.other, p.topic, 2)
	p.topic.Send(numbered(1000, 1100)...)
	await(p.Project, p.held, tally, eachOnce(1100))
	stop(p.T, p.held)
	stop(p.T, p.other)
	p.Expect(tally, eachOnce(1100))
}

func TestAPausedWorkerCommitsNothingStale(t *testing.T) {
	p := newPair(t)
	p.held.Pause()
	p.release()
	p.expectTakeover(func() { p.held.Signal(syscall.SIGCONT) })
}

func TestAStuckWorkerGivesUpItsPartitions(t *testing.T) {
	p := newPair(t)
	p.expectTakeover(p.release)
}

func TestOverlappingRunsWithOnceRepeatNothing(t *testing.T) {
	t.Parallel()
	p, topic := harness.Postgres(t), harness.NewTopic(t, 4)
	p.Pipeline(numbers(topic.Block()))
	topic.Send(numbered(0, 20_000)...)
	for _, running := range []*harness.Process{p.Start("run", "--once"), p.Start("run", "--once"), p.Start("run", "--once")} {
		succeed(t, running)
		p.Expect(tally, eachOnce(20_000))
	}
}
