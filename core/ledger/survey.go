package ledger

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Exists reports whether any pipeline has loaded the warehouse. Unlike [Open], it needs no lock and creates nothing.
func Exists(ctx context.Context, tx sdk.Tx) (bool, error) {
	if found, err := warehouse.exists(ctx, tx); !found {
		return false, err
	}
	return true, checkFormat(ctx, tx)
}

func (t table[Row]) exists(ctx context.Context, tx sdk.Tx) (bool, error) {
	found, err := tx.Tables(ctx, t.Name)
	return len(found) > 0, err
}

// LoadTotals sums up a fact's loads.
type LoadTotals struct{ Loads, Rows, Waiting int64 }

// SumLoads counts a fact's loads, the rows that they have left in its table, and those that wait.
func SumLoads(ctx context.Context, tx sdk.Tx, table string) (LoadTotals, error) {
	all, err := loads.measure(ctx, tx, []Load{{Table: table}}, []string{"table_name"}, number(sdk.Count, ""), number(sdk.Sum, "net"))
	if err != nil {
		return LoadTotals{}, err
	}
	live, err := loads.measure(ctx, tx, []Load{{Table: table}}, []string{"table_name", "undone"}, number(sdk.Sum, "waiting"))
	if err != nil {
		return LoadTotals{}, err
	}
	return LoadTotals{all[0], all[1], live[0]}, nil
}

// LatestLoads returns a fact's last loads, oldest first.
func LatestLoads(ctx context.Context, tx sdk.Tx, table string, most int) ([]Load, error) {
	return loads.latest(ctx, tx, most, "loaded_at", func(at time.Time) Load { return Load{Table: table, LoadedAt: at} },
		func(a, b Load) int { return cmp.Or(a.LoadedAt.Compare(b.LoadedAt), cmp.Compare(a.ID, b.ID)) })
}

// CountEvents counts a pipeline's unsent events.
func CountEvents(ctx context.Context, tx sdk.Tx, pipeline string) (int64, error) {
	counts, err := events.measure(ctx, tx, []Event{{Pipeline: pipeline}}, []string{"pipeline"}, number(sdk.Count, ""))
	return counts[0], err
}

func number(function sdk.Function, of string) sdk.Measure {
	return sdk.Measure{Field: column.Field{Name: string(function) + "_" + of, Type: column.BigInt.Type()}, Function: function, Of: of}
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
	last := sdk.Measure{Field: column.Field{Name: "last", Type: column.Timestamp.Type()}, Function: sdk.Max, Of: timeColumn}
	found, err := t.measure(ctx, tx, []Row{like(time.Now())}, []string{"table_name"}, number(sdk.Count, ""), last)
	wanted := min(int64(most), found[0])
	for reach := int64(10_000); err == nil && int64(len(rows)) < wanted && reach < 100*found[1]; reach *= 100 {
		where := t.like([]Row{like(time.UnixMicro(max(found[1]-reach, 0)))}, "table_name", timeColumn)
		where.On[1].Is = sdk.AtLeast
		rows, err = t.scan(ctx, tx, where)
	}
	slices.SortFunc(rows, order)
	return rows[max(len(rows)-most, 0):], err
}
