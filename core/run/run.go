// Package run loads a pipeline: it prepares the warehouse, starts each stream when the dimensions that it uses have
// caught up, and keeps loaded facts on the right keys.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/starload/starload/core/calendar"
	"github.com/starload/starload/core/dimension"
	"github.com/starload/starload/core/fact"
	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/lookup"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/rekey"
	"github.com/starload/starload/core/retry"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// Options are the flags of `starload run`.
type Options struct {
	Once   bool
	AsOf   time.Time
	Only   []string
	Reload []string
	Log    *slog.Logger
}

// Run is one run of a pipeline.
type Run struct {
	Options
	pipeline *pipeline.Pipeline
	tasks    []*task // dimensions first
}

// Kind says what a stream loads.
type Kind string

// The kinds of stream.
const (
	Dimension Kind = "dimension"
	Fact      Kind = "fact"
)

// task is the loading of one dimension or fact.
type task struct {
	*pipeline.Stream
	kind     Kind
	selected bool
	tally    stream.Tally
	load     func(context.Context, stream.Config) error

	settled  chan struct{} // closed once it has caught up, or never will
	caughtUp bool
}

// New checks the options against the pipeline.
func New(p *pipeline.Pipeline, options Options) (*Run, error) {
	r := &Run{Options: options, pipeline: p}
	var names, reloadable []string
	add := func(s *pipeline.Stream, kind Kind) {
		selected := len(r.Only) == 0 || slices.Contains(r.Only, s.Name) || slices.Contains(r.Reload, s.Name)
		r.tasks, names = append(r.tasks, &task{Stream: s, kind: kind, selected: selected, settled: make(chan struct{})}), append(names, s.Name)
	}
	for _, d := range p.Dimensions {
		if add(&d.Stream, Dimension); len(d.Sources) > 0 {
			reloadable = append(reloadable, d.Name)
		}
	}
	for _, f := range p.Facts {
		add(&f.Stream, Fact)
	}
	return r, errors.Join(
		checkNames("--only", "dimension or fact", r.Only, names),
		checkNames("--reload", "dimension with a source", r.Reload, reloadable))
}

func checkNames(flag, what string, given, known []string) (err error) {
	for _, name := range given {
		if !slices.Contains(known, name) {
			err = errors.Join(err, fmt.Errorf("%s: the pipeline has no %s named %q%s", flag, what, name, settings.Hint(name, known)))
		}
	}
	return err
}

// Progress is how far one dimension or fact has come.
type Progress struct {
	Name string
	Kind Kind
	stream.Progress
}

// Progress reports on the streams that the run loads or has altered. It may be called at any time.
func (r *Run) Progress() (all []Progress) {
	for _, t := range r.tasks {
		if p := t.tally.Progress(); t.selected || p.Counts != (stream.Counts{}) {
			all = append(all, Progress{t.Name, t.kind, p})
		}
	}
	return all
}

// Execute loads until every source has ended, or until drain is done, and then finishes what it has read. Ending ctx
// abandons that too. A stream that fails holds back those that use it and ends the endless ones; the rest run on.
func (r *Run) Execute(ctx, drain context.Context) (err error) {
	p := r.pipeline
	var warehouse sdk.Warehouse
	var star *schema.Star
	err = r.retry(drain, func() (err error) {
		warehouse, err = pipeline.Open[sdk.Warehouse](drain, p.Warehouse, Env(p, "", r.Log))
		return err
	})
	if err != nil {
		return interrupted(drain, err)
	}
	defer func() { err = cmp.Or(err, sdk.Close(warehouse)) }()
	err = r.retry(drain, func() error {
		return ledger.Transact(drain, warehouse, func(tx sdk.Tx) (err error) {
			star, err = (&schema.Migration{Pipeline: p, Tx: tx, Log: r.Log, Reloading: r.Reload}).Apply(drain)
			return err
		}, ledger.SchemaLock)
	})
	if err != nil {
		return interrupted(drain, err)
	}
	for _, manager := range r.assemble(warehouse, star) {
		defer func() { err = cmp.Or(err, manager.Close()) }()
	}
	return r.loadAll(ctx, drain, warehouse, r.rekeyer(warehouse, star))
}

// interrupted explains a failure of work that was under way when the run was drained.
func interrupted(drain context.Context, err error) error {
	if drain.Err() != nil {
		return stream.ErrInterrupted
	}
	return err
}

func (r *Run) retry(ctx context.Context, work func() error) error {
	return (&retry.Backoff{Log: r.Log}).Do(ctx, work)
}

// assemble gives each task its work, and returns the dimensions' managers.
func (r *Run) assemble(warehouse sdk.Warehouse, star *schema.Star) (managers []*dimension.Manager) {
	p, targets := r.pipeline, map[*pipeline.Dimension]lookup.Dimension{}
	for i, d := range p.Dimensions {
		t := r.tasks[i]
		if d.Calendar != nil {
			days := calendar.New(d, warehouse, p.Timezone, &t.tally)
			targets[d] = days
			t.load = func(ctx context.Context, _ stream.Config) error {
				return r.retry(ctx, func() error { return days.Load(ctx) })
			}
			continue
		}
		manager := dimension.New(dimension.Config{
			Layout: star.Dimensions[d], Outriggers: lookup.Chain(&d.Stream, targets, p.Timezone),
			Warehouse: warehouse, Env: Env(p, d.Name, r.Log), Zone: p.Timezone, AsOf: r.AsOf, Tally: &t.tally,
		})
		targets[d], managers = manager, append(managers, manager)
		if t.selected {
			t.load = func(ctx context.Context, config stream.Config) error { return r.loadDimension(ctx, manager, config) }
		}
	}
	loadIDs := &fact.LoadIDs{Warehouse: warehouse}
	for i, f := range p.Facts {
		if t := r.tasks[len(p.Dimensions)+i]; t.selected {
			t.load = (&fact.Provider{
				Fact: star.Facts[f], Chain: lookup.Chain(&f.Stream, targets, p.Timezone), Warehouse: warehouse, LoadIDs: loadIDs,
				Env: Env(p, f.Name, r.Log), Zone: p.Timezone, Tally: &t.tally,
			}).Load
		}
	}
	return managers
}

func (r *Run) loadDimension(ctx context.Context, manager *dimension.Manager, config stream.Config) error {
	if slices.Contains(r.Reload, manager.Name) {
		if err := r.retry(ctx, func() error { return manager.Reload(ctx, config) }); err != nil {
			return err
		}
	}
	if err := r.retry(ctx, func() error { return manager.Restate(ctx) }); err != nil {
		return err
	}
	return manager.Load(ctx, config)
}

func (r *Run) rekeyer(warehouse sdk.Warehouse, star *schema.Star) *rekey.Rekeyer {
	rekeyer := &rekey.Rekeyer{Warehouse: warehouse, Dimensions: map[string]*schema.Dimension{}}
	for d, layout := range star.Dimensions {
		rekeyer.Dimensions[d.Table] = layout
	}
	rekeyer.Moved = func(table string, keys int64) {
		for _, t := range r.tasks {
			if t.Table == table {
				t.tally.Add(stream.Counts{Rekeyed: keys})
			}
		}
	}
	return rekeyer
}

// Env returns the place of a plugin that serves one of a pipeline's streams, or all if name is empty.
func Env(p *pipeline.Pipeline, name string, log *slog.Logger) sdk.Env {
	if name != "" {
		log = log.With("stream", name)
	}
	return sdk.Env{Pipeline: p.Name, Stream: name, Dir: p.Dir, Log: log}
}
