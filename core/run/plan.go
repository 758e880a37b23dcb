package run

import (
	"context"
	"slices"

	"github.com/starload/starload/core/nested"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
)

// Plan is what a run would do, besides what [Run.Progress] counts.
type Plan struct {
	Stages     [][]string `json:"order"`      // the names that load side by side, each stage after those that it uses
	Statements []string   `json:"statements"` // that would create or alter the star's tables
	Unread     []string   `json:"unread"`     // streams that were left out, because reading would take work from their workers
}

// Rehearse goes through a bounded run in a transaction that it rolls back. It opens no sink, and appends no facts.
func (r *Run) Rehearse(ctx context.Context) (Plan, error) {
	plan, stages := Plan{Statements: []string{}, Unread: []string{}}, map[*pipeline.Stream]int{}
	for _, t := range r.tasks {
		for _, l := range t.Lookups {
			stages[t.Stream] = max(stages[t.Stream], stages[&l.Dimension.Stream]+1)
		}
		if t.selected {
			plan.add(stages[t.Stream], t.Name)
		}
		if t.selected && slices.ContainsFunc(t.Sources, func(s pipeline.Source) bool { return s.Traits.Partitioned }) {
			t.selected, plan.Unread = false, append(plan.Unread, t.Name)
		}
	}
	for _, a := range r.pipeline.Aggregates {
		plan.add(stages[&a.Fact.Stream]+1, a.Name)
	}
	plan.Stages = slices.DeleteFunc(plan.Stages, func(stage []string) bool { return stage == nil })
	r.rehearsing, r.explain = true, func(statement string) { plan.Statements = append(plan.Statements, statement) }
	err := r.withWarehouse(ctx, func(warehouse sdk.Warehouse) error {
		return r.provisionally(ctx, warehouse, func(w *nested.Warehouse) error {
			_, err := r.load(ctx, ctx, w)
			return err
		})
	})
	return plan, err
}

func (p *Plan) add(stage int, name string) {
	for len(p.Stages) <= stage {
		p.Stages = append(p.Stages, nil)
	}
	p.Stages[stage] = append(p.Stages[stage], name)
}
