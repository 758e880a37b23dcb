// Package adopt takes over a table that another tool built. It checks the whole table, and then copies it into
// Starload's form with its keys, so the original stays to go back to.
package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// Suffix ends the new name of an old table that was in the way.
const Suffix = "_before_starload"

// Options are the flags of `starload adopt`.
type Options struct {
	From     string
	Columns  map[string]string // our name to theirs; empty for a column that they lack
	Ends     string
	OpenFrom time.Time
	DryRun   bool
	Log      *slog.Logger
}

// Adoption is the taking over of one table.
type Adoption struct {
	Options
	pipeline *pipeline.Pipeline
	stream   *pipeline.Stream
	target   target

	warehouse sdk.Warehouse
	theirs    []sdk.StoredColumn
	problems  []string
	unlisted  int
}

// target is the part of an adoption that is particular to dimensions or to facts.
type target interface {
	// check reads the old table, reports its problems, and counts its rows.
	check(ctx context.Context, tx sdk.Tx) (int, error)
	// copy fills the new table.
	copy(ctx context.Context, star *schema.Star) error
}

// New checks the options for adopting the dimension or fact of the given name.
func New(p *pipeline.Pipeline, name string, options Options) (*Adoption, error) {
	a := &Adoption{Options: options, pipeline: p}
	var names []string
	for _, d := range p.Dimensions {
		if d.Name == name && d.Manager != "" {
			return nil, fmt.Errorf("the pipeline %q manages %s, and alone issues its keys; adopt the table there", d.Manager, name)
		}
		if d.Calendar != nil {
			continue
		}
		if names = append(names, d.Name); d.Name == name {
			a.stream, a.target = &d.Stream, &dimension{Adoption: a, declared: d}
		}
	}
	for _, f := range p.Facts {
		if f.Name == name && !f.InWarehouse {
			return nil, fmt.Errorf("%s has no table to adopt into; add warehouse to its sinks", name)
		}
		if names = append(names, f.Name); f.Name == name {
			a.stream, a.target = &f.Stream, &fact{Adoption: a, declared: f}
		}
	}
	if a.stream == nil {
		return nil, fmt.Errorf("%q is no dimension or fact that can be adopted%s", name, settings.Hint(name, names))
	}
	if _, known := endUnits[a.Ends]; !known && a.Ends != "" {
		return nil, fmt.Errorf("--ends: unknown unit %q%s", a.Ends, settings.Hint(a.Ends, slices.Sorted(maps.Keys(endUnits))))
	}
	a.From = cmp.Or(a.From, a.stream.Table)
	return a, nil
}

// Execute adopts the table, unless it has problems, and counts its rows.
func (a *Adoption) Execute(ctx context.Context, w sdk.Warehouse) (rows int, err error) {
	a.warehouse = w
	if rows, err = a.examine(ctx); err != nil || a.DryRun {
		return rows, err
	}
	if a.From == a.stream.Table {
		err := ledger.Transact(ctx, w, func(tx sdk.Tx) error { return tx.Rename(ctx, a.From, a.From+Suffix) }, ledger.SchemaLock)
		if err != nil {
			return 0, err
		}
		a.From += Suffix
	}
	var star *schema.Star
	err = ledger.Transact(ctx, w, func(tx sdk.Tx) (err error) {
		only := func(s *pipeline.Stream) bool { return s == a.stream || a.uses(s) }
		star, err = (&schema.Migration{Pipeline: a.pipeline, Tx: tx, Log: a.Log, Only: only}).Apply(ctx)
		return err
	}, ledger.SchemaLock)
	if err != nil {
		return 0, err
	}
	return rows, a.target.copy(ctx, star)
}

// uses reports whether the adopted stream looks up another.
func (a *Adoption) uses(s *pipeline.Stream) bool {
	return slices.ContainsFunc(a.stream.Lookups, func(l *pipeline.Lookup) bool { return &l.Dimension.Stream == s })
}

// examine finds the old table and checks it, in a transaction that it rolls back.
func (a *Adoption) examine(ctx context.Context) (int, error) {
	tx, err := a.warehouse.Begin(ctx, ledger.SchemaLock)
	if err != nil {
		return 0, err
	}
	defer tx.Rollback()
	if err := a.locate(ctx, tx); err != nil {
		return 0, err
	}
	rows, err := a.target.check(ctx, tx)
	if err != nil || len(a.problems) == 0 {
		return rows, err
	}
	report := fmt.Sprintf("%s cannot be adopted as it is, and nothing was written:", a.From)
	for _, problem := range a.problems {
		report += "\n  " + problem
	}
	if a.unlisted > 0 {
		report += fmt.Sprintf("\n  and %d more", a.unlisted)
	}
	return 0, errors.New(report)
}

func (a *Adoption) locate(ctx context.Context, tx sdk.Tx) error {
	if err := ledger.Open(ctx, tx); err != nil {
		return err
	}
	ours := a.stream.Table
	tables, err := tx.Tables(ctx, slices.Compact([]string{a.From, ours, ours + Suffix})...)
	if err != nil {
		return err
	}
	objects, err := ledger.Objects(ctx, tx)
	if err != nil {
		return err
	}
	known := slices.ContainsFunc(objects, func(o ledger.Object) bool { return o.Table == ours }) && tables[ours] != nil
	if a.From == ours && (known || tables[ours] == nil) && tables[ours+Suffix] != nil {
		a.From += Suffix // an earlier attempt got as far as the renaming
	}
	if a.theirs = tables[a.From]; a.theirs == nil {
		return fmt.Errorf("the warehouse has no table %s; name the old table with --from", a.From)
	}
	if known && a.From == ours {
		return fmt.Errorf("%s is Starload's already; name the old table with --from", ours)
	}
	if known {
		return a.requireEmpty(ctx, tx)
	}
	return nil
}

// requireEmpty refuses to adopt into a table that has been loaded, whose keys could collide with the old table's.
func (a *Adoption) requireEmpty(ctx context.Context, tx sdk.Tx) error {
	loaded, err := ledger.Loaded(ctx, tx, a.stream.Table)
	if err == nil && loaded {
		return fmt.Errorf("%s has rows already; drop it, or set `table` to a new name, and adopt again", a.stream.Table)
	}
	return err
}

// listed is the most problems that one report spells out.
const listed = 50

func (a *Adoption) report(format string, args ...any) {
	if len(a.problems) < listed {
		a.problems = append(a.problems, fmt.Sprintf(format, args...))
	} else {
		a.unlisted++
	}
}
