package run

import (
	"context"
	"slices"

	"github.com/starload/starload/core/calendar"
	"github.com/starload/starload/core/dimension"
	"github.com/starload/starload/core/fact"
	"github.com/starload/starload/core/lookup"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
)

// assemble gives each task its work, and returns the dimensions' managers.
func (r *Run) assemble(warehouse sdk.Warehouse, star *schema.Star) (managers []*dimension.Manager) {
	p, targets := r.pipeline, map[*pipeline.Dimension]lookup.Dimension{}
	for _, d := range p.Dimensions {
		t := r.taskOf(&d.Stream)
		if d.Calendar != nil {
			days := calendar.New(d, warehouse, p.Timezone, &t.tally)
			targets[d] = days
			t.load = func(ctx context.Context, _ stream.Config) error {
				return r.retry(ctx, func() error { return days.Load(ctx) })
			}
			continue
		}
		manager := r.manager(t, warehouse, star.Dimensions[d], lookup.Chain(&d.Stream, targets, p.Timezone))
		targets[d], managers = manager, append(managers, manager)
		if t.selected && !d.IsShared() {
			t.load = func(ctx context.Context, config stream.Config) error { return r.loadDimension(ctx, manager, config) }
		}
	}
	loadIDs := &fact.LoadIDs{Warehouse: warehouse}
	for _, f := range p.Facts {
		t := r.taskOf(&f.Stream)
		provider := &fact.Provider{
			Fact: star.Facts[f], Chain: lookup.Chain(&f.Stream, targets, p.Timezone), Warehouse: warehouse, LoadIDs: loadIDs,
			Env: p.Env(f.Name, r.Log), Zone: p.Timezone, Tally: &t.tally, Provisional: r.provisional, Rehearsing: r.rehearsing,
		}
		if t.selected {
			t.load, r.providers = provider.Load, append(r.providers, provider)
		}
	}
	return managers
}

func (r *Run) manager(t *task, warehouse sdk.Warehouse, layout *schema.Dimension, outriggers []*lookup.Link) *dimension.Manager {
	return dimension.New(dimension.Config{
		Layout: layout, Outriggers: outriggers, Warehouse: warehouse, Env: r.pipeline.Env(t.Name, r.Log),
		Zone: r.pipeline.Timezone, AsOf: r.AsOf, Tally: &t.tally, Provisional: r.provisional,
	})
}

func (r *Run) loadDimension(ctx context.Context, manager *dimension.Manager, config stream.Config) error {
	if slices.Contains(r.Reload, manager.Name) {
		if err := r.retry(ctx, func() error { return manager.Reload(ctx, config) }); err != nil {
			return err
		}
	}
	if manager.Outdated {
		if err := r.retry(ctx, func() error { return manager.Restate(ctx) }); err != nil {
			return err
		}
	}
	if slices.Contains(r.Republish, manager.Name) {
		if err := r.retry(ctx, func() error { return manager.Republish(ctx) }); err != nil {
			return err
		}
	}
	return manager.Load(ctx, config)
}
