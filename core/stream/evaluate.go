package stream

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// evaluator turns one source's batches into Rows: it computes expressions, and decides what is skipped or bad.
type evaluator struct {
	stream    *pipeline.Stream
	fields    []sdk.Field
	read      []*pipeline.Value // the value that each field gives
	constants map[*pipeline.Value]arrow.Array

	// By Value.Index, whether the value goes into:
	filter   []bool // `where`
	key      []bool // the key
	identity []bool // the key, or what orders or marks a delete
}

// newEvaluator plans a source's fields. Ordering is the value that says when a row took effect, if there is one.
func newEvaluator(s *pipeline.Stream, source pipeline.Source, ordering *pipeline.Value, zone *time.Location) (*evaluator, error) {
	e := &evaluator{
		stream: s, constants: map[*pipeline.Value]arrow.Array{},
		filter: closure(s, s.Where), key: closure(s, s.Key...),
		identity: closure(s, slices.Concat(s.Key, []*pipeline.Value{ordering, s.Sequence, s.Deleted})...),
	}
	required := closure(s, slices.Concat(s.Key, []*pipeline.Value{ordering, s.Sequence, s.Where})...)
	for _, v := range s.Values {
		if v.Expr != nil {
			continue
		}
		if text, ok := source.Constants[v.From]; ok {
			constant := column.NewConverter(v.Type, column.Dialect{Zone: zone, Format: v.Format}, 1)
			if err := constant.Parse([]byte(text)); err != nil {
				return nil, fmt.Errorf("constant %s: %w", v.From, err)
			}
			e.constants[v] = constant.Finish()
			continue
		}
		e.read = append(e.read, v)
		e.fields = append(e.fields, sdk.Field{
			Name: cmp.Or(source.Fields[v.From], v.From), Type: v.Type, Format: v.Format,
			Optional: s.Partial && !required[v.Index], Key: e.key[v.Index],
		})
	}
	return e, nil
}

// closure marks, by Value.Index, the roots and all that they are computed from.
func closure(s *pipeline.Stream, roots ...*pipeline.Value) []bool {
	marked := make([]bool, len(s.Values))
	for _, v := range slices.Backward(s.Values) {
		if marked[v.Index] = marked[v.Index] || slices.Contains(roots, v); marked[v.Index] {
			for _, input := range v.Inputs {
				marked[input.Index] = true
			}
		}
	}
	return marked
}

// fault is a value that a row lacks; a nil value stands for the whole row.
type fault struct {
	row    int
	value  *pipeline.Value
	reason string
}

func (e *evaluator) evaluate(load *Load, batch *sdk.Batch) *Rows {
	count := len(e.stream.Values)
	r := &Rows{Load: load, Batch: batch, Stood: load.stood, values: make([]arrow.Array, count), unchanged: make([][]bool, count)}
	r.counts.Read = int64(r.Len())
	var faults []fault
	for i, v := range e.read {
		r.values[v.Index] = batch.Rows.Column(i)
	}
	for v, constant := range e.constants {
		r.values[v.Index] = column.Take(constant, make([]int32, r.Len()))
	}
	for _, cell := range batch.Unchanged {
		r.markUnchanged(e.read[cell.Field], cell.Row)
	}
	for _, f := range batch.Faults {
		if f.Field == sdk.WholeRow {
			faults = append(faults, fault{f.Row, nil, f.Reason})
		} else {
			faults = append(faults, fault{f.Row, e.read[f.Field], e.fields[f.Field].Name + ": " + f.Reason})
		}
	}
	for _, v := range e.stream.Values {
		if v.Expr != nil {
			faults = append(faults, r.compute(v)...)
		}
	}
	r.Deletes = either(batch.Deletes, r.Value(e.stream.Deleted))
	e.judge(r, faults)
	return r
}

// compute evaluates an expression. Where one of its inputs is unchanged, so is its result.
func (r *Rows) compute(v *pipeline.Value) (faults []fault) {
	result, failed := v.Expr.Eval(r.Values(v.Inputs), r.Len())
	r.values[v.Index] = result
	for _, f := range failed {
		faults = append(faults, fault{f.Row, v, v.Name + ": " + f.Reason})
	}
	for _, input := range v.Inputs {
		for row, unchanged := range r.Unchanged(input) {
			if unchanged {
				r.markUnchanged(v, row)
			}
		}
	}
	return faults
}

func (r *Rows) markUnchanged(v *pipeline.Value, row int) {
	if r.unchanged[v.Index] == nil {
		r.unchanged[v.Index] = make([]bool, r.Len())
	}
	r.unchanged[v.Index][row] = true
}

func either(a, b arrow.Array) arrow.Array {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	x, y := column.View(a), column.View(b)
	out := column.NewBuilder(x.Type, x.Len())
	for i := range x.Len() {
		out.AppendBool(x.True(i) || y.True(i))
	}
	return out.Finish()
}

// judge settles each row's fate. A fault counts only where it matters: not in a row that `where` skips on other
// grounds, and not in the values of a delete, which carries none.
func (e *evaluator) judge(r *Rows, faults []fault) {
	deleted := func(int) bool { return false }
	if r.Deletes != nil {
		deleted = column.View(r.Deletes).True
	}
	for _, f := range faults {
		if f.value == nil || e.filter[f.value.Index] && !f.value.Lenient {
			r.Reject(f.row, f.reason)
		}
	}
	if e.stream.Where != nil {
		wanted := column.View(r.Value(e.stream.Where))
		for row := range r.Len() {
			// A delete that carries only its key cannot say whether its member was wanted.
			if !wanted.True(row) && (!deleted(row) || !wanted.IsNull(row)) && r.settle(row, skipped) {
				r.counts.Skipped++
			}
		}
	}
	for _, f := range faults {
		switch {
		case f.value == nil:
			r.KeyUnreadable = true
		case r.fates != nil && r.fates[f.row] == skipped:
		case f.value.Lenient:
			r.counts.Nulled++
		case e.identity[f.value.Index] || !deleted(f.row):
			r.Reject(f.row, f.reason)
			r.KeyUnreadable = r.KeyUnreadable || e.key[f.value.Index]
		}
	}
}
