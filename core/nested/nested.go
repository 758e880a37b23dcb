// Package nested runs many transactions inside one, so that a whole run commits at once, or is only rehearsed.
package nested

import (
	"context"
	"errors"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// errSpoiled follows the failure that caused it, and keeps that from being retried.
var errSpoiled = errors.New("a step failed, and cannot be tried again inside the run's one transaction")

// Warehouse is a transaction that acts as a warehouse. The transactions that it begins take turns at each call, and
// see each other's writes at once. Their locks hold only among themselves, so the outer one must hold those that
// keep other processes out. None can be rolled back alone: one that fails, or ends early with writes, spoils them all.
type Warehouse struct {
	locks   sdk.LockTable
	mu      sync.Mutex
	outer   sdk.Tx
	spoiled bool
}

// In returns a warehouse inside a transaction.
func In(outer sdk.Tx) *Warehouse { return &Warehouse{outer: outer} }

// Commit commits the outer transaction.
func (w *Warehouse) Commit(ctx context.Context) error {
	return w.call(ctx, func(ctx context.Context) error { return w.outer.Commit(ctx) })
}

// call gives a step its turn. A step is never cancelled under way, since that would end the outer transaction.
func (w *Warehouse) call(ctx context.Context, step func(context.Context) error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.spoiled {
		return errSpoiled
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	err := step(context.WithoutCancel(ctx))
	w.spoiled = err != nil
	return err
}

func (w *Warehouse) Query(context.Context, string, func(arrow.RecordBatch) error) error {
	return errors.New("a statement cannot run by itself inside another transaction")
}

func (w *Warehouse) Begin(ctx context.Context, locks ...sdk.Lock) (sdk.Tx, error) {
	unlock, err := w.locks.Acquire(ctx, locks)
	if err != nil {
		return nil, err
	}
	return &tx{w: w, unlock: sync.OnceFunc(unlock)}, nil
}

type tx struct {
	w      *Warehouse
	unlock func()
	wrote  bool // and has not committed
}

func (t *tx) write(ctx context.Context, step func(context.Context) error) error {
	t.wrote = true
	return t.w.call(ctx, step)
}

func (t *tx) Commit(ctx context.Context) error {
	defer t.Rollback()
	return t.w.call(ctx, func(context.Context) error {
		t.wrote = false
		return nil
	})
}

func (t *tx) Rollback() {
	defer t.unlock()
	t.w.mu.Lock()
	defer t.w.mu.Unlock()
	t.w.spoiled = t.w.spoiled || t.wrote
}

func (t *tx) Tables(ctx context.Context, names ...string) (tables map[string][]sdk.StoredColumn, err error) {
	err = t.w.call(ctx, func(ctx context.Context) error {
		tables, err = t.w.outer.Tables(ctx, names...)
		return err
	})
	return tables, err
}

func (t *tx) Explain(ctx context.Context, table sdk.Table) (statements []string, err error) {
	err = t.w.call(ctx, func(ctx context.Context) error {
		statements, err = t.w.outer.Explain(ctx, table)
		return err
	})
	return statements, err
}

func (t *tx) Ensure(ctx context.Context, table sdk.Table) error {
	return t.write(ctx, func(ctx context.Context) error { return t.w.outer.Ensure(ctx, table) })
}

func (t *tx) Rename(ctx context.Context, table, to string) error {
	return t.write(ctx, func(ctx context.Context) error { return t.w.outer.Rename(ctx, table, to) })
}

func (t *tx) Drop(ctx context.Context, table string) error {
	return t.write(ctx, func(ctx context.Context) error { return t.w.outer.Drop(ctx, table) })
}

func (t *tx) Scan(ctx context.Context, table string, fields []column.Field, where sdk.Filter, yield func(arrow.RecordBatch) error) error {
	return t.w.call(ctx, func(ctx context.Context) error { return t.w.outer.Scan(ctx, table, fields, where, yield) })
}

func (t *tx) Summarize(ctx context.Context, s sdk.Summary, where sdk.Filter, yield func(arrow.RecordBatch) error) error {
	return t.w.call(ctx, func(ctx context.Context) error { return t.w.outer.Summarize(ctx, s, where, yield) })
}

func (t *tx) Ask(ctx context.Context, query string, yield func(arrow.RecordBatch) error) error {
	return t.w.call(ctx, func(ctx context.Context) error { return t.w.outer.Ask(ctx, query, yield) })
}

func (t *tx) Append(ctx context.Context, table string, rows arrow.RecordBatch) error {
	return t.write(ctx, func(ctx context.Context) error { return t.w.outer.Append(ctx, table, rows) })
}

func (t *tx) Update(ctx context.Context, table string, where sdk.Filter, set []sdk.Assignment) (count int64, err error) {
	err = t.write(ctx, func(ctx context.Context) error {
		count, err = t.w.outer.Update(ctx, table, where, set)
		return err
	})
	return count, err
}

func (t *tx) Delete(ctx context.Context, table string, where sdk.Filter) (count int64, err error) {
	err = t.write(ctx, func(ctx context.Context) error {
		count, err = t.w.outer.Delete(ctx, table, where)
		return err
	})
	return count, err
}
