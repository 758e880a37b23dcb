package stream

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync/atomic"
	"time"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/retry"
	"github.com/starload/starload/sdk"
)

// feed is the reading of one source, or of a snapshot's several, across all its attempts.
type feed struct {
	*Config
	number        int // of its first source
	sources       []*source
	announce      func() // that it has caught up
	becomeEndless func()

	hasCaughtUp atomic.Bool
	endless     atomic.Bool // the source is a stream
	progressed  bool        // this attempt has committed something
	recent      Counts      // of the latest rows, for max_rejects
}

type source struct {
	pipeline.Source
	number    int
	evaluator *evaluator

	instance sdk.Source
	stored   sdk.Positions // as this worker last read or wrote them; only the committer changes them
	undone   []string
}

func (f *feed) caughtUp() {
	if !f.hasCaughtUp.Swap(true) {
		f.announce()
	}
}

// persist runs a feed, and starts it again from the last commit after each failure that may pass.
func persist[B any](ctx context.Context, f *feed, open func(context.Context) (Loader[B], error)) error {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(f.Drain, stop)()
	f.becomeEndless = func() {
		if !f.Once && !f.endless.Swap(true) {
			context.AfterFunc(f.Halt, stop)
			f.Endless()
		}
	}
	read := func(reading context.Context, caughtUp func() error) error {
		return attempt(ctx, reading, f, open, caughtUp)
	}
	backoff := retry.Backoff{Log: f.Env.Log}
	for {
		f.progressed = false
		var err error
		if f.sources[0].Traits.Partitioned {
			f.becomeEndless()
			err = read(reading, func() error { return nil })
		} else {
			err = f.leased(reading, read)
		}
		if err == nil {
			f.caughtUp()
			return nil
		}
		if f.progressed {
			backoff.Reset()
		}
		backoff.Endless = f.endless.Load()
		if err = backoff.Wait(reading, err); err == nil {
			continue
		}
		if drained := reading.Err() != nil && ctx.Err() == nil; !drained || !errors.Is(err, context.Canceled) && !sdk.IsRetry(err) {
			return err
		}
		if f.endless.Load() {
			return nil
		}
		return ErrInterrupted
	}
}

// attempt reads until the sources end, reading is cancelled, or something fails.
func attempt[B any](
	ctx, reading context.Context, f *feed, open func(context.Context) (Loader[B], error), caughtUp func() error,
) (err error) {
	for _, s := range f.sources {
		if err := f.readPositions(reading, s); err != nil {
			return err
		}
		if s.instance, err = pipeline.Open[sdk.Source](reading, s.Block, f.Env); err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, sdk.Close(s.instance)) }()
	}
	return pump(ctx, reading, f, open, caughtUp, f.read)
}

// pump commits all that read sends.
func pump[B any](
	ctx, reading context.Context, f *feed, open func(context.Context) (Loader[B], error), caughtUp func() error,
	read func(context.Context, intake) error,
) (err error) {
	loader, err := open(reading)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, loader.Close()) }()

	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	reading, stop := context.WithCancel(reading)
	defer stop()
	q := newQueue(ctx, f, loader, caughtUp)
	var readErr error
	go func() {
		defer q.close()
		readErr = read(reading, q)
		if readErr != nil && reading.Err() != nil {
			readErr = reading.Err()
		}
	}()
	err = commitAll(ctx, f, loader, q)
	stop()
	abandon()
	q.wait()
	return cmp.Or(err, readErr)
}

func (f *feed) readPositions(ctx context.Context, s *source) error {
	return ledger.Transact(ctx, f.Warehouse, func(tx sdk.Tx) (err error) {
		if s.stored, err = f.reader(s).Positions(ctx, tx); err == nil && f.Mode == sdk.Append && len(s.stored) > 0 {
			s.undone, err = ledger.UndoneInputs(ctx, tx, f.Stream.Table)
		}
		return err
	})
}

func (f *feed) reader(s *source) ledger.Reader {
	return ledger.Reader{Table: f.Stream.Table, Scope: s.Scope}
}

func (f *feed) request(s *source) sdk.Request {
	return sdk.Request{
		Fields: s.evaluator.fields, Positions: maps.Clone(s.stored), Mode: f.Mode, Timezone: f.Zone, Once: f.Once, Undone: s.undone,
		Records: f.Records || len(s.evaluator.read)+len(s.evaluator.constants) < len(f.Stream.Values),
	}
}

func (f *feed) read(ctx context.Context, q intake) error {
	if len(f.sources) > 1 {
		return f.readTogether(ctx, q)
	}
	s := f.sources[0]
	out := &output{intake: q, source: s, snapshot: f.Mode == sdk.Snapshot}
	if err := s.instance.Read(ctx, f.request(s), out); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err // a drained source may return nil in the middle of a load
	}
	return out.finish(ctx)
}

// lastRead makes the times of reading distinct and rising, within the process.
var lastRead atomic.Int64

func newLoad(described sdk.Load) *Load {
	for {
		last := lastRead.Load()
		if now := max(time.Now().UnixMicro(), last+1); lastRead.CompareAndSwap(last, now) {
			return &Load{Load: described, ReadAt: time.UnixMicro(now).UTC(), moved: map[*source]sdk.Positions{}}
		}
	}
}

func (l *Load) move(s *source, moved sdk.Positions) {
	if l.moved[s] == nil {
		l.moved[s] = sdk.Positions{}
	}
	maps.Copy(l.moved[s], moved)
}
