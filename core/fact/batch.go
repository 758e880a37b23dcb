package fact

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/lookup"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// batch is a source's good rows, with their keys as far as they are known.
type batch struct {
	input
	counts  stream.Counts // of all the rows that were read
	rows    int
	lookups []*lookup.Result
	columns []arrow.Array

	origin  string
	numbers []int64         // unless the rows can only be appended
	deletes arrow.Array     // or nil
	absent  [][]bool        // by column of the table: the row keeps what the fact has; nil where none does
	by      [][]arrow.Array // by link, the natural keys, if rows may have to wait or be looked up again
}

// input is where rows come from: a load of this commit, or an earlier one whose rows have waited.
type input struct {
	load    *stream.Load
	resumes int64
	name    string
}

// take returns some of the rows, still to be looked up.
func (b *batch) take(rows []int32) *batch {
	part := &batch{
		input: b.input, rows: len(rows), columns: column.TakeAll(b.columns, rows),
		origin: b.origin, numbers: column.Pick(b.numbers, rows), deletes: stream.Keep(rows, b.deletes)[0],
	}
	for _, absent := range b.absent {
		part.absent = append(part.absent, column.Pick(absent, rows))
	}
	for _, by := range b.by {
		part.by = append(part.by, column.TakeAll(by, rows))
	}
	return part
}

// resolve takes rows through the chain. By holds each link's natural keys, and value gives the rows' times.
func (l *loader) resolve(ctx context.Context, by [][]arrow.Array, value func(*pipeline.Value) arrow.Array, deletes arrow.Array) ([]*lookup.Result, error) {
	results, instants := make([]*lookup.Result, len(l.Chain)), map[*pipeline.Value]arrow.Array{}
	for i, link := range l.Chain {
		if link.At != nil && instants[link.At] == nil {
			instants[link.At] = lookup.Instants(value(link.At), l.Zone)
		}
		var err error
		if results[i], err = link.Resolve(ctx, by[i], instants[link.At]); err != nil {
			return nil, err
		}
		spareDeletes(results[i], deletes)
	}
	return results, nil
}

// lookUp looks up a batch that has kept its natural keys. The spared rows take Unknown for a member that is missing.
func (l *loader) lookUp(ctx context.Context, b *batch, spared []bool) (err error) {
	stored := func(v *pipeline.Value) arrow.Array { return b.columns[slices.Index(l.Columns, v)] }
	if b.lookups, err = l.resolve(ctx, b.by, stored, b.deletes); err != nil {
		return err
	}
	for i, link := range l.Chain {
		keys := b.lookups[i].Keys
		for row, spare := range spared {
			if spare && link.Waits() && keys[row] == sdk.NoKey {
				keys[row] = pipeline.UnknownKey
			}
		}
		link.Narrow(b.lookups[i], nil)
	}
	return nil
}

// spareDeletes keeps a row that only deletes its fact from making a placeholder, or being refused for lack of one.
func spareDeletes(result *lookup.Result, deletes arrow.Array) {
	if deletes == nil {
		return
	}
	deleted := column.View(deletes)
	for row, key := range result.Keys {
		if key == sdk.NoKey && deleted.True(row) {
			result.Keys[row] = pipeline.UnknownKey
		}
	}
}
