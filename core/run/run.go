// Package run loads a pipeline: it prepares the warehouse, starts each stream when the dimensions that it uses have
// caught up, and does the chores that their commits leave.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/starload/starload/core/fact"
	"github.com/starload/starload/core/host"
	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/retry"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// Options are the flags of `starload run`.
type Options struct {
	Once      bool
	AsOf      time.Time
	Only      []string
	Reload    []string
	Republish []string
	// Replay, if set, has the run load bad rows again instead of reading its sources.
	Replay *stream.Replay
	// Watch, if set, is lent the warehouse once it is open. What it returns is called before it closes.
	Watch func(sdk.Warehouse) (stop func())
	Log   *slog.Logger
}

// Run is one run of a pipeline.
type Run struct {
	Options
	pipeline  *pipeline.Pipeline
	tasks     []*task // dimensions first
	providers []*fact.Provider

	guest       bool // it joins a process that holds the warehouse, instead of being refused
	provisional bool // all that commits is inside one transaction,
	rehearsing  bool // which will be rolled back
	explain     func(statement string)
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

func (r *Run) taskOf(s *pipeline.Stream) *task {
	return r.tasks[slices.IndexFunc(r.tasks, func(t *task) bool { return t.Stream == s })]
}

// New checks the options against the pipeline.
func New(p *pipeline.Pipeline, options Options) (*Run, error) {
	r := &Run{Options: options, pipeline: p, guest: options.Replay != nil}
	var names, reloadable, published []string
	add := func(s *pipeline.Stream, kind Kind) {
		selected := len(r.Only) == 0 || slices.Contains(r.Only, s.Name) || slices.Contains(r.Reload, s.Name) || slices.Contains(r.Republish, s.Name)
		r.tasks, names = append(r.tasks, &task{Stream: s, kind: kind, selected: selected, settled: make(chan struct{})}), append(names, s.Name)
	}
	for _, d := range p.Dimensions {
		if add(&d.Stream, Dimension); len(d.Sources) > 0 && !d.IsReplica() {
			reloadable = append(reloadable, d.Name)
		}
		if d.Publish != nil {
			published = append(published, d.Name)
		}
	}
	for _, f := range p.Facts {
		add(&f.Stream, Fact)
	}
	return r, errors.Join(
		checkNames("--only", "dimension or fact", r.Only, names),
		checkNames("--reload", "dimension of its own with a source", r.Reload, reloadable),
		checkNames("--republish", "published dimension", r.Republish, published))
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

// CaughtUp reports whether every stream has loaded what its sources held at the start. It may be called at any time.
func (r *Run) CaughtUp() bool {
	return !slices.ContainsFunc(r.tasks, func(t *task) bool {
		select {
		case <-t.settled:
			return !t.caughtUp
		default:
			return true
		}
	})
}

// Execute loads until every source has ended, or until drain is done, and then finishes what it has read. Ending ctx
// abandons that too. A stream that fails holds back those that use it and ends the endless ones; the rest run on.
func (r *Run) Execute(ctx, drain context.Context) error {
	return r.withWarehouse(drain, func(warehouse sdk.Warehouse) error {
		if r.Watch != nil {
			defer r.Watch(warehouse)()
		}
		if r.pipeline.Atomic {
			return r.loadAtomically(ctx, drain, warehouse)
		}
		_, err := r.load(ctx, drain, warehouse)
		return err
	})
}

// mend alters a loaded warehouse by hand, and then does the chores that this leaves.
func (r *Run) mend(ctx context.Context, work func(sdk.Warehouse, *schema.Star) error) error {
	r.guest = true
	return r.withWarehouse(ctx, func(warehouse sdk.Warehouse) error {
		star, err := schema.Inspect(ctx, warehouse, r.pipeline, r.Log)
		if err != nil {
			return err
		}
		if err := work(warehouse, star); err != nil {
			return err
		}
		return r.doOnce(ctx, ctx, append(r.repairs(warehouse, star), r.errands(warehouse, star)...)...)
	})
}

func (r *Run) withWarehouse(drain context.Context, work func(sdk.Warehouse) error) error {
	var warehouse sdk.Warehouse
	env := r.pipeline.Env("", r.Log)
	env.DryRun = r.rehearsing
	open := pipeline.Open[sdk.Warehouse]
	if r.guest {
		open = host.Join
	}
	err := r.retry(drain, func() (err error) {
		warehouse, err = open(drain, r.pipeline.Warehouse, env)
		return err
	})
	if err != nil {
		return interrupted(drain, err)
	}
	err = work(warehouse)
	return cmp.Or(err, sdk.Close(warehouse))
}

// load prepares the warehouse, and runs the tasks and chores.
func (r *Run) load(ctx, drain context.Context, warehouse sdk.Warehouse) (star *schema.Star, err error) {
	err = r.retry(drain, func() error {
		return ledger.Transact(drain, warehouse, func(tx sdk.Tx) (err error) {
			star, err = (&schema.Migration{Pipeline: r.pipeline, Tx: tx, Log: r.Log, Reloading: r.Reload, Explain: r.explain}).Apply(drain)
			return err
		}, ledger.SchemaLock)
	})
	if err != nil {
		return nil, interrupted(drain, err)
	}
	for _, manager := range r.assemble(warehouse, star) {
		defer func() { err = cmp.Or(err, manager.Close()) }()
	}
	return star, r.loadAll(ctx, drain, warehouse, star)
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
