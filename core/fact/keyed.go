package fact

import (
	"context"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/aggregate"
	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// checkGrain rejects the rows of a keyed fact that cannot be placed: those that lack a part of the key, or a sequence.
// A source's own delete, such as a tombstone, has no values to take a sequence from, so it follows what came before it.
func (p *Provider) checkGrain(rows *stream.Rows) {
	require := func(v *pipeline.Value, setting string, unless arrow.Array) {
		spared := func(int) bool { return false }
		if unless != nil {
			spared = column.View(unless).True
		}
		values := rows.Value(v)
		for row := 0; values != nil && values.NullN() > 0 && row < values.Len(); row++ {
			if values.IsNull(row) && !spared(row) {
				rows.Reject(row, v.Name+": the fact's `"+setting+"` needs a value, and this is empty")
			}
		}
	}
	for _, v := range p.Key {
		require(v, "key", nil)
	}
	require(p.Sequence, "sequence", rows.Batch.Deletes)
}

// incoming is a group of a keyed fact's rows, in source order.
type incoming struct {
	rows    arrow.RecordBatch
	deleted []bool
	facts   []int32 // by row, the number of its key
	index   naturalkey.Index
	keys    sdk.Filter // picks the stored rows that have one of the keys
}

func (w *writer) gather(parts []sdk.SinkRows) *incoming {
	in := &incoming{}
	records := make([]arrow.RecordBatch, len(parts))
	for i, part := range parts {
		first := len(in.deleted)
		records[i], in.deleted = part.Rows, append(in.deleted, make([]bool, part.Rows.NumRows())...)
		if part.Deletes != nil {
			deletes := column.View(part.Deletes)
			for row := range deletes.Len() {
				in.deleted[first+row] = deletes.True(row)
			}
		}
	}
	in.rows = column.ConcatRows(w.Fields, records...)
	keys := w.project(in.rows, w.Key)
	var firsts []int32
	in.facts, firsts = in.index.Distinct(naturalkey.Digests(keys.Columns(), len(in.deleted)))
	in.keys = sdk.Matching(column.TakeRows(keys, firsts))
	return in
}

// project returns some stored columns of the fact's rows.
func (w *writer) project(rows arrow.RecordBatch, values []*pipeline.Value) arrow.RecordBatch {
	fields, arrays := make([]column.Field, len(values)), make([]arrow.Array, len(values))
	for i, v := range values {
		fields[i], arrays[i] = v.Field, rows.Column(w.At(v))
	}
	return column.Record(fields, arrays...)
}

const noSequence = math.MinInt64

// standing is what is known of one key of a fact.
type standing struct {
	sequence           int64
	holder             int64 // the load that wrote its row or tombstone; -1 if that is not known, and 0 if there is none
	winner             int32 // the incoming row that prevails, or -1
	stored, tombstoned bool
	live               bool // as the rows are applied
}

// merge applies rows to a keyed fact: the later row of a key replaces or deletes the earlier.
func (w *writer) merge(ctx context.Context, parts []sdk.SinkRows) error {
	in := w.gather(parts)
	if len(in.facts) == 0 {
		return nil
	}
	facts, err := w.readStandings(ctx, in)
	if err != nil {
		return err
	}
	var sequences *column.Vector
	if w.Sequence != nil {
		sequences = column.View(in.rows.Column(w.At(w.Sequence)))
	}
	ids := column.View(in.rows.Column(len(w.Fields) - 1))
	for row, n := range in.facts {
		f, deleted, load := &facts[n], in.deleted[row], w.byID[ids.Int(row)]
		if f.holder != 0 && f.holder != load.ID || deleted && sequences != nil {
			load.Displaced++
		}
		if sequences != nil && !sequences.IsNull(row) {
			if sequences.Int(row) < f.sequence {
				w.counts.Overwritten++ // by a row that came before it
				continue
			}
			f.sequence = sequences.Int(row)
		}
		switch {
		case deleted && f.live:
			w.counts.Deleted, load.Net = w.counts.Deleted+1, load.Net-1
		case deleted:
		case f.live:
			w.counts.Overwritten++
		default:
			w.counts.New, load.Net = w.counts.New+1, load.Net+1
		}
		f.winner, f.live, f.holder = int32(row), !deleted, load.ID
	}
	return w.store(ctx, in, facts)
}

func (w *writer) readStandings(ctx context.Context, in *incoming) ([]standing, error) {
	facts := slices.Repeat([]standing{{sequence: noSequence, winner: -1}}, in.index.Len())
	read := func(table string, fields []column.Field, live bool) error {
		return w.tx.Scan(ctx, table, fields, in.keys, func(batch arrow.RecordBatch) error {
			v := column.Views(batch.Columns()[len(w.Key):])
			for row, id := range naturalkey.Digests(batch.Columns()[:len(w.Key)], int(batch.NumRows())) {
				f := &facts[in.index.Find(id)]
				if f.stored, f.live, f.tombstoned, f.holder = live, live, !live, -1; live {
					f.holder = v[len(v)-1].Int(row)
				}
				if w.Sequence != nil && !v[0].IsNull(row) {
					f.sequence = v[0].Int(row)
				}
			}
			return nil
		})
	}
	fields, _ := column.Fields(in.keys.By.Schema())
	loadID := w.Fields[len(w.Fields)-1]
	if w.Sequence == nil {
		return facts, read(w.Table, append(fields, loadID), true)
	}
	if err := read(w.Tombstones, w.TombstoneFields(), false); err != nil {
		return nil, err
	}
	return facts, read(w.Table, append(fields, w.Sequence.Field, loadID), true)
}

// keysOfStored returns the keys whose stored rows are about to be replaced or deleted.
func (w *writer) keysOfStored(in *incoming, facts []standing) arrow.RecordBatch {
	var keys []int32
	for n, f := range facts {
		if f.stored && f.winner >= 0 {
			keys = append(keys, int32(n))
		}
	}
	return column.TakeRows(in.keys.By, keys)
}

// store writes each key's winning row.
func (w *writer) store(ctx context.Context, in *incoming, facts []standing) error {
	winners := func(wanted func(standing) bool) arrow.RecordBatch {
		var rows []int32
		for _, f := range facts {
			if f.winner >= 0 && wanted(f) {
				rows = append(rows, f.winner)
			}
		}
		return column.TakeRows(in.rows, rows)
	}
	byKey := func(rows arrow.RecordBatch) sdk.Filter { return sdk.Matching(rows, w.KeyNames()...) }
	// The ledger, not this worker's pipeline file, knows whether the fact has aggregates.
	if err := aggregate.Note(ctx, w.tx, w.Table, byKey(w.keysOfStored(in, facts))); err != nil {
		return err
	}
	if _, err := w.tx.Delete(ctx, w.Table, byKey(winners(func(f standing) bool { return f.stored && !f.live }))); err != nil {
		return err
	}
	others := slices.DeleteFunc(slices.Clone(w.Fields), func(f column.Field) bool { return slices.Contains(w.KeyNames(), f.Name) })
	if _, err := w.tx.Update(ctx, w.Table, byKey(winners(func(f standing) bool { return f.stored && f.live })), sdk.Copying(others)); err != nil {
		return err
	}
	if err := w.tx.Append(ctx, w.Table, winners(func(f standing) bool { return !f.stored && f.live })); err != nil || w.Sequence == nil {
		return err
	}
	if _, err := w.tx.Delete(ctx, w.Tombstones, byKey(winners(func(f standing) bool { return f.tombstoned }))); err != nil {
		return err
	}
	isDead := func(f standing) bool { return f.winner >= 0 && !f.live && f.sequence != noSequence }
	sequences := column.NewBuilder(w.Sequence.Type, 0)
	for _, f := range facts {
		if isDead(f) {
			sequences.AppendInt(f.sequence)
		}
	}
	dead := w.project(winners(isDead), w.Key)
	return w.tx.Append(ctx, w.Tombstones, column.Record(w.TombstoneFields(), append(dead.Columns(), sequences.Finish())...))
}
