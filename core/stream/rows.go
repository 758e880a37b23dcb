package stream

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"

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

// BadRow is a row to set aside.
type BadRow struct{ Position, Reason, Record string }

func (r *Rows) badRows() []BadRow {
	if len(r.bad) == 0 {
		return nil
	}
	slices.SortFunc(r.bad, func(a, b badRow) int { return cmp.Compare(a.row, b.row) })
	records := map[int][]byte{}
	for _, f := range r.Batch.Faults {
		if f.Record != nil {
			records[f.Row] = f.Record
		}
	}
	out := make([]BadRow, len(r.bad))
	for i, bad := range r.bad {
		record, ok := records[bad.row]
		if !ok && r.Batch.Records != nil {
			record = column.View(r.Batch.Records).Bytes(bad.row)
		} else if !ok {
			record = Render(r.Batch.Rows, bad.row)
		}
		out[i] = BadRow{r.Batch.Position(bad.row), bad.reason, string(bytes.TrimRight(record, "\r\n"))}
	}
	return out
}

// Render writes a row that has no form of its own as a JSON object.
func Render(batch arrow.RecordBatch, row int) []byte {
	object := map[string]any{}
	for c, v := range column.Views(batch.NewSlice(int64(row), int64(row)+1).Columns()) {
		if object[batch.ColumnName(c)] = nil; !v.IsNull(0) {
			object[batch.ColumnName(c)] = string(v.Format(nil, 0))
		}
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(object) // strings and nils always encode
	return bytes.TrimSpace(text.Bytes())
}

// storable spells out, as \xNN, the bytes that a text column cannot hold.
func storable(text string) string {
	var out []byte
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == 0 || r == utf8.RuneError && size == 1 {
			out = fmt.Appendf(out, `\x%02x`, text[0])
		} else {
			out = append(out, text[:size]...)
		}
		text = text[size:]
	}
	return string(out)
}
