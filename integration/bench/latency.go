package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

const (
	// One order in sampleEvery is watched for. Only those are indexed, so that watching costs the load little.
	sampleEvery = 97
	lookEvery   = 20 * time.Millisecond
	// patience is how long the warehouse may show nothing new.
	patience = 3 * time.Minute
)

// traffic is messages sent at a steady rate to a running Starload, and what was seen of them.
type traffic struct {
	*producer
	watcher *pgx.Conn
	rate    int // messages a second
	began   time.Time
	periods []period
}

// period is a fifth of the messages.
type period struct {
	waits  []float64 // seconds from when a watched message was due, until a query had returned it
	memory int64
}

func runLatency(ctx context.Context, a *arena) (err error) {
	r, rate := newRetail(a.bench), max(a.scaled(50_000), 5*sampleEvery) // each period needs a watched order
	sales := a.topic(r.salesMessages("live", int(a.lasting.Seconds()*float64(rate))))
	st := &step{
		from:    &step{name: "latency-indexed", from: r.dimensionsLoaded(), program: handWritten("stream/sample.*.sql")},
		program: starload(starPipeline, "--set", "facts.sale.source="+a.source(sales)),
	}
	if _, err := a.state(ctx, st.from); err != nil || a.prepareOnly {
		return err
	}
	t := &traffic{rate: rate, periods: make([]period, 5)}
	if t.producer, err = a.producer(sales); err != nil {
		return err
	}
	defer t.Close()
	if err := a.createTopic(ctx, t.producer); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.deleteTopics(context.WithoutCancel(ctx), sales.name)) }()
	s, command, err := a.setUp(ctx, st, "run")
	if err != nil {
		return err
	}
	if t.watcher, err = a.warehouse.(*postgres).connect(ctx, s); err != nil {
		return err
	}
	if err := errors.Join(t.run(ctx, s, command), t.watcher.Close(ctx)); err != nil {
		return err
	}
	if err := (answers{}).check(ctx, s, contender{st, "starload", starAnswer, sales.messages.rows}); err != nil {
		return err
	}
	t.describe(a.report)
	return s.remove(ctx)
}

// run starts Starload, sends the traffic once a first message has come through, and stops it when all have.
func (t *traffic) run(ctx context.Context, s *site, command []string) error {
	group, ctx := errgroup.WithContext(ctx)
	running, stop := context.WithCancel(ctx)
	defer stop()
	var log bytes.Buffer
	cmd := s.command(running, command)
	cmd.Stdout, cmd.Stderr = &log, &log
	if err := cmd.Start(); err != nil {
		return err
	}
	group.Go(func() error {
		if err := cmd.Wait(); running.Err() == nil {
			return errors.Join(err, fmt.Errorf("starload ended before the traffic did:\n%s", &log))
		}
		return nil
	})
	group.Go(func() error {
		t.send(ctx, 0)
		if err := t.await(ctx, 1); err != nil {
			return err
		}
		t.began = time.Now()
		group.Go(func() error { return t.sendRest(ctx) })
		if err := t.watch(ctx, cmd.Process.Pid); err != nil {
			return err
		}
		defer stop()
		return t.await(ctx, t.messages.rows)
	})
	return group.Wait()
}

// due is when message i should be sent. Waits count from then, so a sender that falls behind hides nothing.
func (t *traffic) due(i int) time.Time {
	return t.began.Add(time.Duration(i) * time.Second / time.Duration(t.rate))
}

func (t *traffic) sendRest(ctx context.Context) error {
	for i := 1; i < t.messages.rows && ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		for now := time.Now(); i < t.messages.rows && t.due(i).Before(now); i++ {
			t.send(ctx, i)
		}
	}
	return t.flush(ctx)
}

// await waits until the warehouse has so many facts.
func (t *traffic) await(ctx context.Context, rows int) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for loaded := 0; loaded < rows; time.Sleep(lookEvery) {
		if err := t.watcher.QueryRow(ctx, "SELECT count(*) FROM fact_sale").Scan(&loaded); err != nil {
			return fmt.Errorf("waiting for %d facts: %w", rows, err)
		}
	}
	return nil
}

// watch notes when each watched order can first be queried, and Starload's memory at the time.
func (t *traffic) watch(ctx context.Context, pid int) error {
	query := fmt.Sprintf("SELECT order_no FROM fact_sale WHERE order_no %% %d = 0 AND order_no >= $1", sampleEvery)
	seen, news := map[int]bool{}, time.Now()
	for oldest := sampleEvery; oldest <= t.messages.rows; time.Sleep(lookEvery) {
		rows, _ := t.watcher.Query(ctx, query, oldest) // the rows carry the error
		orders, err := pgx.CollectRows(rows, pgx.RowTo[int])
		if err != nil {
			return err
		}
		now := time.Now()
		if orders = slices.DeleteFunc(orders, func(order int) bool { return seen[order] }); len(orders) == 0 {
			if now.Sub(news) > patience {
				return fmt.Errorf("order %d has not been loaded", oldest)
			}
			continue
		}
		memory := treeMemory(pid, "VmRSS")
		for _, order := range orders {
			p := &t.periods[(order-1)*len(t.periods)/t.messages.rows]
			p.waits, p.memory = append(p.waits, now.Sub(t.due(order-1)).Seconds()), max(p.memory, memory)
			seen[order] = true
		}
		for news = now; seen[oldest]; oldest += sampleEvery {
			delete(seen, oldest)
		}
	}
	return nil
}

func (t *traffic) describe(r *report) {
	var all period
	var rows [][]string
	for i, p := range t.periods {
		all = period{append(all.waits, p.waits...), max(all.memory, p.memory)}
		until := t.due((i + 1) * t.messages.rows / len(t.periods)).Sub(t.began)
		rows = append(rows, p.row(fmt.Sprint("up to ", until.Round(100*time.Millisecond))))
	}
	r.table(fmt.Sprintf("latency: %s messages a second, until queryable in postgres", count(t.rate)),
		[]string{"", "50th percentile s", "99th", "longest", "peak MB"}, append(rows, all.row("all")))
}

func (p period) row(label string) []string {
	waits := slices.Sorted(slices.Values(p.waits))
	percentile := func(n int) string { return fmt.Sprintf("%.2f", waits[(len(waits)*n+99)/100-1]) }
	return []string{label, percentile(50), percentile(99), percentile(100), megabytes(p.memory)}
}
