package stream

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Rows is a source's batch with every value of its stream computed. Skipped and rejected rows are still in it.
type Rows struct {
	Load  *Load
	Batch *sdk.Batch
	// Deletes (Boolean, or nil) marks the rows that the source or `deleted` says are deletes.
	Deletes arrow.Array
	// KeyUnreadable reports that some rejected row's key could not be read.
	KeyUnreadable bool
	// Stood is kept with the bad rows if the loader sets it, and given back when they are replayed.
	Stood Standing

	values    []arrow.Array
	unchanged [][]bool
	fates     []fate // nil while all rows are good
	bad       []badRow
	counts    Counts
}

type fate uint8

const (
	good fate = iota
	skipped
	rejected
)

type badRow struct {
	row    int
	reason string
}

// Len returns the number of rows, good or not.
func (r *Rows) Len() int { return int(r.Batch.Rows.NumRows()) }

// Value returns a value's array, or nil for a nil value.
func (r *Rows) Value(v *pipeline.Value) arrow.Array {
	if v == nil {
		return nil
	}
	return r.values[v.Index]
}

// Values returns the values' arrays.
func (r *Rows) Values(values []*pipeline.Value) []arrow.Array {
	arrays := make([]arrow.Array, len(values))
	for i, v := range values {
		arrays[i] = r.values[v.Index]
	}
	return arrays
}

// Unchanged marks the rows where the source left a value out because it is the same as before; nil if none.
func (r *Rows) Unchanged(v *pipeline.Value) []bool { return r.unchanged[v.Index] }

// Reject sets a row aside, unless it is already skipped or rejected.
func (r *Rows) Reject(row int, reason string) {
	if r.settle(row, rejected) {
		r.bad = append(r.bad, badRow{row, reason})
		r.counts.Rejected++
	}
}

// Require rejects the rows that lack one of the values, as not being what the stream reads.
func (r *Rows) Require(what string, values ...*pipeline.Value) {
	for _, v := range values {
		for row := 0; r.Value(v).NullN() > 0 && row < r.Len(); row++ {
			if r.Value(v).IsNull(row) {
				r.Reject(row, "this is not "+what+": it has no "+v.Name)
			}
		}
	}
}

// Counts returns how many rows were read, skipped and rejected so far.
func (r *Rows) Counts() Counts { return r.counts }

// Rejected returns the rows that are set aside.
func (r *Rows) Rejected() []int32 {
	rows := make([]int32, len(r.bad))
	for i, bad := range r.bad {
		rows[i] = int32(bad.row)
	}
	return rows
}

// IsGood reports whether a row is neither skipped nor rejected.
func (r *Rows) IsGood(row int) bool { return r.fates == nil || r.fates[row] == good }

// Good returns the rows that are neither skipped nor rejected, or nil if that is all of them.
func (r *Rows) Good() []int32 {
	if r.fates == nil {
		return nil
	}
	rows := make([]int32, 0, len(r.fates))
	for row, f := range r.fates {
		if f == good {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// Numbers returns the numbers in their origin of some rows, as [Rows.Good] gave them.
func (r *Rows) Numbers(rows []int32) []int64 {
	numbers := r.Batch.Numbers
	if numbers == nil {
		numbers = make([]int64, r.Len())
		for i := range numbers {
			numbers[i] = r.Batch.First + int64(i)
		}
	}
	if rows == nil {
		return numbers
	}
	return column.Pick(numbers, rows)
}

// Keep returns the arrays at rows, as [Rows.Good] gave them.
func Keep(rows []int32, arrays ...arrow.Array) []arrow.Array {
	if rows == nil {
		return arrays
	}
	return column.TakeAll(arrays, rows)
}

func (r *Rows) settle(row int, f fate) bool {
	if !r.IsGood(row) {
		return false
	}
	if r.fates == nil {
		r.fates = make([]fate, r.Len())
	}
	r.fates[row] = f
	return true
}
