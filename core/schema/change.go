package schema

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// change is one table's way from its old definition to its new one.
type change struct {
	object ledger.Object
	isNew  bool
	old    definition
	stored []sdk.StoredColumn
}

func (m *Migration) begin(table string) change {
	o, known := m.objects[table]
	if !known {
		m.lastID++
		o = ledger.Object{Table: table, ID: m.lastID, Pipeline: m.Pipeline.Name, Notifies: len(m.Pipeline.Notify) > 0}
	}
	return change{object: o, isNew: !known, old: definitionOf(o), stored: m.stored[table]}
}

// added returns the indexes of the fields that the table lacks, if it is an old one.
func (c change) added(fields []column.Field) (indexes []int) {
	for i, f := range fields {
		if _, has := find(c.stored, f.Name); !has && !c.isNew {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// settle stores a definition and ensures its tables, unless all is as it was or there are objections.
// It reports whether it did.
func (m *Migration) settle(ctx context.Context, c change, d definition, tables []sdk.Table, objections ...string) (bool, error) {
	switch {
	case c.object.Pipeline != m.Pipeline.Name:
		objections = []string{fmt.Sprintf("the pipeline %q loads it, and two would repeat each other's rows; "+
			"if this is that pipeline, set `name: %[1]s`; otherwise set `table` to another name", c.object.Pipeline)}
		if c.old.Kind == "dimension" || c.old.Kind == "calendar" {
			objections[0] += fmt.Sprintf(", or share it: a dimension has one manager, so set `manager: %s` and no source", c.object.Pipeline)
		}
	case !c.isNew:
		objections = append(d.objections(c.old, c.stored), objections...)
		if len(c.old.Columns) == 0 && len(d.Columns) > 0 {
			objections = append(objections, "its earlier facts went only to other sinks; set `table` to a new name to load them all")
		}
	case c.stored != nil && len(tables) > 0:
		objections = d.typeObjections(c.stored)
		if empty, err := m.isEmpty(ctx, c.object.Table, c.stored[0].Name); err != nil {
			return false, err
		} else if !empty {
			objections = []string{"it has rows that Starload did not load; take it over with `starload adopt`, or set `table` to another name"}
		}
	}
	m.refuse(c.object.Table, objections...)
	encoded, err := json.Marshal(d)
	if err != nil || len(m.refusals) > 0 || string(encoded) == c.object.Definition && len(c.added(d.Columns)) == 0 || m.forbid(c.object.Table) {
		return false, err
	}
	if !c.isNew {
		m.Log.Info("applying the pipeline's changes", "table", c.object.Table)
	}
	for _, table := range tables {
		if err := m.ensure(ctx, table); err != nil {
			return false, err
		}
	}
	c.object.Definition = string(encoded)
	return true, ledger.PutObject(ctx, m.Tx, c.object)
}

func (m *Migration) ensure(ctx context.Context, table sdk.Table) error {
	if m.Explain != nil && !strings.HasPrefix(table.Name, pipeline.PrivatePrefix) {
		statements, err := m.Tx.Explain(ctx, table)
		if m.explain(statements...); err != nil {
			return err
		}
	}
	return m.Tx.Ensure(ctx, table)
}

func (m *Migration) isEmpty(ctx context.Context, table, anyColumn string) (bool, error) {
	empty := true
	err := m.Tx.Scan(ctx, table, []column.Field{{Name: anyColumn}}, sdk.Filter{}, func(batch arrow.RecordBatch) error {
		empty = empty && batch.NumRows() == 0
		return nil
	})
	return empty, err
}
