package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/starload/starload/core/audit"
	"github.com/starload/starload/core/fact"
	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/nested"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
)

// provisionally runs work inside one transaction, which holds every lock of the pipeline's. They are taken in the
// order in which a load takes them: a fact's before its dimensions', and a dimension's before its outriggers'.
func (r *Run) provisionally(drain context.Context, warehouse sdk.Warehouse, work func(*nested.Warehouse) error) error {
	locks := []sdk.Lock{ledger.SchemaLock}
	for _, t := range slices.Backward(r.tasks) {
		if t.kind == Fact {
			locks = append(locks, fact.SinksLock(t.Table))
		}
		locks = append(locks, ledger.TableLock(t.Table))
	}
	var tx sdk.Tx
	err := r.retry(drain, func() (err error) {
		tx, err = warehouse.Begin(drain, append(locks, ledger.LoadIDsLock)...)
		return err
	})
	if err != nil {
		return interrupted(drain, err)
	}
	defer tx.Rollback()
	r.Once, r.provisional = true, true
	defer func() { r.provisional = false }()
	return work(nested.In(tx))
}

// loadAtomically commits a whole run at once, if it passes the checks.
func (r *Run) loadAtomically(ctx, drain context.Context, warehouse sdk.Warehouse) error {
	var star *schema.Star
	err := r.provisionally(drain, warehouse, func(w *nested.Warehouse) (err error) {
		if star, err = r.load(ctx, drain, w); err == nil {
			err = r.audit(ctx, w, star)
		}
		if err != nil {
			return r.abandon(ctx, err)
		}
		if err := w.Commit(ctx); err != nil {
			return fmt.Errorf("the run may or may not have committed, so run it again: %w", err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	var publishing []chore
	for _, provider := range r.providers {
		publishing = append(publishing, func(ctx context.Context) error { return provider.Publish(ctx, warehouse) })
	}
	// Other pipelines' facts on these dimensions are still to be re-keyed.
	return r.doOnce(ctx, drain, slices.Concat(publishing, []chore{r.rekeyer(warehouse, star).Pass}, r.errands(warehouse, star))...)
}

// abandon drops what sinks have hidden, and the counts of rows that will now not commit.
func (r *Run) abandon(ctx context.Context, cause error) error {
	for _, provider := range r.providers {
		cause = errors.Join(cause, provider.Discard(ctx))
	}
	for _, t := range r.tasks {
		t.tally.Reset()
	}
	return fmt.Errorf("%w\nthe run is atomic, so none of it was kept", cause)
}

// audit fails if any check of what the run has written does.
func (r *Run) audit(ctx context.Context, w sdk.Warehouse, star *schema.Star) error {
	results, err := audit.Run(ctx, w, r.pipeline, star)
	for _, result := range results {
		if result.Problem != "" && !result.OfOthers() {
			err = errors.Join(err, fmt.Errorf("check failed: %s: %s: %s", result.Subject, result.Check, result.Problem))
		}
	}
	return err
}
