package warehouse_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

func TestCommitsSurviveAKill(t *testing.T) {
	for _, rounds := range []int{1, 4} {
		onBoth(t, func(t *testing.T, p place) {
			w := p.open(t)
			check(t, errors.Join(ensure(t, w, tableOf("large", number)), ensure(t, w, tableOf("small", number)), sdk.Close(w)))
			kill(t, startChild(t, p, "committing", strconv.Itoa(rounds)))

			w = p.open(t)
			begin(t, w, lease)
			var committed, large, sum int
			_, err := fmt.Sscan(query(t, w, "SELECT (SELECT count(*) FROM small), count(*), sum(n) FROM large"), &committed, &large, &sum)
			check(t, err)
			if committed < rounds || large != committed*largeCommit || sum != large*(largeCommit-1)/2 {
				t.Errorf("after %d commits, %d are there, with %d rows that add up to %d", rounds, committed, large, sum)
			}
		})
	}
}

// tryBegin reports whether a lock is to be had without much of a wait.
func tryBegin(t *testing.T, w sdk.Warehouse, lock sdk.Lock) bool {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	tx, err := w.Begin(ctx, lock)
	if errors.Is(err, context.DeadlineExceeded) {
		return false
	}
	check(t, err)
	tx.Rollback()
	return true
}

func TestSharedLocksQueueBehindAnExclusiveOne(t *testing.T) {
	onBoth(t, func(t *testing.T, p place) {
		w, shared := p.open(t), sdk.Lock{Name: lease.Name, Shared: true}
		first, granted := begin(t, w, shared), make(chan error)
		go func() {
			tx, err := w.Begin(t.Context(), lease)
			if err == nil {
				tx.Rollback()
			}
			granted <- err
		}()
		for tries := 0; tryBegin(t, w, shared); tries++ {
			if tries == 2000 {
				t.Fatal("shared locks keep overtaking the exclusive one")
			}
			time.Sleep(5 * time.Millisecond)
		}
		first.Rollback()
		check(t, <-granted)
	})
}

func TestValuesThatOthersWroteComeBackCanonical(t *testing.T) {
	onBoth(t, func(t *testing.T, p place) {
		w := p.open(t)
		fields := []column.Field{field("j", column.JSON), field("f", column.Double), field("d", column.Date), field("ts", column.Timestamp)}
		check(t, ensure(t, w, tableOf("odd", fields...)))
		query(t, w, `INSERT INTO odd VALUES ('{ "b": 1.50, "aa": [ 1e2 ] }', '-0.0', 'infinity', '-infinity')`)
		check(t, begin(t, w).Scan(t.Context(), "odd", fields[:2], sdk.Filter{}, func(rows arrow.RecordBatch) error {
			values := column.Views(rows.Columns())
			if values[0].Text(0) != `{"aa":[100],"b":1.5}` || math.Signbit(values[1].Float(0)) {
				t.Errorf("got %s and %v", values[0].Text(0), values[1].Float(0))
			}
			return nil
		}))
		for _, f := range fields[2:] {
			wantFatal(t, begin(t, w).Scan(t.Context(), "odd", []column.Field{f}, sdk.Filter{}, discard), f.Name, "years 1 to 9999")
		}
	})
}

func TestATypeIsNeverNarrowed(t *testing.T) {
	onBoth(t, func(t *testing.T, p place) {
		w := p.open(t)
		check(t, ensure(t, w, tableOf("prices", column.Field{Name: "price", Type: column.DecimalType(10, 4)})))
		wantFatal(t, ensure(t, w, tableOf("prices", column.Field{Name: "price", Type: column.DecimalType(12, 2)})),
			"prices", "decimal(10,4)", "decimal(12,2)")
	})
}

// The bulk paths carry bare bytes, and would take these integers for timestamps, or wrap them round.
func TestAppendedValuesAreNeverReinterpreted(t *testing.T) {
	onBoth(t, func(t *testing.T, p place) {
		w := p.open(t)
		appendTo := func(kind column.Kind, rows int) error {
			name := "as_" + kind.Type().String()
			check(t, ensure(t, w, tableOf(name, field(number.Name, kind))))
			return commit(t, w, func(tx sdk.Tx) error { return tx.Append(t.Context(), name, numbers(rows)) })
		}
		wantFatal(t, appendTo(column.Timestamp, 1000))
		wantFatal(t, appendTo(column.SmallInt, 40_000))
		check(t, appendTo(column.Double, 1000))
		wantResult(t, w, "SELECT max(n) FROM as_double", 999)
	})
}

func TestCommitAfterAFailureFails(t *testing.T) {
	onBoth(t, func(t *testing.T, p place) {
		w := p.open(t)
		check(t, ensure(t, w, tableOf("kept", number)))
		tx := begin(t, w)
		check(t, tx.Append(t.Context(), "kept", numbers(1)))
		_, err := tx.Delete(t.Context(), "missing", sdk.Filter{})
		wantFatal(t, err, "missing")
		wantFatal(t, tx.Commit(t.Context()), "missing")
		wantResult(t, w, "SELECT count(*) FROM kept", 0)
	})
}

func TestUsersIndexesKeepWorking(t *testing.T) {
	onBoth(t, func(t *testing.T, p place) {
		w := p.open(t)
		query(t, w, "CREATE TABLE indexed (n bigint PRIMARY KEY, m bigint)")
		query(t, w, "CREATE INDEX theirs ON indexed (m)")
		rows := numbers(5000)
		check(t, commit(t, w, func(tx sdk.Tx) error { return tx.Append(t.Context(), "indexed", rows) }))
		check(t, commit(t, w, func(tx sdk.Tx) error {
			_, updateErr := tx.Update(t.Context(), "indexed", sdk.Matching(rows), []sdk.Assignment{{Column: "m", From: "n"}})
			_, deleteErr := tx.Delete(t.Context(), "indexed", sdk.Matching(numbers(100)))
			return errors.Join(updateErr, deleteErr, tx.Append(t.Context(), "indexed", numbers(100)))
		}))
		check(t, ensure(t, w, tableOf("indexed", number, field("added", column.Text))))
		wantResult(t, w, "SELECT count(*), count(m), count(added) FROM indexed", "5000 4900 0")
		wantFatal(t, commit(t, w, func(tx sdk.Tx) error { return tx.Append(t.Context(), "indexed", numbers(100)) }), "key")
	})
}

func TestCancellingStopsAQuery(t *testing.T) {
	onBoth(t, func(t *testing.T, p place) {
		w := p.open(t)
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		const slow = "SELECT max(a + b) FROM generate_series(1, 300000) x(a), generate_series(1, 300000) y(b)"
		if err := w.Query(ctx, slow, discard); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}
