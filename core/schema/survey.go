package schema

import (
	"context"
	"fmt"
	"slices"

	"github.com/starload/starload/core/ledger"
)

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
	for _, s := range m.Pipeline.Streams() {
		names = append(names, s.Table)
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
	m.published, err = ledger.Published(ctx, m.Tx)
	return err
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
	log := sideTable("changes", o.ID)
	twin := log + scratchRowsSuffix // which an interrupted reload leaves
	tables := []string{o.Table, twin, log + scratchSuffix, sideTable("digests", o.ID) + scratchSuffix}
	for _, role := range []string{"changes", "digests", "inbox", "deleted", "waiting", "notes"} {
		tables = append(tables, sideTable(role, o.ID))
	}
	existing, err := m.Tx.Tables(ctx, tables...)
	if err != nil {
		return err
	}
	for _, table := range tables {
		if existing[table] == nil && table != o.Table { // whose views may have outlived it
			continue
		}
		if err := m.Tx.Drop(ctx, table); err != nil {
			return err
		}
	}
	if err := ledger.Forget(ctx, m.Tx, twin); err != nil {
		return err
	}
	return ledger.Forget(ctx, m.Tx, o.Table)
}
