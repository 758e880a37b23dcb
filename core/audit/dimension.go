package audit

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/surrogate"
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
	keys := keysOf(versions, func(v *version) int64 { return v.Key })
	index := surrogate.IndexOf(keys)
	var twice faults
	for i, key := range keys {
		if index.Find(key) != int32(i) {
			twice.add("the key %d is on two rows", key)
		}
	}
	a.report(d.Table, "keys are unique", twice)
	if err := a.copies(ctx, d); err != nil {
		return err
	}
	for _, u := range uses {
		if err := a.keys(ctx, u, versions, index); err != nil {
			return err
		}
	}
	return nil
}

func keysOf(versions []version, key func(*version) int64) []int64 {
	keys := make([]int64, len(versions))
	for i := range versions {
		keys[i] = key(&versions[i])
	}
	return keys
}

// readVersions reads a dimension's rows. Of a calendar's it reads only the keys.
func (a *audit) readVersions(ctx context.Context, d *pipeline.Dimension) ([]version, error) {
	fields, layout := []column.Field{column.BigInt.Field(d.KeyColumn)}, a.star.Dimensions[d]
	if layout != nil {
		fields = append(fields, column.BigInt.Field(pipeline.DurableKey), column.BigInt.Field(pipeline.Version),
			column.Timestamp.Field(pipeline.ValidFrom), column.Timestamp.Field(pipeline.ValidTo), column.Boolean.Field(pipeline.IsCurrent))
		fields = append(fields, layout.NaturalKeyFields()...)
	}
	var batches []arrow.RecordBatch
	count := 0
	err := a.tx.Scan(ctx, d.Table, fields, sdk.Filter{}, func(batch arrow.RecordBatch) error {
		batches, count = append(batches, batch), count+int(batch.NumRows())
		return nil
	})
	versions := make([]version, 0, count)
	for _, batch := range batches {
		v, first := column.Views(batch.Columns()), len(versions)
		for i := range v[0].Len() {
			versions = append(versions, version{Row: schema.Row{Key: v[0].Int(i)}})
		}
		if layout == nil {
			continue
		}
		keys := layout.NaturalKeys(batch.Columns()[6:])
		for i, id := range naturalkey.IDs(keys) {
			row := &versions[first+i]
			row.Durable, row.From, row.To, row.current, row.named, row.id = v[1].Int(i), v[3].Int(i), v[4].Int(i), v[5].True(i), keys.IsValid(i), id
			if !v[2].IsNull(i) {
				row.Version = int32(v[2].Int(i))
			}
		}
	}
	return versions, err
}
