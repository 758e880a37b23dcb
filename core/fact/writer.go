package fact

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/lookup"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// writer is one commit of facts.
type writer struct {
	*loader
	tx     sdk.Tx
	begun  []*stream.Load
	loads  map[input]*ledger.Load
	byID   map[int64]*ledger.Load
	gates  []ledger.Gate // by link
	counts stream.Counts
	ids    arrow.Array // see loadColumn
}

func (l *loader) Begin(ctx context.Context, loads []*stream.Load) (stream.Writer[*batch], error) {
	revises := slices.ContainsFunc(loads, func(load *stream.Load) bool { return load.Replaces || load.Replays != 0 })
	w, err := l.begin(ctx, l.keyed() && (l.InWarehouse || l.Waiting != "") || revises)
	if err == nil {
		w.begun = loads
	}
	return w, err
}

// begin starts a commit, which needs the table's lock if it alters rows that are there.
func (l *loader) begin(ctx context.Context, alters bool) (*writer, error) {
	locks := l.sinks.locks()
	if alters {
		locks = append(locks, ledger.TableLock(l.Table))
	}
	tx, err := l.Warehouse.Begin(ctx, locks...)
	if err != nil {
		return nil, err
	}
	w := &writer{loader: l, tx: tx, loads: map[input]*ledger.Load{}, byID: map[int64]*ledger.Load{}}
	for _, link := range l.Chain {
		var times column.Field
		if link.At != nil {
			times = link.At.Field
		}
		w.gates = append(w.gates, link.Gate(l.Table, times))
	}
	return w, nil
}

func (w *writer) Tx() sdk.Tx { return w.tx }

func (w *writer) Close() { w.tx.Rollback() }

func (w *writer) Write(ctx context.Context, batches []*batch) ([]stream.BadRow, error) {
	for _, b := range batches {
		load, err := w.loadOf(ctx, b.input)
		if err != nil {
			return nil, err
		}
		if load.Resumes == 0 {
			load.Read += b.counts.Read
		} else { // replayed rows were read before, and counted as rejected
			load.Rejected -= b.counts.Read
		}
		load.Skipped, load.Rejected = load.Skipped+b.counts.Skipped, load.Rejected+b.counts.Rejected
	}
	batches, err := w.holdBack(ctx, batches)
	if err != nil {
		return nil, err
	}
	batches = slices.DeleteFunc(batches, func(b *batch) bool { return b.rows == 0 })
	parts, bad, err := w.finish(ctx, batches)
	if err != nil {
		return nil, err
	}
	for i, b := range batches {
		refused, err := w.sinks.write(ctx, &parts[i])
		if err != nil {
			return nil, err
		}
		load := w.loads[b.input]
		bad, load.Rows, load.Merged = append(bad, charge(load, refused)...), load.Rows+parts[i].Rows.NumRows(), load.Merged || b.absent != nil
	}
	if w.keyed() && w.InWarehouse {
		return bad, w.merge(ctx, parts)
	}
	for i, part := range parts {
		w.loads[batches[i].input].Net += part.Rows.NumRows()
		if w.counts.New += part.Rows.NumRows(); w.InWarehouse && !w.Rehearsing {
			if err := w.tx.Append(ctx, w.Table, part.Rows); err != nil {
				return nil, err
			}
		}
	}
	return bad, nil
}

// finish returns each batch as whole rows of the table. Rows that turn out bad are taken out of their batches, and it
// starts again, so that nothing of them is carried into later rows.
func (w *writer) finish(ctx context.Context, batches []*batch) (parts []sdk.SinkRows, bad []stream.BadRow, err error) {
	for {
		if err := w.settle(ctx, batches); err != nil {
			return nil, nil, err
		}
		parts = make([]sdk.SinkRows, len(batches))
		for i, b := range batches {
			parts[i] = sdk.SinkRows{Rows: w.assemble(b), Origin: b.origin, Numbers: b.numbers, Key: w.KeyNames(), Deletes: b.deletes}
		}
		faults, err := w.complete(ctx, batches, parts)
		if err != nil || len(faults) == 0 {
			return parts, bad, err
		}
		first := 0
		for i, b := range batches {
			good := []int32{}
			for row := range b.rows {
				if reason, faulty := faults[first+row]; faulty {
					bad = append(bad, charge(w.loads[b.input], []stream.BadRow{badRow(parts[i], row, reason)})...)
				} else {
					good = append(good, int32(row))
				}
			}
			if first += b.rows; len(good) < b.rows {
				batches[i] = b.take(good)
				if err := w.lookUp(ctx, batches[i], slices.Repeat([]bool{true}, len(good))); err != nil {
					return nil, nil, err
				}
			}
		}
	}
}

// charge counts bad rows against a load.
func charge(load *ledger.Load, bad []stream.BadRow) []stream.BadRow {
	load.Rejected += int64(len(bad))
	for i := range bad {
		bad[i].LoadID = load.Reader()
	}
	return bad
}

// loadOf returns the commit's account of an input.
func (w *writer) loadOf(ctx context.Context, in input) (*ledger.Load, error) {
	if load := w.loads[in]; load != nil {
		return load, nil
	}
	id, err := w.LoadIDs.next(ctx)
	if err != nil {
		return nil, err
	}
	load := &ledger.Load{ID: id, Table: w.Table, Name: in.name, Resumes: in.resumes, LoadedAt: time.Now()}
	if w.loads[in], w.byID[id] = load, load; in.load != nil {
		in.load.ID, load.Whole = id, in.load.Whole
	}
	return load, nil
}

// settle commits the placeholders that the batches need. They commit ahead of their facts, so that a long load holds
// no dimension's lock.
func (w *writer) settle(ctx context.Context, batches []*batch) error {
	results := make([]*lookup.Result, len(batches))
	for i, link := range w.Chain {
		for j, b := range batches {
			results[j] = b.lookups[i]
			link.Cover(&w.gates[i], results[j])
		}
		placeholders, err := link.Settle(ctx, results...)
		if err != nil {
			return err
		}
		w.Tally.Add(stream.Counts{Placeholders: placeholders})
	}
	return nil
}

// assemble returns a settled batch as rows of the fact's table.
func (w *writer) assemble(b *batch) arrow.RecordBatch {
	columns := make([]arrow.Array, 0, len(w.Fields))
	for i, link := range w.Chain {
		columns = append(columns, link.Array(b.lookups[i]))
	}
	columns = append(append(columns, b.columns...), w.loadColumn(w.loads[b.input].ID, b.rows))
	return column.Record(w.Fields, columns...)
}

// loadColumn returns so many rows of a load_id. The batches of a load share one array.
func (w *writer) loadColumn(id int64, rows int) arrow.Array {
	if w.ids == nil || w.ids.Len() < rows || column.View(w.ids).Int(0) != id {
		w.ids = column.Ints(column.BigInt, slices.Repeat([]int64{id}, rows+1)...)
	}
	return array.NewSlice(w.ids, 0, int64(rows))
}

func (w *writer) Commit(ctx context.Context) (stream.Counts, error) {
	var loads []ledger.Load
	var events []ledger.Event
	for _, id := range slices.Sorted(maps.Keys(w.byID)) {
		load := w.byID[id]
		if load.Read > 0 || load.Waiting != 0 || load.Rejected != 0 {
			loads = append(loads, *load)
		}
		if load.Rows > 0 {
			events = append(events, ledger.Event{Table: w.Table, Kind: ledger.WasLoaded, Rows: load.Rows, Input: load.Name})
		}
	}
	if err := ledger.AddLoads(ctx, w.tx, loads...); err != nil {
		return w.counts, err
	}
	if err := w.replace(ctx); err != nil {
		return w.counts, err
	}
	if err := ledger.Announce(ctx, w.tx, events...); err != nil {
		return w.counts, err
	}
	if w.InWarehouse {
		if err := ledger.AddGates(ctx, w.tx, w.gates...); err != nil {
			return w.counts, err
		}
	}
	return w.counts, w.sinks.commit(ctx, w.tx)
}

// LoadIDs hands out the values of load_id. It reserves them in blocks that grow, so that a run of one file takes one
// and a stream seldom waits. It is safe for concurrent use.
type LoadIDs struct {
	Warehouse sdk.Warehouse

	mu               sync.Mutex
	free, end, block int64
}

func (ids *LoadIDs) next(ctx context.Context) (int64, error) {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	if ids.free == ids.end {
		ids.block = min(max(2*ids.block, 1), 4096)
		first, err := ledger.ReserveLoads(ctx, ids.Warehouse, ids.block)
		if err != nil {
			return 0, err
		}
		ids.free, ids.end = first, first+ids.block
	}
	ids.free++
	return ids.free - 1, nil
}
