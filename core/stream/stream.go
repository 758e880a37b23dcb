// Package stream drives a dimension's or fact's sources. It is the part that the two share: reading, computing values
// on all cores, setting bad rows aside, and committing each load once, with its positions, in source order.
//
//	source ─► queue: evaluate and Loader.Prepare, side by side ─► committer: Writer.Write and Commit, in order
package stream

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
)

// Config says how to run a stream.
type Config struct {
	Stream   *pipeline.Stream
	Mode     sdk.Mode
	Ordering *pipeline.Value // says when a row took effect, or nil
	Records  bool            // the loader may reject rows

	Warehouse sdk.Warehouse
	Env       sdk.Env
	Zone      *time.Location
	AsOf      time.Time // the run's time, if it was given one
	Tally     *Tally

	Once   bool
	Replay *Replay // or nil
	// Provisional says that a commit may yet be rolled back, so sources are not to hear of it.
	Provisional bool
	// Drain ends all reading, and Halt the reading of sources that would never end. Checkpointed loads still commit.
	Drain, Halt context.Context
	// CaughtUp is called once, when all that the sources held at the start has committed.
	CaughtUp func()
	// Endless is called for each source that turns out never to end.
	Endless func()
}

// ErrInterrupted says that a stream was drained before it had caught up.
var ErrInterrupted = errors.New("interrupted; what was committed stays, and the same command loads the rest")

// Loader is the part of loading that is particular to dimensions or to facts. B is its form of a batch.
type Loader[B any] interface {
	// Prepare does what it can to a batch without writing, and may reject rows. Calls run side by side.
	// The result should hold on to no more than it needs.
	Prepare(ctx context.Context, rows *Rows) (B, error)
	// Begin starts a commit, of either one load or several that a single Write will bring.
	Begin(ctx context.Context, loads []*Load) (Writer[B], error)
	Close() error
}

// Writer is one commit.
type Writer[B any] interface {
	// Tx returns the transaction, in which the stream also stores rejects and positions.
	Tx() sdk.Tx
	// Write takes the next batches, in source order, and returns any rows that turned out to be bad.
	Write(ctx context.Context, batches []B) ([]BadRow, error)
	// Commit commits, and counts what the batches did.
	Commit(ctx context.Context) (Counts, error)
	// Close rolls back unless Commit succeeded.
	Close()
}

// Load is a unit of rows that commits whole.
type Load struct {
	sdk.Load
	ReadAt time.Time // later than that of every load before it
	ID     int64     // a fact's load_id, once the Writer has given it one
	// Replays is the fact's load whose bad rows these are, or 0.
	Replays int64

	replayed []ledger.Reject // by row of its one batch
	stood    Standing        // when the first of them was read
	moved    map[*source]sdk.Positions
	counts   Counts
	firstBad BadRow
}

// Run reads a stream's sources until they end or are drained. Each starts when the one before it has caught up.
// A loader is opened for each source, and again after each failure that is retried.
func Run[B any](ctx context.Context, config Config, open func(context.Context) (Loader[B], error)) error {
	feeds, err := plan(&config)
	if err != nil {
		return err
	}
	if config.Replay != nil {
		return replay(ctx, &config, feeds, open)
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, f := range feeds {
		caughtUp := make(chan bool, 2)
		f.announce = func() { caughtUp <- true }
		group.Go(func() error {
			defer func() { caughtUp <- false }()
			return persist(ctx, f, open)
		})
		if !<-caughtUp {
			return group.Wait()
		}
	}
	config.CaughtUp()
	return group.Wait()
}

// plan gives each source a feed of its own, except that the sources of a snapshot are read together.
func plan(config *Config) ([]*feed, error) {
	var feeds []*feed
	for i, declared := range config.Stream.Sources {
		e, err := newEvaluator(config.Stream, declared, config.Ordering, config.Zone)
		if err != nil {
			return nil, err
		}
		if i == 0 || !config.snapshots() {
			feeds = append(feeds, &feed{Config: config, number: i})
		}
		last := feeds[len(feeds)-1]
		last.sources = append(last.sources, &source{Source: declared, number: i, evaluator: e})
	}
	return feeds, nil
}

func (c *Config) snapshots() bool { return c.Mode == sdk.Snapshot || c.Mode == sdk.DatedSnapshots }
