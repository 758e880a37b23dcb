package audit

import (
	"context"
	"maps"
	"slices"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// accounts checks that each row that was read is somewhere, and that the tables hold what the loads say they wrote.
// Loads that commit meanwhile are left out.
func (a *audit) accounts(ctx context.Context, f *schema.Fact) error {
	loads, err := ledger.Loads(ctx, a.tx, f.Table)
	if err != nil {
		return err
	}
	var stored, waiting map[int64]int64
	if f.InWarehouse {
		if stored, err = a.countBy(ctx, f.Table, pipeline.LoadID); err != nil {
			return err
		}
	}
	if f.Waiting != "" {
		if waiting, err = a.countBy(ctx, f.Waiting, schema.WaitingLoad.Name); err != nil {
			return err
		}
	}
	var wrong faults
	var missing int64 // of a keyed fact's rows, which pass from load to load
	left := map[int64]int64{}
	for _, l := range loads {
		if l.Read != l.Rows+l.Skipped+l.Rejected+l.Waiting {
			wrong.add("load %d read %d rows, and %d were loaded, %d skipped, %d rejected and %d left waiting",
				l.ID, l.Read, l.Rows, l.Skipped, l.Rejected, l.Waiting)
		}
		if missing += l.Net - stored[l.ID]; f.InWarehouse && len(f.Key) == 0 && l.Net != stored[l.ID] {
			wrong.add("load %d (%s) has %d rows in the table instead of %d", l.ID, l.Name, stored[l.ID], l.Net)
		}
		if !l.Undone {
			left[l.Reader()] += l.Waiting
		}
	}
	if f.InWarehouse && len(f.Key) > 0 && missing != 0 {
		wrong.add("the table's rows differ by %d from what its loads left", -missing)
	}
	for _, id := range slices.Sorted(maps.Keys(left)) {
		if left[id] != waiting[id] {
			wrong.add("load %d has %d rows waiting instead of %d", id, waiting[id], left[id])
		}
	}
	if loads, err = ledger.Loads(ctx, a.tx, f.Table); err != nil {
		return err
	}
	for _, l := range loads {
		delete(stored, l.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(stored)) {
		wrong.add("%d rows have the load_id %d, which is no load of this fact", stored[id], id)
	}
	a.report(f.Table, "rows read = loaded + skipped + rejected + waiting", wrong)
	return nil
}

func (a *audit) countBy(ctx context.Context, table, name string) (map[int64]int64, error) {
	groups, err := sdk.Summarized(ctx, a.tx, sdk.Summary{
		Table: table, Terms: sdk.Own(name), Groups: []column.Field{column.BigInt.Field(name)},
		Measures: []sdk.Measure{{Field: column.BigInt.Field("rows"), Function: sdk.Count}},
	}, sdk.Filter{})
	if err != nil {
		return nil, err
	}
	counts, v := map[int64]int64{}, column.Views(groups.Columns())
	for i := range v[0].Len() {
		counts[v[0].Int(i)] = v[1].Int(i)
	}
	return counts, nil
}
