package schema

import (
	"context"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

func (m *Migration) fact(ctx context.Context, f *pipeline.Fact) (*Fact, error) {
	c := m.begin(f.Table)
	l := LayOutFact(f)
	d := definition{Kind: "fact"}
	if f.InWarehouse {
		d = defineStream("fact", &f.Stream, l.Fields)
	}
	if f.InWarehouse && f.Sequence != nil {
		d.Sequence, l.Tombstones = f.Sequence.Name, sideTable("deleted", c.object.ID)
	}
	if d.Aggregated, d.Waits = f.Aggregated, c.old.Waits || slices.ContainsFunc(f.Lookups, (*pipeline.Lookup).Waits); d.Waits {
		l.Waiting = sideTable("waiting", c.object.ID)
	}
	if changed, err := m.settle(ctx, c, d, l.Tables()); !changed || err != nil {
		return l, err
	}
	for _, i := range c.added(d.Columns) {
		if i < len(f.Lookups) { // the facts already loaded have lost their natural keys
			unknown := column.Record(l.Fields[i:i+1], unknownKeys(l.Fields[i], 1))
			if _, err := m.Tx.Update(ctx, f.Table, sdk.Filter{By: unknown}, sdk.Copying(l.Fields[i:i+1])); err != nil {
				return nil, err
			}
		}
	}
	return l, nil
}

func (m *Migration) calendar(ctx context.Context, calendar *pipeline.Dimension) error {
	c, fields := m.begin(calendar.Table), CalendarFields(calendar)
	d := definition{Kind: "calendar", Columns: fields, Reserved: calendar.Reserved, FiscalYear: calendar.Calendar.FiscalYearStart}
	if changed, err := m.settle(ctx, c, d, []sdk.Table{calendarTable(calendar)}); !changed || err != nil {
		return err
	}
	keys, labels := reserved(calendar)
	rows := Labelled(fields, labels)
	rows[0] = column.Ints(calendar.KeyType, keys...)
	if err := m.putReserved(ctx, calendar, column.Record(fields, rows...)); err != nil {
		return err
	}
	return m.markHead(ctx, c, func(head *ledger.Head) { head.Stale = true })
}

func (m *Migration) dimension(ctx context.Context, dimension *pipeline.Dimension) (*Dimension, error) {
	c, l := m.begin(dimension.Table), LayOut(dimension)
	l.Log = sideTable("changes", c.object.ID)
	d := defineStream("dimension", &dimension.Stream, l.Fields)
	d.IgnoreCase, d.Reserved = dimension.IgnoreCase, dimension.Reserved
	if d.FromFacts = l.FromFacts; dimension.IsReplica() {
		d.Kind, l.Inbox = "replica", sideTable("inbox", c.object.ID)
	}
	if d.Snapshots = c.old.Snapshots || dimension.Mode != sdk.Merge; d.Snapshots {
		l.Digests = sideTable("digests", c.object.ID)
	}
	if published := dimension.Publish != nil; published != m.published[l.Table] && c.object.Pipeline == m.Pipeline.Name && !m.readOnly {
		if err := ledger.SetPublished(ctx, m.Tx, l.Table, published); err != nil {
			return nil, err
		}
	}
	slots, err := m.assignSlots(ctx, c, l)
	if err != nil {
		return nil, err
	}
	d.Slots = slots.all
	if changed, err := m.settle(ctx, c, d, l.Tables(), slots.objections...); !changed || err != nil {
		return l, err
	}
	if err := m.fillNewColumns(ctx, c, l); err != nil {
		return nil, err
	}
	keys, labels := reserved(dimension)
	rows := make([]Row, len(keys))
	for i, key := range keys {
		rows[i] = Timeless(key, false)
	}
	if err := m.putReserved(ctx, dimension, l.Record(rows, l.Labelled(labels), column.Nulls(column.Text.Type(), len(rows)))); err != nil {
		return nil, err
	}
	for _, a := range slots.flatten {
		if err := m.flatten(ctx, l, a); err != nil {
			return nil, err
		}
	}
	newOutrigger := slices.ContainsFunc(d.Lookups, func(l lookupDefinition) bool { return !slices.Contains(c.old.Lookups, l) })
	return l, m.markHead(ctx, c, func(head *ledger.Head) {
		head.Digested, head.Unsettled = false, head.Unsettled || dimension.IsReplica() && len(slots.all) > len(c.old.Slots)
		head.Stale = head.Stale || slots.retyped || newOutrigger || l.FromFacts
		head.Redefined = head.Redefined || !slices.Equal(d.Columns, c.old.Columns) || !maps.Equal(d.Reserved, c.old.Reserved)
	})
}

// markHead starts a new dimension's head, or marks an old one's.
func (m *Migration) markHead(ctx context.Context, c change, mark func(*ledger.Head)) error {
	if c.isNew {
		return ledger.AddHead(ctx, m.Tx, c.object.Table)
	}
	head, err := ledger.ReadHead(ctx, m.Tx, c.object.Table)
	if err != nil {
		return err
	}
	was := head
	mark(&head)
	return ledger.WriteHead(ctx, m.Tx, was, head)
}

// fillNewColumns gives placeholders Unknown's attributes in new columns, and every row Unknown in new outriggers.
func (m *Migration) fillNewColumns(ctx context.Context, c change, l *Dimension) error {
	placeholder := l.Record([]Row{Timeless(0, true)}, l.Labelled(column.Texts(l.Reserved[pipeline.UnknownKey])), column.Texts(""))
	for _, i := range c.added(l.Fields[:1+len(l.Shown)+len(l.Lookups)]) {
		where := sdk.Matching(placeholder, pipeline.IsInferred)
		if i > len(l.Shown) {
			where.On = nil
		}
		if _, err := m.Tx.Update(ctx, l.Table, where, sdk.Copying(l.Fields[i:i+1])); err != nil {
			return err
		}
	}
	return nil
}

func reserved(d *pipeline.Dimension) (keys []int64, labels arrow.Array) {
	keys = slices.Sorted(maps.Keys(d.Reserved))
	texts := make([]string, len(keys))
	for i, key := range keys {
		texts[i] = d.Reserved[key]
	}
	return keys, column.Texts(texts...)
}

// putReserved writes the reserved rows. Old ones are updated in place, since users' foreign keys may point at them.
func (m *Migration) putReserved(ctx context.Context, d *pipeline.Dimension, rows arrow.RecordBatch) error {
	fields, err := column.Fields(rows.Schema())
	if err != nil {
		return err
	}
	var missing []int32
	for i := range int32(rows.NumRows()) {
		var updated int64
		if m.stored[d.Table] != nil {
			updated, err = m.Tx.Update(ctx, d.Table, sdk.Matching(column.TakeRows(rows, []int32{i}), d.KeyColumn), sdk.Copying(fields[1:]))
			if err != nil {
				return err
			}
		}
		if updated == 0 {
			missing = append(missing, i)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return m.Tx.Append(ctx, d.Table, column.TakeRows(rows, missing))
}
