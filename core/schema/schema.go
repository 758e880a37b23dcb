// Package schema lays out a pipeline's tables, creates them, and carries them through changes to the pipeline file.
// A change that only adds or widens is applied; one that would lose data or alter a key is refused.
package schema

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Star holds the layouts of a pipeline's dimensions, calendars aside, and of its facts.
type Star struct {
	Dimensions map[*pipeline.Dimension]*Dimension
	Facts      map[*pipeline.Fact]*Fact
}

// Migration brings a warehouse in line with a pipeline, in a transaction that holds ledger.SchemaLock.
type Migration struct {
	Pipeline *pipeline.Pipeline
	Tx       sdk.Tx
	Log      *slog.Logger
	// Reloading names the dimensions that are about to be rebuilt, whose old history therefore need not survive.
	Reloading []string
	// Only, if set, limits the migration to the streams that it accepts.
	Only func(*pipeline.Stream) bool
	// Explain, if set, is told each statement that creates or alters a table of the star.
	Explain func(statement string)

	readOnly bool
	objects  map[string]ledger.Object
	stored   map[string][]sdk.StoredColumn
	lastID   int64
	refusals []error
}

// Apply creates and alters tables, or refuses with every objection at once. It writes nothing if nothing changed.
func (m *Migration) Apply(ctx context.Context) (*Star, error) {
	if err := m.survey(ctx); err != nil {
		return nil, err
	}
	star := &Star{Dimensions: map[*pipeline.Dimension]*Dimension{}, Facts: map[*pipeline.Fact]*Fact{}}
	for _, d := range m.Pipeline.Dimensions {
		var err error
		switch {
		case m.Only != nil && !m.Only(&d.Stream):
		case d.IsShared():
			if layout := m.shared(d); layout != nil {
				star.Dimensions[d] = layout
			}
		case d.Calendar != nil:
			err = m.calendar(ctx, d)
		default:
			star.Dimensions[d], err = m.dimension(ctx, d)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", d.Table, err)
		}
	}
	for _, f := range m.Pipeline.Facts {
		if m.Only != nil && !m.Only(&f.Stream) {
			continue
		}
		var err error
		if star.Facts[f], err = m.fact(ctx, f); err != nil {
			return nil, fmt.Errorf("%s: %w", f.Table, err)
		}
	}
	if m.Only == nil {
		if err := m.aggregates(ctx); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(m.refusals...); err != nil || m.readOnly {
		return star, err
	}
	for _, o := range m.objects {
		if notifies := len(m.Pipeline.Notify) > 0; o.Pipeline == m.Pipeline.Name && o.Notifies != notifies {
			return star, ledger.SetNotifies(ctx, m.Tx, o.Pipeline, notifies)
		}
	}
	return star, nil
}

// Inspect returns the layouts of a warehouse that is in line with the pipeline, and refuses any other.
func Inspect(ctx context.Context, w sdk.Warehouse, p *pipeline.Pipeline, log *slog.Logger) (*Star, error) {
	tx, err := w.Begin(ctx, ledger.SchemaLock)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback()
	return (&Migration{Pipeline: p, Tx: tx, Log: log, readOnly: true}).Apply(ctx)
}

func (m *Migration) refuse(table string, objections ...string) {
	for _, objection := range objections {
		m.refusals = append(m.refusals, fmt.Errorf("%s: %s", table, objection))
	}
}

// forbid refuses a change to a table if the migration is only to look, and reports whether it did.
func (m *Migration) forbid(table string) bool {
	if m.readOnly {
		m.refuse(table, "it is not yet as the pipeline file describes it; run the pipeline first")
	}
	return m.readOnly
}

func (m *Migration) explain(statements ...string) {
	for _, statement := range statements {
		if m.Explain != nil {
			m.Explain(statement)
		}
	}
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

// sideTable names a private table that belongs to one object.
func sideTable(role string, id int64) string {
	return fmt.Sprintf("%s%s_%d", pipeline.PrivatePrefix, role, id)
}

// survey reads what the warehouse holds, and forgets the tables that users have dropped in order to start again.
func (m *Migration) survey(ctx context.Context) error {
	if err := ledger.Open(ctx, m.Tx); err != nil {
		return err
	}
	objects, err := ledger.Objects(ctx, m.Tx)
	if err != nil {
		return err
	}
	m.objects = map[string]ledger.Object{}
	var names []string
	for _, o := range objects {
		m.objects[o.Table], m.lastID, names = o, max(m.lastID, o.ID), append(names, o.Table)
	}
	for _, d := range m.Pipeline.Dimensions {
		names = append(names, d.Table)
	}
	for _, f := range m.Pipeline.Facts {
		names = append(names, f.Table)
	}
	for _, a := range m.Pipeline.Aggregates {
		names = append(names, a.Table)
	}
	slices.Sort(names)
	if m.stored, err = m.Tx.Tables(ctx, slices.Compact(names)...); err != nil {
		return err
	}
	for _, o := range objects {
		if o.Pipeline == m.Pipeline.Name && m.stored[o.Table] == nil && len(definitionOf(o).Columns) > 0 {
			if err := m.forget(ctx, o); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *Migration) forget(ctx context.Context, dropped ledger.Object) error {
	for _, o := range m.objects {
		usesIt := slices.ContainsFunc(definitionOf(o).Lookups, func(l lookupDefinition) bool { return l.Dimension == dropped.Table })
		if usesIt && m.stored[o.Table] != nil {
			return fmt.Errorf("%s is gone, but %s holds its keys; restore it, or drop %[2]s too to load both from the start",
				dropped.Table, o.Table)
		}
	}
	m.Log.Warn("the table is gone, so it will load from the start", "table", dropped.Table)
	return m.drop(ctx, dropped)
}

// drop removes an object, and all that is recorded about it.
func (m *Migration) drop(ctx context.Context, o ledger.Object) error {
	delete(m.objects, o.Table)
	delete(m.stored, o.Table)
	tables := []string{o.Table}
	for _, role := range []string{"changes", "digests", "inbox", "deleted", "waiting", "notes"} {
		tables = append(tables, sideTable(role, o.ID))
	}
	for _, table := range tables {
		if err := m.Tx.Drop(ctx, table); err != nil {
			return err
		}
	}
	return ledger.Forget(ctx, m.Tx, o.Table)
}

func definitionOf(o ledger.Object) (d definition) {
	_ = json.Unmarshal([]byte(o.Definition), &d) // a damaged one has no kind, which is an objection
	return d
}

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

func (m *Migration) isEmpty(ctx context.Context, table, anyColumn string) (bool, error) {
	empty := true
	err := m.Tx.Scan(ctx, table, []column.Field{{Name: anyColumn}}, sdk.Filter{}, func(batch arrow.RecordBatch) error {
		empty = empty && batch.NumRows() == 0
		return nil
	})
	return empty, err
}
