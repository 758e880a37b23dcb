package conformance

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

var filterTrials = []namedTrial{
	{"picks each row once, and none for a null", tryRepeatsAndNulls},
	{"picks and updates by ranges", tryRanges},
	{"tells a filter with no rows from one with no conditions", tryEmptyFilters},
}

func tryRepeatsAndNulls(t *trial) {
	rows := t.series("k smallint|v int", 6001, func(i int) string {
		if i == 6000 {
			return "|0"
		}
		return fmt.Sprint(i/2, "|", i)
	})
	table := t.create(sdk.Table{Name: "repeats", Indexes: [][]string{{"k"}}}, rows)
	for _, size := range filterSizes {
		keys := t.series("k bigint", size, func(i int) string { return fmt.Sprint(i) })
		strays := t.rows("k bigint", "", "65536", "9000000000")
		tx := t.begin()
		t.picks(tx, table, sdk.Matching(keys), rows.NewSlice(0, int64(2*size)))
		for i := range strays.NumRows() {
			t.picks(tx, table, sdk.Matching(strays.NewSlice(i, i+1)), rows.NewSlice(0, 0))
		}
		twice := sdk.Matching(column.ConcatRows(t.fields("k bigint"), keys, strays, keys))
		t.picks(tx, table, twice, rows.NewSlice(0, int64(2*size)))
		t.counts(2 * size)(tx.Delete(t.ctx, table, twice))
		t.picks(tx, table, sdk.Filter{}, rows.NewSlice(int64(2*size), rows.NumRows()))
		tx.Rollback()
	}
}

// tryRanges re-keys facts: those of days 2 and 3, among five for each key, move to a key that other rows move from.
func tryRanges(t *trial) {
	const keys, header = 2600, "k int|at timestamp|id int"
	facts := func(moved int) arrow.RecordBatch {
		return t.series(header, 5*keys, func(i int) string {
			key, day := i/5, i%5+1
			if key < moved && (day == 2 || day == 3) {
				key++
			}
			return fmt.Sprintf("%d|2026-01-0%d|%d", key, day, i)
		})
	}
	table := t.create(sdk.Table{Name: "ranges"}, facts(0))
	for _, size := range filterSizes {
		by := t.series("old bigint|new bigint|from timestamp|to timestamp|unused text", size, func(i int) string {
			return fmt.Sprint(i, "|", i+1, "|2026-01-02|2026-01-04|x")
		})
		where := func(lower sdk.Comparison) sdk.Filter {
			return sdk.Filter{By: by, On: []sdk.Condition{
				{Column: "k", Is: sdk.Equal, With: "old"}, {Column: "at", Is: lower, With: "from"}, {Column: "at", Is: sdk.Below, With: "to"},
			}}
		}
		tx := t.begin()
		t.picks(tx, table, where(sdk.Above), t.series("id int", size, func(i int) string { return fmt.Sprint(5*i + 2) }))
		t.counts(2 * size)(tx.Update(t.ctx, table, where(sdk.AtLeast), []sdk.Assignment{{Column: "k", From: "new"}}))
		t.picks(tx, table, sdk.Filter{}, facts(size))
		tx.Rollback()
	}
}

func tryEmptyFilters(t *trial) {
	rows := t.rows("n int", "1", "2")
	table := t.create(sdk.Table{Name: "empty"}, rows)
	none, set := rows.NewSlice(0, 0), sdk.Copying(t.fields("n int"))
	t.commit(func(tx sdk.Tx) {
		for _, where := range []sdk.Filter{{By: none}, sdk.Matching(none)} {
			t.picks(tx, table, where, none)
			t.counts(0)(tx.Update(t.ctx, table, where, set))
			t.counts(0)(tx.Delete(t.ctx, table, where))
		}
		t.picks(tx, table, sdk.Filter{By: rows}, rows)
		t.counts(2)(tx.Update(t.ctx, table, sdk.Filter{By: t.rows("n int", "5")}, set))
		t.picks(tx, table, sdk.Filter{}, t.rows("n int", "5", "5"))
		t.counts(2)(tx.Delete(t.ctx, table, sdk.Filter{}))
	})
	t.holds(table, none)
}
