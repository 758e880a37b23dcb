package conformance

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

var transactionTrials = []namedTrial{
	{"shows a transaction's writes to it alone, and forgets them on rollback", tryRollback},
	{"commits nothing after a write has failed", tryFailedWrite},
	{"commits nothing once it is cancelled", tryCancelledWrite},
	{"grants locks shared and exclusive", tryLocks},
	{"shows a lock's holder what the last one committed", tryCounter},
	{"lets one of two compare-and-sets win", tryCompareAndSet},
	{"commits short transactions beside a long one and many idle ones", trySideBySide},
}

func (t *trial) numbers(count int) arrow.RecordBatch {
	return t.series("n bigint", count, func(i int) string { return fmt.Sprint(i) })
}

func tryRollback(t *trial) {
	rows := t.numbers(3000)
	kept := rows.NewSlice(0, 5)
	table, other := t.create(sdk.Table{Name: "undone"}, kept), t.name("unborn")
	for _, size := range filterSizes {
		tx := t.begin()
		t.must(tx.Ensure(t.ctx, sdk.Table{Name: other, Columns: nullable(t.fieldsOf(rows))}))
		t.must(tx.Append(t.ctx, table, rows.NewSlice(5, 5+int64(size))))
		t.counts(5)(tx.Delete(t.ctx, table, sdk.Matching(kept)))
		t.picks(tx, table, sdk.Filter{}, rows.NewSlice(5, 5+int64(size)))
		t.holds(table, kept)
		t.must(tx.Append(t.ctx, table, rows.NewSlice(0, int64(size)))) // perhaps still in a buffer
		tx.Rollback()
		tx.Rollback()
		t.holds(table, kept)
	}
	t.reopen()
	t.holds(table, kept)
	t.hasColumns(other, nil)
}

func tryFailedWrite(t *trial) {
	table, fields := t.name("strict"), t.fields("n bigint")
	t.commit(func(tx sdk.Tx) {
		t.must(tx.Ensure(t.ctx, sdk.Table{Name: table, Columns: []sdk.Column{{Field: fields[0], NotNull: true}}}))
	})
	for _, size := range filterSizes {
		tx := t.begin(sdk.Lock{Name: t.prefix})
		err := tx.Append(t.ctx, table, t.numbers(size))
		if err == nil {
			err = tx.Append(t.ctx, table, column.Record(fields, column.Nulls(fields[0].Type, size)))
		}
		if err == nil {
			err = tx.Commit(t.ctx)
		}
		tx.Rollback()
		t.expect(err != nil && !sdk.IsRetry(err), "a null where none may be should fail for good, and gave: %v", err)
		t.holds(table, t.numbers(0))
	}
}

func tryCancelledWrite(t *trial) {
	table, rows := t.create(sdk.Table{Name: "cancelled"}, t.numbers(0)), t.numbers(20_000)
	tx := t.begin(sdk.Lock{Name: t.prefix})
	ctx, cancel := context.WithTimeout(t.ctx, 20*time.Millisecond)
	defer cancel()
	var err error
	for err == nil {
		err = tx.Append(ctx, table, rows)
	}
	t.expect(errors.Is(err, context.DeadlineExceeded), "the error does not wrap the context's: %v", err)
	tx.Rollback()
	t.picks(t.begin(sdk.Lock{Name: t.prefix}), table, sdk.Filter{}, t.numbers(0))
}

// waits checks that locks are not to be had, and that the wait ends with its context.
func (t *trial) waits(locks ...sdk.Lock) {
	ctx, cancel := context.WithTimeout(t.ctx, 100*time.Millisecond)
	defer cancel()
	tx, err := t.warehouse.Begin(ctx, locks...)
	if err == nil {
		tx.Rollback()
	}
	t.expect(errors.Is(err, context.DeadlineExceeded), "waiting for %v should end with the context, and gave: %v", locks, err)
}

func tryLocks(t *trial) {
	a, b := sdk.Lock{Name: t.prefix + "a"}, sdk.Lock{Name: t.prefix + "'b'"}
	shared := sdk.Lock{Name: a.Name, Shared: true}
	first, second := t.begin(shared), t.begin(shared)
	t.waits(b, a)
	t.begin(b).Rollback() // the wait that failed has let go of b
	first.Rollback()
	t.waits(a)
	t.must(second.Commit(t.ctx))
	holder := t.begin(a, b)
	t.waits(shared)
	t.waits(b)
	time.AfterFunc(20*time.Millisecond, holder.Rollback)
	t.begun = nil // the holder is the timer's now, and the others have ended
	t.begin(b, shared)
}

// together runs copies of a trial's step at once.
func (t *trial) together(copies int, step func(t *trial, index int)) {
	var group errgroup.Group
	for i := range copies {
		own := &trial{ctx: t.ctx, warehouse: t.warehouse, prefix: t.prefix}
		group.Go(func() error {
			defer own.rollBackAll()
			return own.attempt(func(own *trial) { step(own, i) })
		})
	}
	t.must(group.Wait())
}

func tryCounter(t *trial) {
	const workers, rounds = 4, 15
	head, issued := t.create(sdk.Table{Name: "head"}, t.numbers(1)), t.create(sdk.Table{Name: "issued"}, t.numbers(0))
	fields := t.fields("n bigint")
	t.together(workers, func(t *trial, _ int) {
		for range rounds {
			tx := t.begin(sdk.Lock{Name: head})
			next := t.scan(tx, head, fields, sdk.Filter{})
			t.must(tx.Append(t.ctx, issued, next))
			after := column.Record(fields, column.Ints(column.BigInt, column.View(next.Column(0)).Int(0)+1))
			t.counts(1)(tx.Update(t.ctx, head, sdk.Filter{By: after}, sdk.Copying(fields)))
			t.must(tx.Commit(t.ctx))
		}
	})
	t.holds(issued, t.numbers(workers*rounds))
}

func tryCompareAndSet(t *trial) {
	table := t.create(sdk.Table{Name: "position"}, t.numbers(1))
	move := func(tx sdk.Tx, to string) (int64, error) {
		return tx.Update(t.ctx, table, sdk.Matching(t.rows("n bigint|to bigint", "0|"+to), "n"), []sdk.Assignment{{Column: "n", From: "to"}})
	}
	winner, loser := t.begin(), t.begin()
	t.picks(loser, table, sdk.Filter{}, t.numbers(1))
	t.counts(1)(move(winner, "1"))
	t.together(2, func(t *trial, index int) {
		if index == 0 {
			time.Sleep(20 * time.Millisecond) // so that the loser most likely comes first
			t.must(winner.Commit(t.ctx))
			return
		}
		count, err := move(loser, "2")
		if err == nil && count > 0 {
			err = loser.Commit(t.ctx)
		}
		t.expect(sdk.IsRetry(err) || err == nil && count == 0, "the loser changed %d rows, with the error: %v", count, err)
	})
	t.holds(table, t.rows("n bigint", "1"))
}

func trySideBySide(t *trial) {
	for i := range 25 {
		t.begin(sdk.Lock{Name: fmt.Sprint(t.prefix, i)})
	}
	const batches = 10
	rows := t.numbers(30_000)
	facts, members := t.create(sdk.Table{Name: "facts"}, t.numbers(0)), t.create(sdk.Table{Name: "members"}, t.numbers(0))
	long := t.begin()
	for i := range int64(batches) {
		t.must(long.Append(t.ctx, facts, rows))
		t.commit(func(tx sdk.Tx) { t.must(tx.Append(t.ctx, members, rows.NewSlice(i, i+1))) })
	}
	t.holds(facts, t.numbers(0))
	t.holds(members, t.numbers(batches))
	t.must(long.Commit(t.ctx))
	t.answers("SELECT count(*) AS n FROM "+facts, t.rows("n bigint", fmt.Sprint(batches*rows.NumRows())))
}
