package fact

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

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
	loads  map[*stream.Load]*ledger.Load
	gates  []ledger.Gate // by link
	counts stream.Counts
}

func (l *loader) Begin(ctx context.Context, _ []*stream.Load) (stream.Writer[*batch], error) {
	locks := l.sinks.locks()
	if l.keyed() && l.InWarehouse {
		locks = append(locks, ledger.TableLock(l.Table))
	}
	tx, err := l.Warehouse.Begin(ctx, locks...)
	if err != nil {
		return nil, err
	}
	w := &writer{loader: l, tx: tx, loads: map[*stream.Load]*ledger.Load{}}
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
	batches = slices.DeleteFunc(batches, func(b *batch) bool { return b.rows == 0 })
	if err := w.settle(ctx, batches); err != nil {
		return nil, err
	}
	parts := make([]sdk.SinkRows, len(batches))
	for i, b := range batches {
		record, err := w.assemble(ctx, b)
		if err != nil {
			return nil, err
		}
		parts[i] = sdk.SinkRows{Rows: record, Origin: b.origin, Numbers: b.numbers, Key: w.KeyNames(), Deletes: b.deletes}
	}
	if err := w.complete(ctx, batches, parts); err != nil {
		return nil, err
	}
	bad, err := w.sinks.write(ctx, parts)
	if err != nil {
		return nil, err
	}
	if w.keyed() && w.InWarehouse {
		return bad, w.merge(ctx, parts)
	}
	for _, part := range parts {
		if w.counts.New += part.Rows.NumRows(); w.InWarehouse {
			if err := w.tx.Append(ctx, w.Table, part.Rows); err != nil {
				return nil, err
			}
		}
	}
	return bad, nil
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
func (w *writer) assemble(ctx context.Context, b *batch) (arrow.RecordBatch, error) {
	load := w.loads[b.load]
	if load == nil {
		id, err := w.LoadIDs.next(ctx)
		if err != nil {
			return nil, err
		}
		load = &ledger.Load{ID: id, Table: w.Table, Name: b.load.Name, LoadedAt: time.Now()}
		w.loads[b.load] = load
	}
	load.Rows += int64(b.rows)
	columns := make([]arrow.Array, 0, len(w.Fields))
	for i, link := range w.Chain {
		columns = append(columns, link.Array(b.lookups[i]))
	}
	columns = append(append(columns, b.columns...), column.Ints(column.BigInt, slices.Repeat([]int64{load.ID}, b.rows)...))
	return column.Record(w.Fields, columns...), nil
}

func (w *writer) Commit(ctx context.Context) (stream.Counts, error) {
	loads := make([]ledger.Load, 0, len(w.loads))
	for _, load := range w.loads {
		loads = append(loads, *load)
	}
	if err := ledger.AddLoads(ctx, w.tx, loads...); err != nil {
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
