package audit

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// version is a row of a dimension, and the times for which lookups should take it.
type version struct {
	schema.Row
	current, named bool
	id             naturalkey.ID
	first, end     int64
}

// dimension checks a dimension and every column that holds its keys. Those are read first: keys are never removed, so
// none of them can be newer than the rows.
func (a *audit) dimension(ctx context.Context, p *pipeline.Pipeline, d *pipeline.Dimension) error {
	uses, err := a.readUses(ctx, p, d)
	if err != nil {
		return err
	}
	versions, err := a.readVersions(ctx, d)
	if err != nil {
		return err
	}
	if d.Calendar == nil {
		a.histories(d.Table, versions)
	}
	slices.SortFunc(versions, func(a, b version) int { return cmp.Compare(a.Key, b.Key) })
	var twice faults
	for i := 1; i < len(versions); i++ {
		if versions[i].Key == versions[i-1].Key {
			twice.add("the key %d is on two rows", versions[i].Key)
		}
	}
	a.report(d.Table, "keys are unique", twice)
	if err := a.copies(ctx, d); err != nil {
		return err
	}
	for _, u := range uses {
		if err := a.keys(ctx, u, versions); err != nil {
			return err
		}
	}
	return nil
}

func (a *audit) readVersions(ctx context.Context, d *pipeline.Dimension) (versions []version, err error) {
	integer := func(name string) column.Field { return column.Field{Name: name, Type: column.BigInt.Type()} }
	fields, layout := []column.Field{integer(d.KeyColumn)}, a.star.Dimensions[d]
	if layout != nil {
		fields = append(append(fields, integer(pipeline.DurableKey), integer(pipeline.Version),
			column.Field{Name: pipeline.ValidFrom, Type: column.Timestamp.Type()}, column.Field{Name: pipeline.ValidTo, Type: column.Timestamp.Type()},
			column.Field{Name: pipeline.IsCurrent, Type: column.Boolean.Type()}), layout.NaturalKeyFields()...)
	}
	err = a.tx.Scan(ctx, d.Table, fields, sdk.Filter{}, func(batch arrow.RecordBatch) error {
		v, first := column.Views(batch.Columns()), len(versions)
		for i := range v[0].Len() {
			versions = append(versions, version{Row: schema.Row{Key: v[0].Int(i)}})
		}
		if layout == nil {
			return nil
		}
		keys := layout.NaturalKeys(batch.Columns()[6:])
		for i, id := range naturalkey.IDs(keys) {
			row := &versions[first+i]
			row.Durable, row.From, row.To, row.current, row.named, row.id = v[1].Int(i), v[3].Int(i), v[4].Int(i), v[5].True(i), keys.IsValid(i), id
			if !v[2].IsNull(i) {
				row.Version = int32(v[2].Int(i))
			}
		}
		return nil
	})
	return versions, err
}

// histories checks each member's rows, and works out the times for which they answer.
func (a *audit) histories(table string, versions []version) {
	slices.SortFunc(versions, func(a, b version) int {
		return cmp.Or(cmp.Compare(a.Durable, b.Durable), cmp.Compare(a.Version, b.Version))
	})
	var overlaps, current faults
	var members naturalkey.Index
	for i := range versions {
		v := &versions[i]
		if v.current != (v.To == sdk.Forever) {
			current.add("the key %d has is_current %t, and ends at %s", v.Key, v.current, instant(v.To))
		}
		if v.Version == 0 {
			if v.From != v.To {
				overlaps.add("the key %d is superseded, and its range is not empty", v.Key)
			}
			continue
		}
		v.first, v.end = ledger.Earliest, ledger.Latest
		var before *version
		if i > 0 && versions[i-1].Durable == v.Durable && versions[i-1].Version > 0 {
			before = &versions[i-1]
			before.end, v.first = v.From, v.From
		}
		switch {
		case v.To < v.From:
			overlaps.add("the key %d ends before it begins", v.Key)
		case before != nil && before.To > v.From:
			overlaps.add("the keys %d and %d are both valid at %s", before.Key, v.Key, instant(max(before.From, v.From)))
		case before != nil && v.Version != before.Version+1, before == nil && v.Version != 1:
			overlaps.add("the key %d is version %d of its member, which has no version before it", v.Key, v.Version)
		}
		if before != nil && before.current {
			current.add("the key %d is current, though the later %d follows it", before.Key, v.Key)
		}
		if before == nil && v.named {
			if _, isNew := members.Add(v.id); !isNew {
				current.add("the member with the durable key %d has the natural key of another", v.Durable)
			}
		}
	}
	a.report(table, "versions do not overlap", overlaps)
	a.report(table, "a live member has one current row", current)
}
