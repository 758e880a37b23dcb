package stream

import (
	"context"
	"maps"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// The queue is long enough for the cores to go on preparing while a group of batches is written.
const (
	queueBytes  = 64 << 20
	queueEvents = 4096
	// rowOverhead is about what preparing adds to a row, which is more than a narrow one had.
	rowOverhead = 64
)

// event is one step of a source. Exactly one of batch, end and after is set.
type event[B any] struct {
	load  *Load
	batch *prepared[B]
	end   bool
	after func() error // runs once all that came before has committed
}

// prepared is a batch on its way through a core. Its fields may be read once ready is closed.
type prepared[B any] struct {
	ready       chan struct{}
	load        *Load
	size        int64
	done, total int64

	payload B
	counts  Counts
	bad     []BadRow
	err     error
}

// queue keeps a source's events in order while their batches are prepared side by side.
type queue[B any] struct {
	ctx        context.Context // of the preparing, which outlives the reading
	feed       *feed
	loader     Loader[B]
	onCaughtUp func() error

	events  chan event[B]
	room    *semaphore.Weighted
	cores   *semaphore.Weighted
	running sync.WaitGroup // the producer and the batches in preparation
}

func newQueue[B any](ctx context.Context, f *feed, loader Loader[B], onCaughtUp func() error) *queue[B] {
	q := &queue[B]{
		ctx: ctx, feed: f, loader: loader, onCaughtUp: onCaughtUp, events: make(chan event[B], queueEvents),
		room: semaphore.NewWeighted(queueBytes), cores: semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))),
	}
	q.running.Add(1)
	return q
}

func (q *queue[B]) close() {
	close(q.events)
	q.running.Done()
}

func (q *queue[B]) wait() { q.running.Wait() }

func (q *queue[B]) put(ctx context.Context, e event[B]) error {
	select {
	case q.events <- e:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (q *queue[B]) send(ctx context.Context, load *Load, from *source, batch *sdk.Batch) error {
	if batch.Rows.NumRows() == 0 {
		return nil
	}
	size := column.Size(batch.Rows.Columns()...) + column.Size(batch.Records) + rowOverhead*int(batch.Rows.NumRows())
	p := &prepared[B]{ready: make(chan struct{}), load: load, size: min(int64(size), queueBytes), done: batch.Done, total: batch.Total}
	if err := q.room.Acquire(ctx, p.size); err != nil {
		return err
	}
	q.running.Go(func() {
		defer close(p.ready)
		if p.err = q.cores.Acquire(q.ctx, 1); p.err != nil {
			return
		}
		defer q.cores.Release(1)
		rows := from.evaluator.evaluate(load, batch)
		p.payload, p.err = q.loader.Prepare(q.ctx, rows)
		p.counts, p.bad = rows.counts, rows.badRows(from.evaluator.stream.Mentions)
		rows.trace(p.bad, from, q.feed.AsOf)
	})
	return q.put(ctx, event[B]{load: load, batch: p})
}

func (q *queue[B]) end(ctx context.Context, load *Load) error {
	return q.put(ctx, event[B]{load: load, end: true})
}

func (q *queue[B]) caughtUp(ctx context.Context) error {
	return q.put(ctx, event[B]{after: func() error {
		q.feed.becomeEndless()
		q.feed.caughtUp()
		return q.onCaughtUp()
	}})
}

func (q *queue[B]) positions(ctx context.Context, of *source) (sdk.Positions, error) {
	answer := make(chan sdk.Positions, 1)
	err := q.put(ctx, event[B]{after: func() error {
		err := q.feed.readPositions(q.ctx, of)
		if err == nil {
			answer <- maps.Clone(of.stored)
		}
		return err
	}})
	if err != nil {
		return nil, err
	}
	select {
	case stored := <-answer:
		return stored, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
