package rekey

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"
	"time"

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
		bigint(pipeline.DurableKey), bigint(d.KeyColumn), bigint(pipeline.Version), {Name: pipeline.ValidFrom, Type: column.Timestamp.Type()},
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

func bigint(name string) column.Field { return column.Field{Name: name, Type: column.BigInt.Type()} }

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
	times := column.Field{Name: "time", Type: clock.kind.Type()}
	by := column.Record([]column.Field{bigint("old"), bigint("new"), times, {Name: "until", Type: times.Type}},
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
	fields := []column.Field{bigint(gate.KeyColumn), {Name: gate.TimeColumn, Type: times.Type}}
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
	by := column.Record([]column.Field{bigint("old"), bigint("new"), times},
		column.Ints(column.BigInt, old...), column.Ints(column.BigInt, next...), column.Ints(times.Type.Kind, at...))
	return update(ctx, tx, gate, by, sdk.Condition{Column: gate.TimeColumn, Is: sdk.Equal, With: "time"})
}

// clock puts instants in the terms of a time column.
type clock struct {
	kind column.Kind
	zone *time.Location // of a date's midnight
}

func clockOf(gate ledger.Gate) (clock, error) {
	if gate.DayZone == "" {
		return clock{kind: column.Timestamp}, nil
	}
	zone, err := time.LoadLocation(gate.DayZone)
	return clock{column.Date, zone}, err
}

// yearOne is the first instant that a column can hold.
var yearOne = time.Time{}.UnixMicro()

func (c clock) convert(m move) move {
	for _, bound := range []*int64{&m.from, &m.to} {
		if *bound = max(*bound, yearOne); c.kind == column.Date { // the first day that starts at or after the instant
			*bound = column.DayOf(*bound-1, c.zone) + 1
		}
	}
	return m
}
