package fact

import (
	"context"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/lookup"
	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// findAbsent marks, by column of the table, the good rows that leave it as it is: because the source says that it is
// unchanged, or because it is empty and the fact is partial. It returns nil if there are none.
func (l *loader) findAbsent(rows *stream.Rows, good []int32) [][]bool {
	absent, found := make([][]bool, len(l.Fields)), false
	mark := func(at int, values []*pipeline.Value, arrays []arrow.Array) {
		if !slices.ContainsFunc(values, func(v *pipeline.Value) bool { return l.Partial || rows.Unchanged(v) != nil }) {
			return
		}
		for row := range rows.Len() {
			if good != nil && !rows.IsGood(row) {
				continue
			}
			unchanged := slices.ContainsFunc(values, func(v *pipeline.Value) bool { return rows.Unchanged(v) != nil && rows.Unchanged(v)[row] })
			empty := !slices.ContainsFunc(arrays, func(a arrow.Array) bool { return a.IsValid(row) })
			absent[at] = append(absent[at], unchanged || l.Partial && empty)
			found = found || unchanged || l.Partial && empty
		}
	}
	for i, link := range l.Chain {
		mark(i, link.By, naturalkey.Normalize(rows.Values(link.By), false))
	}
	for _, v := range l.Columns {
		mark(l.At(v), []*pipeline.Value{v}, []arrow.Array{rows.Value(v)})
	}
	if !found {
		return nil
	}
	return absent
}

// complete fills in what the parts' rows leave out from the rows of their keys before them, incoming or stored.
// If that fails for some rows, it returns why for the first of each key, and leaves the parts as they are.
func (w *writer) complete(ctx context.Context, batches []*batch, parts []sdk.SinkRows) (faults map[int]string, err error) {
	if !w.InWarehouse || !slices.ContainsFunc(batches, func(b *batch) bool { return b.absent != nil }) {
		return nil, nil
	}
	in := w.gather(parts)
	all, before, err := w.withStored(ctx, in)
	if err != nil {
		return nil, err
	}
	from := make([][]int32, len(w.Fields)) // by column and incoming row, the row of all that gives the value
	for c := range from {
		latest := slices.Clone(before)
		for _, b := range batches {
			for i := range b.rows {
				row := int32(len(from[c]))
				giver := &latest[in.facts[row]]
				if *giver < 0 || b.absent == nil || b.absent[c] == nil || !b.absent[c][i] {
					*giver = row
				}
				if from[c] = append(from[c], *giver); in.deleted[row] {
					*giver = -1
				}
			}
		}
	}
	columns := make([]arrow.Array, len(from))
	for c := range columns {
		columns[c] = column.Take(all.Column(c), from[c])
	}
	values, computed, faults := w.derive(columns)
	faulted := map[int32]bool{}
	for _, row := range slices.Sorted(maps.Keys(faults)) {
		if in.deleted[row] || faulted[in.facts[row]] {
			delete(faults, row)
		} else {
			faulted[in.facts[row]] = true
		}
	}
	if len(faults) > 0 {
		return faults, nil
	}
	if err := w.retime(ctx, columns, from, computed); err != nil {
		return nil, err
	}
	if err := w.lookUpDerived(ctx, columns, values, computed); err != nil {
		return nil, err
	}
	whole, first := column.Record(w.Fields, columns...), int64(0)
	for i, b := range batches {
		parts[i].Rows = whole.NewSlice(first, first+int64(b.rows))
		first += int64(b.rows)
	}
	return nil, nil
}

// withStored returns the incoming rows followed by the stored rows of their keys, and by key the index of its stored
// row, or -1.
func (w *writer) withStored(ctx context.Context, in *incoming) (arrow.RecordBatch, []int32, error) {
	records, stored, next := []arrow.RecordBatch{in.rows}, slices.Repeat([]int32{-1}, in.index.Len()), int32(len(in.facts))
	err := w.tx.Scan(ctx, w.Table, w.Fields, in.keys, func(batch arrow.RecordBatch) error {
		records = append(records, batch)
		for _, id := range naturalkey.Digests(w.project(batch, w.Key).Columns(), int(batch.NumRows())) {
			stored[in.index.Find(id)] = next
			next++
		}
		return nil
	})
	return column.ConcatRows(w.Fields, records...), stored, err
}

// retime looks a member up again wherever a completed row has it from one row and its time from another.
func (w *writer) retime(ctx context.Context, columns []arrow.Array, from [][]int32, computed []bool) error {
	for i, link := range w.Chain {
		if link.At == nil {
			continue
		}
		var mixed []int32
		for row, giver := range from[w.At(link.At)] {
			if giver != from[i][row] || computed[link.At.Index] {
				mixed = append(mixed, int32(row))
			}
		}
		result, err := link.Retime(ctx, columns[i], lookup.Instants(columns[w.At(link.At)], w.Zone), mixed)
		if err != nil {
			return err
		}
		link.Cover(&w.gates[i], result)
		columns[i] = link.Array(result)
	}
	return nil
}
