package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

func number(function sdk.Function, of string) sdk.Measure {
	return sdk.Measure{Field: column.BigInt.Field(string(function) + "_" + of), Function: function, Of: of}
}

// measure summarizes the rows that equal one of like in the named columns. Where there are none, it gives zeros.
func (t table[Row]) measure(ctx context.Context, tx sdk.Tx, like []Row, columns []string, measures ...sdk.Measure) ([]int64, error) {
	summary, results := sdk.Summary{Table: t.Name, Terms: sdk.Own(columns...), Measures: measures}, make([]int64, len(measures))
	for _, m := range measures {
		if m.Of != "" {
			summary.Terms = append(summary.Terms, sdk.Own(m.Of)...)
		}
	}
	found, err := sdk.Summarized(ctx, tx, summary, t.like(like, columns...))
	if err != nil || found.NumRows() == 0 {
		return results, err
	}
	for i, v := range column.Views(found.Columns()) {
		if !v.IsNull(0) {
			results[i] = v.Int(0)
		}
	}
	return results, nil
}

// latest returns, in order, the last rows about a table. It reaches back in growing steps, so as not to read them all.
// Like returns a row of that table with a time in the named column.
func (t table[Row]) latest(
	ctx context.Context, tx sdk.Tx, most int, timeColumn string, like func(time.Time) Row, order func(a, b Row) int,
) (rows []Row, err error) {
	last := sdk.Measure{Field: column.Timestamp.Field("last"), Function: sdk.Max, Of: timeColumn}
	found, err := t.measure(ctx, tx, []Row{like(time.Now())}, []string{"table_name"}, number(sdk.Count, ""), last)
	wanted := min(int64(most), found[0])
	for reach := int64(10_000); err == nil && int64(len(rows)) < wanted && reach < 100*found[1]; reach *= 100 {
		rows, err = t.scan(ctx, tx, t.compared(timeColumn, sdk.AtLeast, like(time.UnixMicro(max(found[1]-reach, 0)))))
	}
	slices.SortFunc(rows, order)
	return rows[max(len(rows)-most, 0):], err
}
