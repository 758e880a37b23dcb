package rekey

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// move gives the rows that have one key, at the times from up to to, another key.
type move struct{ from, to, key int64 }

// plan returns, by the key that rows have now, its moves in time order. No move reaches past latest: later rows are
// behind a gate that this pass has not read, and may have seen more than it has.
func plan(ctx context.Context, tx sdk.Tx, d *schema.Dimension, due []ledger.Restatement, latest int64) (map[int64][]move, error) {
	lost, histories := map[int64]ledger.Restatement{}, map[int64][]schema.Row{}
	for _, job := range due {
		if other, ok := lost[job.Key]; ok {
			job.LostFrom, job.LostTo = min(job.LostFrom, other.LostFrom), max(job.LostTo, other.LostTo)
		}
		lost[job.Key], histories[job.Durable] = job, nil
	}
	if err := readHistories(ctx, tx, d, histories); err != nil {
		return nil, err
	}
	moves := map[int64][]move{}
	for key, job := range lost {
		rows := histories[job.Durable]
		first := max(sort.Search(len(rows), func(i int) bool { return rows[i].From > job.LostFrom })-1, 0)
		for rows = rows[first:]; len(rows) > 0; rows = rows[1:] {
			from, to := schema.Answers(rows)
			if from >= min(job.LostTo, latest+1) {
				break
			}
			if from, to = max(from, job.LostFrom), min(to, job.LostTo, latest+1); from < to && rows[0].Key != key {
				moves[key] = append(moves[key], move{from, to, rows[0].Key})
			}
		}
	}
	return moves, nil
}

// readHistories fills in, by durable key, the members' versions in order.
func readHistories(ctx context.Context, tx sdk.Tx, d *schema.Dimension, histories map[int64][]schema.Row) error {
	fields := []column.Field{
		column.BigInt.Field(pipeline.DurableKey), column.BigInt.Field(d.KeyColumn), column.BigInt.Field(pipeline.Version),
		column.Timestamp.Field(pipeline.ValidFrom),
	}
	members := column.Record(fields[:1], column.Ints(column.BigInt, slices.Collect(maps.Keys(histories))...))
	err := tx.Scan(ctx, d.Table, fields, sdk.Matching(members), func(batch arrow.RecordBatch) error {
		v := column.Views(batch.Columns())
		for i := range int(batch.NumRows()) {
			if durable := v[0].Int(i); !v[2].IsNull(i) {
				histories[durable] = append(histories[durable], schema.Row{Key: v[1].Int(i), Version: int32(v[2].Int(i)), From: v[3].Int(i)})
			}
		}
		return nil
	})
	for _, rows := range histories {
		slices.SortFunc(rows, func(a, b schema.Row) int { return cmp.Compare(a.Version, b.Version) })
	}
	return err
}
