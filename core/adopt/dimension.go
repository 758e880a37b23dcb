package adopt

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/surrogate"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// dimension adopts a dimension's table, which it holds in memory. The rows themselves become the members' histories.
type dimension struct {
	*Adoption
	declared *pipeline.Dimension
	layout   *schema.Dimension
	keys     keySets

	rows    []schema.Row
	values  []arrow.Array
	reasons arrow.Array
	members [][]int32 // each member's rows, oldest first
}

func (d *dimension) check(ctx context.Context, tx sdk.Tx) (_ int, err error) {
	d.layout = schema.LayOut(d.declared)
	tracked := slices.ContainsFunc(d.layout.Attributes, schema.Attribute.Tracked)
	m := d.match(d.layout.Fields, func(name string) bool {
		bound := name == pipeline.ValidFrom || name == pipeline.ValidTo
		declared := name == d.layout.KeyColumn ||
			slices.ContainsFunc(d.layout.Columns, func(v *pipeline.Value) bool { return v.Name == name }) ||
			slices.ContainsFunc(d.layout.Lookups, func(l *pipeline.Lookup) bool { return l.Column == name })
		return !declared && (!bound || !tracked)
	})
	for i, f := range m.fields { // these follow from the ranges, whatever the old table says
		if f.Name == pipeline.IsCurrent || f.Name == pipeline.Version || f.Name == pipeline.DurableKey {
			m.theirs[i] = nil
		}
	}
	if d.keys, err = d.readKeys(ctx, tx); err != nil || len(d.problems) > 0 {
		return 0, err
	}
	var batches []arrow.RecordBatch
	err = d.read(ctx, tx, m, func(columns []arrow.Array) error {
		d.checkKeys(d.keys, columns[1+len(d.layout.Shown):])
		batches = append(batches, column.Record(m.fields, columns...))
		return nil
	})
	if err != nil || len(d.problems) > 0 {
		return 0, err
	}
	d.parse(column.ConcatRows(m.fields, batches...))
	d.group()
	d.checkRanges(m.has(pipeline.ValidTo))
	d.completeCurrent(m)
	return len(d.rows), nil
}

func (d *dimension) parse(record arrow.RecordBatch) {
	d.rows, d.values, d.reasons = d.layout.Split(record)
	d.values = slices.Clone(d.values)
	for _, a := range d.layout.KeyParts {
		at := d.layout.Attributes[a].At
		d.values[at] = naturalkey.Trim(d.values[at])
	}
	for i := len(d.layout.Shown); i < len(d.values); i++ {
		d.values[i] = orUnknown(d.values[i])
	}
	named := func(name string) arrow.Array { return record.Column(record.Schema().FieldIndices(name)[0]) }
	from, to, seen := named(pipeline.ValidFrom), named(pipeline.ValidTo), surrogate.Set{}
	for i := range d.rows {
		row := &d.rows[i]
		if from.IsNull(i) {
			row.From = sdk.Beginning
		}
		if to.IsNull(i) {
			row.To = sdk.Forever
		}
		if record.Column(0).IsNull(i) {
			d.report("a row of the member %s has no key", d.describe(int32(i)))
		} else if seen.Has(row.Key) {
			d.report("duplicate: more than one row has the key %d", row.Key)
		}
		seen.Add(row.Key)
	}
}

func (d *dimension) describe(row int32) string {
	return naturalkey.Describe(d.layout.KeyOf(d.values), int(row))
}

// group sorts the rows into members, and numbers their versions. A key below 1 is a reserved row, which is no member.
func (d *dimension) group() {
	var index naturalkey.Index
	naturalKeys := d.layout.NaturalKeys(d.layout.KeyOf(d.values))
	for i, id := range naturalkey.IDs(naturalKeys) {
		if key := d.rows[i].Key; key < 1 {
			d.rows[i] = schema.Timeless(key, false)
			continue
		} else if naturalKeys.IsNull(i) {
			d.report("the row with the key %d has no natural key; give it one, or a key below 1", key)
			continue
		}
		n, isNew := index.Add(id)
		if isNew {
			d.members = append(d.members, nil)
		}
		d.members[n] = append(d.members[n], int32(i))
	}
	for _, rows := range d.members {
		slices.SortFunc(rows, func(a, b int32) int {
			return cmp.Or(cmp.Compare(d.rows[a].From, d.rows[b].From), cmp.Compare(d.rows[a].To, d.rows[b].To))
		})
		durable := slices.MinFunc(rows, func(a, b int32) int { return cmp.Compare(d.rows[a].Key, d.rows[b].Key) })
		for version, i := range rows {
			row := &d.rows[i]
			row.Durable, row.Version, row.Inferred = d.rows[durable].Key, int32(version+1), row.Inferred && version == 0
		}
	}
}

// completeCurrent fills the _current columns that the old table lacks from each member's last version.
func (d *dimension) completeCurrent(m mapping) {
	last := make([]int32, len(d.rows))
	for i := range last {
		last[i] = int32(i)
	}
	for _, rows := range d.members {
		for _, i := range rows {
			last[i] = rows[len(rows)-1]
		}
	}
	for _, a := range d.layout.Attributes {
		if a.SCD == 6 && !m.has(d.layout.Shown[a.At+1].Name) {
			d.values[a.At+1] = column.Take(d.values[a.At], last)
		}
	}
}

func (d *dimension) copy(ctx context.Context, star *schema.Star) error {
	if err := d.addDates(ctx, d.keys); err != nil {
		return err
	}
	layout := star.Dimensions[d.declared]
	return ledger.Transact(ctx, d.warehouse, func(tx sdk.Tx) error {
		if err := d.requireEmpty(ctx, tx); err != nil {
			return err
		}
		head, err := ledger.ReadHead(ctx, tx, layout.Table)
		if err != nil {
			return err
		}
		was := head
		var copied []int32
		latest := ledger.Earliest
		for i, row := range d.rows {
			if _, reserved := layout.Reserved[row.Key]; !reserved {
				copied, latest, head.NextKey = append(copied, int32(i)), max(latest, row.From), max(head.NextKey, row.Key+1)
			}
		}
		if err := tx.Append(ctx, layout.Table, column.TakeRows(layout.Record(d.rows, d.values, d.reasons), copied)); err != nil {
			return err
		}
		for _, l := range layout.Lookups {
			if err := ledger.AddGates(ctx, tx, d.gate(l, column.Timestamp.Field(pipeline.ValidFrom), latest)); err != nil {
				return err
			}
		}
		head.Change++
		if err := ledger.Stamp(ctx, tx, &head); err != nil {
			return err
		}
		return ledger.WriteHead(ctx, tx, was, head)
	}, ledger.TableLock(layout.Table))
}
