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

// lookUp looks up a batch that has kept its natural keys. The spared rows take Unknown for a member that is missing.
func (l *loader) lookUp(ctx context.Context, b *batch, spared []bool) error {
	b.lookups = nil
	for i, link := range l.Chain {
		var times arrow.Array
		if link.At != nil {
			times = lookup.Instants(b.columns[slices.Index(l.Columns, link.At)], l.Zone)
		}
		result, err := link.Resolve(ctx, b.by[i], times)
		if err != nil {
			return err
		}
		spareDeletes(result, b.deletes)
		for row, spare := range spared {
			if spare && link.Waits() && result.Keys[row] == sdk.NoKey {
				result.Keys[row] = pipeline.UnknownKey
			}
		}
		link.Narrow(result, nil)
		b.lookups = append(b.lookups, result)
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
