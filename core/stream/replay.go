package stream

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/retry"
	"github.com/starload/starload/sdk"
)

// Replay has a stream load its bad rows again, instead of reading its sources. They take the way of any other rows.
// Each leaves the rejects in the commit that loads it, and one that is still bad returns there under the same id.
type Replay struct {
	// Mended, unless it is nil, limits the replay to some rows. It gives, by id, the record to read for each.
	Mended map[string]string
	// Plain reads the records of sources that cannot.
	Plain sdk.Rereader
}

// replayRows is the most bad rows in one load.
const replayRows = 8192

func replay[B any](ctx context.Context, config *Config, feeds []*feed, open func(context.Context) (Loader[B], error)) error {
	f := &feed{Config: config}
	for _, own := range feeds {
		f.sources = append(f.sources, own.sources...)
	}
	// Like a source's lease, this only saves work that the removal of the rejects would refuse.
	turn, err := f.Warehouse.Begin(f.Drain, sdk.Lock{Name: "replay of " + f.Stream.Table})
	if err != nil {
		return err
	}
	defer turn.Rollback()
	err = (&retry.Backoff{Log: f.Env.Log}).Do(f.Drain, func() error { return pump(ctx, f.Drain, f, open, nil, f.readRejects) })
	if err == nil {
		f.CaughtUp()
	} else if f.Drain.Err() != nil {
		return ErrInterrupted
	}
	return err
}

// readRejects sends the bad rows in the order in which they were first read, and as of that time.
func (f *feed) readRejects(ctx context.Context, q intake) (err error) {
	rows, err := f.returnedRows(ctx)
	if err != nil {
		return err
	}
	readers := map[*source]sdk.Rereader{}
	for len(rows) > 0 {
		first, count := rows[0], 1
		for count < min(len(rows), replayRows) && rows[count].ReadAt.Equal(first.ReadAt) && rows[count].LoadID == first.LoadID &&
			rows[count].Source == first.Source && rows[count].Origin == first.Origin {
			count++
		}
		from := f.sourceOf(first.provenance)
		if readers[from] == nil {
			env := f.Env
			env.DryRun = true
			instance, err := pipeline.Open[sdk.Source](ctx, from.Block, env)
			if err != nil {
				return err
			}
			defer func() { _ = sdk.Close(instance) }() // it has read nothing
			own, _ := instance.(sdk.Rereader)
			readers[from] = cmp.Or(own, f.Replay.Plain)
		}
		batch, err := rereadAll(ctx, readers[from], f.request(from), rows[:count])
		if err != nil {
			return err
		}
		load := &Load{Load: sdk.Load{Name: first.Input, Time: first.AsOf}, ReadAt: first.ReadAt, Replays: first.LoadID, stood: first.Stood}
		for _, v := range rows[:count] {
			load.replayed = append(load.replayed, v.Reject)
		}
		if err := cmp.Or(q.send(ctx, load, from, batch), ctx.Err()); err != nil {
			return err
		}
		if err := q.end(ctx, load); err != nil {
			return err
		}
		rows = rows[count:]
	}
	return nil
}

func (f *feed) returnedRows(ctx context.Context) (rows []returnedRow, err error) {
	var rejects []ledger.Reject
	err = ledger.Transact(ctx, f.Warehouse, func(tx sdk.Tx) (err error) {
		rejects, err = ledger.Rejects(ctx, tx, f.Stream.Table)
		return err
	})
	for _, reject := range rejects {
		v := returnedRow{Reject: reject}
		record, named := f.Replay.Mended[v.ID]
		if !named && f.Replay.Mended != nil || json.Unmarshal([]byte(v.Context), &v.provenance) != nil {
			continue
		}
		if record != v.Record {
			v.mended = record
		}
		rows = append(rows, v)
	}
	slices.SortFunc(rows, func(a, b returnedRow) int {
		return cmp.Or(a.ReadAt.Compare(b.ReadAt), strings.Compare(a.Origin, b.Origin), cmp.Compare(a.Number, b.Number))
	})
	return rows, err
}

// sourceOf returns the source that read a row, or the likeliest if the pipeline's have changed since.
func (f *feed) sourceOf(p provenance) *source {
	if p.Source < len(f.sources) && f.sources[p.Source].Scope == p.Scope {
		return f.sources[p.Source]
	}
	return f.sources[max(slices.IndexFunc(f.sources, func(s *source) bool { return s.Scope == p.Scope }), 0)]
}
