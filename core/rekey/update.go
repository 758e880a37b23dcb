package rekey

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/aggregate"
	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// update gives the rows that have an old key, at some times, the new one. For a dimension that is a release, and for
// a fact it touches the groups that the rows leave and those that they join.
func update(ctx context.Context, tx sdk.Tx, gate ledger.Gate, by arrow.RecordBatch, times ...sdk.Condition) (int64, error) {
	having := func(key string) sdk.Filter {
		return sdk.Filter{By: by, On: append([]sdk.Condition{{Column: gate.KeyColumn, Is: sdk.Equal, With: key}}, times...)}
	}
	isDimension, err := ledger.HasHead(ctx, tx, gate.Table)
	if err == nil && isDimension {
		err = release(ctx, tx, gate, having("old"))
	} else if err == nil {
		err = aggregate.Note(ctx, tx, gate.Table, having("old"), gate.KeyColumn)
	}
	if err != nil {
		return 0, err
	}
	moved, err := tx.Update(ctx, gate.Table, having("old"), []sdk.Assignment{{Column: gate.KeyColumn, From: "new"}})
	if err != nil || moved == 0 || isDimension {
		return moved, err
	}
	return moved, aggregate.Note(ctx, tx, gate.Table, having("new"), gate.KeyColumn)
}

func release(ctx context.Context, tx sdk.Tx, gate ledger.Gate, where sdk.Filter) error {
	rows, err := sdk.Scanned(ctx, tx, gate.Table, []column.Field{bigint(pipeline.DurableKey)}, where)
	if err != nil || rows.NumRows() == 0 {
		return err
	}
	var revisions []ledger.Revision
	members := slices.Clone(arrow.GetData[int64](column.View(rows.Column(0)).Data)[:rows.NumRows()])
	slices.Sort(members)
	for _, durable := range slices.Compact(members) {
		revisions = append(revisions, ledger.Revision{Durable: durable, Kind: ledger.Restated, Columns: gate.KeyColumn})
	}
	return ledger.Amend(ctx, tx, gate.Table, revisions...)
}
