package schema

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/starload/starload/core/aggregate"
	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
)

// aggregates makes the pipeline's aggregates. They hold nothing that their facts do not, so one that has changed is
// made anew, and one that has left the pipeline is dropped instead of going stale.
func (m *Migration) aggregates(ctx context.Context) error {
	for _, o := range m.objects {
		was := definitionOf(o)
		kept := slices.ContainsFunc(m.Pipeline.Aggregates, func(a *pipeline.Aggregate) bool {
			return a.Table == o.Table && reflect.DeepEqual(&a.Grouping, was.Grouping) && m.objects[a.Fact.Table].ID != 0
		})
		if kept || o.Pipeline != m.Pipeline.Name || was.Grouping == nil || len(m.refusals) > 0 || m.forbid(o.Table) {
			continue
		}
		m.Log.Info("dropping an aggregate that the pipeline no longer has in this form", "table", o.Table)
		m.explain("-- drop the aggregate " + o.Table)
		if err := m.drop(ctx, o); err != nil {
			return fmt.Errorf("%s: %w", o.Table, err)
		}
	}
	for _, a := range m.Pipeline.Aggregates {
		if err := m.aggregate(ctx, a); err != nil {
			return fmt.Errorf("%s: %w", a.Table, err)
		}
	}
	return nil
}

func (m *Migration) aggregate(ctx context.Context, a *pipeline.Aggregate) error {
	c := m.begin(a.Table)
	tables := []sdk.Table{
		{Name: a.Table, Columns: columnsOf(a.Columns, nil)},
		{Name: sideTable("notes", c.object.ID), Columns: columnsOf(aggregate.NoteFields(a.Grouping), nil)},
	}
	if changed, err := m.settle(ctx, c, definition{Kind: "aggregate", Columns: a.Columns, Grouping: &a.Grouping}, tables); !changed || err != nil {
		return err
	}
	grouping, err := json.Marshal(a.Grouping)
	if err != nil {
		return err
	}
	return ledger.PutAggregate(ctx, m.Tx, ledger.Aggregate{Table: a.Table, Fact: a.Fact.Table, Notes: tables[1].Name, Definition: string(grouping)})
}
