// Package audit checks that a warehouse is what its pipeline promises. It reads the tables themselves, and trusts the
// engine's own state only to say what they should hold.
package audit

import (
	"context"
	"fmt"
	"time"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
)

// Result is the outcome of one check.
type Result struct {
	Subject string `json:"subject"` // a table, or the name of a user's check
	Check   string `json:"check"`
	Problem string `json:"problem,omitempty"`
}

type audit struct {
	tx      sdk.Tx
	zone    *time.Location
	star    *schema.Star
	results []Result
}

// Run makes every check. Facts can be appended meanwhile, but none are altered.
func Run(ctx context.Context, w sdk.Warehouse, p *pipeline.Pipeline, star *schema.Star) ([]Result, error) {
	var locks []sdk.Lock
	for _, f := range p.Facts {
		locks = append(locks, ledger.ReadLock(f.Table))
	}
	tx, err := w.Begin(ctx, locks...)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback()
	a := &audit{tx: tx, zone: p.Timezone, star: star}
	for _, d := range p.Dimensions {
		if err := a.dimension(ctx, p, d); err != nil {
			return nil, fmt.Errorf("check %s: %w", d.Table, err)
		}
	}
	for _, f := range p.Facts {
		if err := a.accounts(ctx, star.Facts[f]); err != nil {
			return nil, fmt.Errorf("check %s: %w", f.Table, err)
		}
	}
	for _, aggregate := range p.Aggregates {
		if err := a.aggregate(ctx, aggregate); err != nil {
			return nil, fmt.Errorf("check %s: %w", aggregate.Table, err)
		}
	}
	for _, c := range p.Checks {
		if err := a.user(ctx, c); err != nil {
			return nil, fmt.Errorf("check %s: %w", c.Name, err)
		}
	}
	return a.results, nil
}

// faults counts what fails one check, and keeps the first as an example.
type faults struct {
	count int64
	first string
}

func (f *faults) add(format string, args ...any) {
	if f.count++; f.count == 1 {
		f.first = fmt.Sprintf(format, args...)
	}
}

func (a *audit) report(subject, check string, f faults) {
	if f.count > 1 {
		f.first += fmt.Sprintf(" (and %d more)", f.count-1)
	}
	a.results = append(a.results, Result{subject, check, f.first})
}

func instant(micros int64) string { return time.UnixMicro(micros).UTC().Format(time.RFC3339Nano) }
