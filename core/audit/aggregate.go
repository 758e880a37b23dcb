package audit

import (
	"context"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/aggregate"
	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// aggregate compares an aggregate with a fresh GROUP BY of the loads that it has taken in.
func (a *audit) aggregate(ctx context.Context, of *pipeline.Aggregate) error {
	fresh, behind, err := aggregate.Compute(ctx, a.tx, of)
	if err != nil {
		return err
	}
	stored, err := sdk.Scanned(ctx, a.tx, of.Table, of.Columns, sdk.Filter{})
	if err != nil {
		return err
	}
	groups := len(of.Summary.Groups)
	ids := func(rows arrow.RecordBatch) []naturalkey.ID {
		return naturalkey.Digests(rows.Columns()[:groups], int(rows.NumRows()))
	}
	var index naturalkey.Index
	for _, id := range ids(fresh) {
		index.Add(id)
	}
	var wrong faults
	want, got, found := column.Views(fresh.Columns()), column.Views(stored.Columns()), make([]bool, index.Len())
	for i, id := range ids(stored) {
		j := index.Find(id)
		if j < 0 || found[j] {
			wrong.add("the group (%s) is one too many", naturalkey.Describe(stored.Columns()[:groups], i))
			continue
		}
		found[j] = true
		for c := groups; c < len(want); c++ {
			if !alike(got[c], i, want[c], j) {
				wrong.add("the group (%s) has %s %s instead of %s",
					naturalkey.Describe(stored.Columns()[:groups], i), of.Columns[c].Name, text(got[c], i), text(want[c], j))
				break
			}
		}
	}
	for j := range found {
		if !found[j] {
			wrong.add("the group (%s) is missing", naturalkey.Describe(fresh.Columns()[:groups], j))
		}
	}
	if wrong.count > 0 && behind {
		wrong.first += "; a run has yet to recompute it"
	}
	a.report(of.Table, "equals its base", wrong)
	return nil
}

// alike allows for the rounding of doubles, whose sum depends on their order.
func alike(a *column.Vector, i int, b *column.Vector, j int) bool {
	if a.Equal(i, b, j) {
		return true
	}
	const tolerance = 1e-9
	return a.Type.Kind == column.Double && !a.IsNull(i) && !b.IsNull(j) && math.Abs(a.Float(i)-b.Float(j)) <= tolerance*max(1, math.Abs(b.Float(j)))
}
