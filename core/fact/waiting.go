package fact

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// A replica issues no keys, so a fact whose member it lacks waits in a table, and commits there with its load.

// fate is what becomes of a row that may have to wait.
type fate uint8

const (
	passes    fate = iota
	waits          // for a member, or behind an earlier row of its key
	overtaken      // it would wait, but a later row of its key replaces all of it
)

// holdBack puts the rows that must wait in the waiting table, and returns the others.
func (w *writer) holdBack(ctx context.Context, batches []*batch) ([]*batch, error) {
	if w.Waiting == "" {
		return batches, nil
	}
	if w.keyed() {
		earlier, err := w.takeWaiting(ctx, w.keysOf(batches))
		if err != nil {
			return nil, err
		}
		batches = append(earlier, batches...)
	}
	lot := lot{id: rand.Int64()}
	for i, fates := range w.judge(batches) {
		if !slices.ContainsFunc(fates, func(f fate) bool { return f != passes }) {
			continue
		}
		held, going, spared := []int32{}, []int32{}, []bool{}
		for row, f := range fates {
			if f == waits {
				held = append(held, int32(row))
			} else {
				going, spared = append(going, int32(row)), append(spared, f == overtaken)
			}
		}
		if err := w.wait(ctx, &lot, batches[i].take(held)); err != nil {
			return nil, err
		}
		batches[i] = batches[i].take(going)
		if err := w.lookUp(ctx, batches[i], spared); err != nil {
			return nil, err
		}
	}
	return batches, nil
}

func (w *writer) keyOf(b *batch) []arrow.Array {
	parts := make([]arrow.Array, len(w.Key))
	for i, v := range w.Key {
		parts[i] = b.columns[slices.Index(w.Columns, v)]
	}
	return parts
}

func (w *writer) keysOf(batches []*batch) sdk.Filter {
	fields, keys := w.KeyFields(), make([]arrow.RecordBatch, len(batches))
	for i, b := range batches {
		keys[i] = column.Record(fields, w.keyOf(b)...)
	}
	return sdk.Matching(column.ConcatRows(fields, keys...))
}

// judge returns each row's fate. The rows of one key take effect in order, so they queue.
func (w *writer) judge(batches []*batch) [][]fate {
	type queue struct {
		rows     []*fate
		sequence int64
	}
	all, queues := make([][]fate, len(batches)), map[naturalkey.ID]queue{}
	for i, b := range batches {
		all[i] = make([]fate, b.rows)
		for l, link := range w.Chain {
			for row, key := range b.lookups[l].Keys {
				if key == sdk.NoKey && link.Waits() {
					all[i][row] = waits
				}
			}
		}
		if !w.keyed() || len(queues) == 0 && !slices.Contains(all[i], waits) {
			continue
		}
		sequenceOf := w.sequences(b)
		for row, id := range naturalkey.Digests(w.keyOf(b), b.rows) {
			q, queued := queues[id]
			partial := slices.ContainsFunc(b.absent, func(absent []bool) bool { return absent != nil && absent[row] })
			if !queued {
				q.sequence = math.MinInt64
			}
			if own := &all[i][row]; *own == waits || queued && (partial || sequenceOf(row) < q.sequence) {
				*own, queues[id] = waits, queue{append(q.rows, own), max(q.sequence, sequenceOf(row))}
				continue
			}
			for _, earlier := range q.rows {
				*earlier = overtaken
			}
			delete(queues, id)
		}
	}
	return all
}

func (w *writer) sequences(b *batch) func(row int) int64 {
	if w.Sequence == nil {
		return func(int) int64 { return 0 }
	}
	return column.View(b.columns[slices.Index(w.Columns, w.Sequence)]).Int
}

// lot is the rows that one write leaves waiting.
type lot struct{ id, rows int64 }

func (w *writer) wait(ctx context.Context, in *lot, b *batch) error {
	load, err := w.loadOf(ctx, b.input)
	if err != nil || b.rows == 0 {
		return err
	}
	load.Waiting, w.counts.Waiting = load.Waiting+int64(b.rows), w.counts.Waiting+int64(b.rows)
	places, absent := make([]int64, b.rows), make([]string, b.rows)
	for row := range places {
		places[row] = in.rows + int64(row)
		for c, marks := range b.absent {
			if marks != nil && marks[row] {
				absent[row] += "\n" + w.Fields[c].Name + "\n"
			}
		}
	}
	in.rows += int64(b.rows)
	deletes, reader := b.deletes, load.ID
	if deletes == nil {
		deletes = column.Nulls(schema.WaitingDeletes.Type, b.rows)
	}
	if b.resumes != 0 {
		reader = b.resumes
	}
	same := column.TakeAll([]arrow.Array{
		column.Ints(column.BigInt, in.id), column.Ints(column.BigInt, reader), column.Texts(b.name), column.Texts(b.origin),
	}, make([]int32, b.rows))
	own := []arrow.Array{
		same[0], column.Ints(column.BigInt, places...), same[1], same[2], same[3], column.Ints(column.BigInt, b.numbers...), deletes, column.Texts(absent...),
	}
	return w.tx.Append(ctx, w.Waiting, column.Record(w.WaitingFields(), slices.Concat(own, b.columns, slices.Concat(b.by...))...))
}

// takeWaiting takes rows out of the waiting table.
func (w *writer) takeWaiting(ctx context.Context, where sdk.Filter) ([]*batch, error) {
	batches, err := w.readWaiting(ctx, where)
	if err != nil || len(batches) == 0 {
		return nil, err
	}
	return batches, w.remove(ctx, batches, where)
}

func (w *writer) remove(ctx context.Context, batches []*batch, where sdk.Filter) error {
	for _, b := range batches {
		load, err := w.loadOf(ctx, b.input)
		if err != nil {
			return err
		}
		load.Waiting, w.counts.Waiting = load.Waiting-int64(b.rows), w.counts.Waiting-int64(b.rows)
	}
	_, err := w.tx.Delete(ctx, w.Waiting, where)
	return err
}

// readWaiting returns waiting rows in their order, looked up again.
func (w *writer) readWaiting(ctx context.Context, where sdk.Filter) (batches []*batch, err error) {
	record, err := sdk.Scanned(ctx, w.tx, w.Waiting, w.WaitingFields(), where)
	if err != nil {
		return nil, err
	}
	own := column.Views(record.Columns()[:len(schema.WaitingOwn)])
	lots, places, loads, inputs, origins := own[0], own[1], own[2], own[3], own[4]
	order := make([]int32, lots.Len())
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int {
		return slices.Compare([]int64{lots.Int(int(a)), places.Int(int(a))}, []int64{lots.Int(int(b)), places.Int(int(b))})
	})
	all := w.decodeWaiting(record)
	for len(order) > 0 {
		first, end := int(order[0]), 1
		for end < len(order) && loads.Equal(first, loads, int(order[end])) && origins.Equal(first, origins, int(order[end])) {
			end++
		}
		b := all.take(order[:end])
		b.input, b.origin = input{resumes: loads.Int(first), name: inputs.Text(first)}, origins.Text(first)
		if err := w.lookUp(ctx, b, nil); err != nil {
			return nil, err
		}
		batches, order = append(batches, b), order[end:]
	}
	return batches, nil
}

func (w *writer) decodeWaiting(record arrow.RecordBatch) *batch {
	own, rest := record.Columns()[:len(schema.WaitingOwn)], record.Columns()[len(schema.WaitingOwn):]
	all := &batch{rows: int(record.NumRows()), columns: rest[:len(w.Columns)]}
	if own[6].NullN() < all.rows {
		all.deletes = own[6]
	}
	rest = rest[len(w.Columns):]
	for _, link := range w.Chain {
		all.by, rest = append(all.by, rest[:len(link.By)]), rest[len(link.By):]
	}
	numbers, absent := column.View(own[5]), column.View(own[7])
	for row := range all.rows {
		all.numbers = append(all.numbers, numbers.Int(row))
		for c, f := range w.Fields {
			if !bytes.Contains(absent.Bytes(row), []byte("\n"+f.Name+"\n")) {
				continue
			}
			if all.absent == nil {
				all.absent = make([][]bool, len(w.Fields))
			}
			if all.absent[c] == nil {
				all.absent[c] = make([]bool, all.rows)
			}
			all.absent[c][row] = true
		}
	}
	return all
}
