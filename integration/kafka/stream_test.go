package kafka_test

import (
	"testing"

	"github.com/starload/starload/integration/harness"
)

func TestOnceLoadsWhatIsThereAndResumes(t *testing.T) {
	everyWay(t, func(t *testing.T, p *harness.Project) {
		topic := harness.NewTopic(t, 4)
		p.Pipeline(numbers(topic.Block()))
		p.Run("--once")
		topic.Send(numbered(0, 1000)...)
		p.Run("--once")
		topic.Send(numbered(1000, 1003)...)
		p.Run("--once")
		p.Expect(tally, eachOnce(1003))
	})
}

func TestStreamGoesOnAfterAKill(t *testing.T) {
	t.Parallel()
	p, topic := harness.Postgres(t), harness.NewTopic(t, 4)
	p.Pipeline(numbers(topic.Block()))
	topic.Send(numbered(0, 100)...)
	running := p.Start("run")
	await(p, running, tally, eachOnce(100))
	topic.Send(numbered(100, 200)...)
	await(p, running, tally, eachOnce(200))
	running.Kill()
	topic.Send(numbered(200, 300)...)
	running = p.Start("run")
	await(p, running, tally, eachOnce(300))
	stop(t, running)
}
