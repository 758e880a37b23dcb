package fact

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/lookup"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/stream"
)

// derive computes again, from completed rows, each value that depends on stored columns alone: a lag between two
// milestones is known only once the rows that brought them are merged. It returns the values by their index, nil for
// those that the table cannot give, and why it failed for some rows.
func (w *writer) derive(columns []arrow.Array) (values []arrow.Array, computed []bool, faults map[int]string) {
	values, computed, faults = make([]arrow.Array, len(w.Values)), make([]bool, len(w.Values)), map[int]string{}
	for _, v := range w.Values {
		if v.Stored {
			values[v.Index] = columns[w.At(v)]
		}
		inputs := pick(values, v.Inputs)
		if v.Expr == nil || len(inputs) == 0 || slices.Contains(inputs, nil) || v == w.Where || v == w.Deleted || slices.Contains(w.Key, v) {
			continue
		}
		result, failed := v.Expr.Eval(inputs, columns[0].Len())
		if values[v.Index], computed[v.Index] = result, true; v.Stored {
			columns[w.At(v)] = result
		}
		for _, f := range failed {
			if !v.Lenient {
				faults[f.Row] = v.Name + ": " + f.Reason
			}
		}
	}
	return values, computed, faults
}

func pick(values []arrow.Array, of []*pipeline.Value) []arrow.Array {
	picked := make([]arrow.Array, len(of))
	for i, v := range of {
		picked[i] = values[v.Index]
	}
	return picked
}

// lookUpDerived repeats the lookups that go by derived values, such as a lag's band.
func (w *writer) lookUpDerived(ctx context.Context, columns, values []arrow.Array, computed []bool) error {
	for i, link := range w.Chain {
		by := pick(values, link.By)
		if slices.Contains(by, nil) || link.Waits() || !slices.ContainsFunc(link.By, func(v *pipeline.Value) bool { return computed[v.Index] }) {
			continue
		}
		var times arrow.Array
		if link.At != nil {
			times = lookup.Instants(values[link.At.Index], w.Zone)
		}
		result, err := link.Resolve(ctx, by, times)
		if err != nil {
			return err
		}
		link.Cover(&w.gates[i], result)
		link.Narrow(result, nil)
		placeholders, err := link.Settle(ctx, result)
		if err != nil {
			return err
		}
		w.Tally.Add(stream.Counts{Placeholders: placeholders})
		columns[i] = link.Array(result)
	}
	return nil
}
