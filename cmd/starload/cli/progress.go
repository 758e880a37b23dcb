package cli

import (
	"strings"
	"sync"
	"time"

	"github.com/starload/starload/core/run"
)

const (
	drawEvery = 200 * time.Millisecond // on a terminal
	logEvery  = 10 * time.Second       // in a pipe
	rateSpan  = 5 * time.Second        // that a rate is measured over
)

// sample is a stream's progress at one moment.
type sample struct {
	at         time.Time
	rows, done int64
}

// pace is how a stream is getting on.
type pace struct {
	name       string
	rows, rate int64
	left       time.Duration // 0 if unknown
}

// meter measures the streams' recent pace.
type meter map[string][]sample

// measure returns the pace of each stream that has read anything.
func (m meter) measure(now time.Time, streams []run.Progress) (paces []pace) {
	for _, p := range streams {
		last := sample{now, p.Read + p.InFlight, p.Done}
		samples := m[p.Name]
		samples = append(samples, last)
		for len(samples) > 2 && (now.Sub(samples[1].at) >= rateSpan || samples[1].rows == 0) {
			samples = samples[1:]
		}
		if m[p.Name] = samples; last.rows == 0 {
			continue
		}
		first, measured := samples[0], pace{name: p.Name, rows: last.rows}
		if span := now.Sub(first.at); span > 0 && (p.Total == 0 || p.Done < p.Total) {
			measured.rate = max(int64(float64(last.rows-first.rows)/span.Seconds()), 0)
			if p.Total > 0 && last.done > first.done {
				measured.left = time.Duration(float64(span)*float64(p.Total-p.Done)/float64(last.done-first.done)).Truncate(time.Second) + time.Second
			}
		}
		paces = append(paces, measured)
	}
	return paces
}

// showProgress reports on a run until the returned function is called.
func (c *console) showProgress(progress func() []run.Progress) (stop func()) {
	every, show := logEvery, c.logPaces
	if c.interactive() {
		every, show = drawEvery, c.drawPaces
	}
	done, m := make(chan struct{}), meter{}
	var showing sync.WaitGroup
	showing.Go(func() {
		m.measure(time.Now(), progress())
		for tick := time.Tick(every); ; {
			select {
			case now := <-tick:
				show(m.measure(now, progress()))
			case <-done:
				show(nil)
				return
			}
		}
	})
	return func() {
		close(done)
		showing.Wait()
	}
}

func (c *console) logPaces(paces []pace) {
	for _, p := range paces {
		if p.rate == 0 {
			continue
		}
		log := c.logger().With("stream", p.name, "rows", p.rows, "rows_per_second", p.rate)
		if p.left > 0 {
			log = log.With("left", p.left)
		}
		log.Info("loading")
	}
}

func (c *console) drawPaces(paces []pace) {
	if len(paces) == 0 {
		c.setStatus(nil)
		return
	}
	t := newTable("stream", "rows#", "rows/s#", "time left#")
	for _, p := range paces {
		var rate, left any = "", ""
		if p.rate > 0 {
			rate = p.rate
		}
		if p.left > 0 {
			left = p.left
		}
		t.add(p.name, p.rows, rate, left)
	}
	c.setStatus(strings.Split(strings.TrimSuffix(t.String(), "\n"), "\n"))
}
