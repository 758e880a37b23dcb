package rekey

import (
	"context"
	"maps"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/aggregate"
	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/surrogate"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// manyMoves is the most moves of one key that the warehouse is left to try, one by one, on each row that has the key.
const manyMoves = 256

// apply makes the moves in one update, and counts the rows that moved.
func apply(ctx context.Context, tx sdk.Tx, gate ledger.Gate, moves map[int64][]move) (int64, error) {
	if len(moves) == 0 {
		return 0, nil
	}
	tables, err := tx.Tables(ctx, gate.Table)
	if err != nil || !slices.ContainsFunc(tables[gate.Table], func(c sdk.StoredColumn) bool { return c.Name == gate.KeyColumn }) {
		return 0, err // the user has dropped the column
	}
	clock, err := clockOf(gate)
	if err != nil {
		return 0, err
	}
	var old, from, to, next []int64
	crowded := map[int64][]move{}
	for key, own := range moves {
		for i, m := range own {
			if own[i] = clock.convert(m); len(own) <= manyMoves {
				old, from, to, next = append(old, key), append(from, own[i].from), append(to, own[i].to), append(next, m.key)
			}
		}
		if len(own) > manyMoves {
			crowded[key] = own
		}
	}
	times := clock.kind.Field("time")
	by := column.Record([]column.Field{column.BigInt.Field("old"), column.BigInt.Field("new"), times, {Name: "until", Type: times.Type}},
		column.Ints(column.BigInt, old...), column.Ints(column.BigInt, next...), column.Ints(clock.kind, from...), column.Ints(clock.kind, to...))
	moved, err := update(ctx, tx, gate, by,
		sdk.Condition{Column: gate.TimeColumn, Is: sdk.AtLeast, With: "time"}, sdk.Condition{Column: gate.TimeColumn, Is: sdk.Below, With: "until"})
	if err != nil || len(crowded) == 0 {
		return moved, err
	}
	more, err := applyCrowded(ctx, tx, gate, times, crowded)
	return moved + more, err
}

// applyCrowded moves the rows of keys that have very many moves. It reads their times and searches for each one's move,
// since a join on ranges would cost the rows times the moves.
func applyCrowded(ctx context.Context, tx sdk.Tx, gate ledger.Gate, times column.Field, moves map[int64][]move) (int64, error) {
	fields := []column.Field{column.BigInt.Field(gate.KeyColumn), {Name: gate.TimeColumn, Type: times.Type}}
	keys := column.Record(fields[:1], column.Ints(column.BigInt, slices.Collect(maps.Keys(moves))...))
	var old, at, next []int64
	seen := map[[2]int64]bool{}
	err := tx.Scan(ctx, gate.Table, fields, sdk.Matching(keys), func(batch arrow.RecordBatch) error {
		v := column.Views(batch.Columns())
		for i := range int(batch.NumRows()) {
			key, t := v[0].Int(i), v[1].Int(i)
			own := moves[key]
			n := sort.Search(len(own), func(n int) bool { return own[n].to > t })
			if n < len(own) && own[n].from <= t && !v[1].IsNull(i) && !seen[[2]int64{key, t}] {
				seen[[2]int64{key, t}] = true
				old, at, next = append(old, key), append(at, t), append(next, own[n].key)
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	by := column.Record([]column.Field{column.BigInt.Field("old"), column.BigInt.Field("new"), times},
		column.Ints(column.BigInt, old...), column.Ints(column.BigInt, next...), column.Ints(times.Type.Kind, at...))
	return update(ctx, tx, gate, by, sdk.Condition{Column: gate.TimeColumn, Is: sdk.Equal, With: "time"})
}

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
	rows, err := sdk.Scanned(ctx, tx, gate.Table, []column.Field{column.BigInt.Field(pipeline.DurableKey)}, where)
	if err != nil || rows.NumRows() == 0 {
		return err
	}
	var revisions []ledger.Revision
	members := surrogate.Keys(rows.Column(0))
	slices.Sort(members)
	for _, durable := range slices.Compact(members) {
		revisions = append(revisions, ledger.Revision{Durable: durable, Kind: ledger.Restated, Columns: gate.KeyColumn})
	}
	return ledger.Amend(ctx, tx, gate.Table, revisions...)
}
