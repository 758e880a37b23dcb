package status

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// History is a member's versions, oldest first. Superseded rows are left out.
type History struct {
	Columns  []string  `json:"columns"`
	Versions []Version `json:"versions"`
}

// Version is a row of a dimension.
type Version struct {
	Key      int64      `json:"key,string"`
	Number   int64      `json:"version"`
	From     time.Time  `json:"valid_from"`
	To       *time.Time `json:"valid_to"` // nil while it is open
	Inferred bool       `json:"inferred"`
	Reason   string     `json:"reason"`
	Values   []*string  `json:"values"` // of the history's columns
}

// ReadHistory returns the history of the member whose natural key has the given parts. It has no versions if there is
// no such member.
func ReadHistory(ctx context.Context, w sdk.Warehouse, d *pipeline.Dimension, key []arrow.Array) (*History, error) {
	tx, err := w.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback()
	h := &History{Columns: []string{}, Versions: []Version{}}
	tables, err := tx.Tables(ctx, d.Table)
	if err != nil || len(tables) == 0 {
		return h, err
	}
	fields := []column.Field{
		column.BigInt.Field(d.KeyColumn), column.BigInt.Field(pipeline.Version),
		column.Timestamp.Field(pipeline.ValidFrom), column.Timestamp.Field(pipeline.ValidTo),
		column.Boolean.Field(pipeline.IsInferred), column.Text.Field(pipeline.ChangeReason),
	}
	own := len(fields)
	for _, c := range tables[d.Table] {
		isOwn := slices.ContainsFunc(fields, func(f column.Field) bool { return f.Name == c.Name })
		if !isOwn && c.Name != pipeline.DurableKey && c.Name != pipeline.IsCurrent {
			fields, h.Columns = append(fields, c.Field), append(h.Columns, c.Name)
		}
	}
	keys, err := surrogateKeys(ctx, tx, schema.LayOut(d), key)
	if err != nil {
		return nil, err
	}
	rows, err := sdk.Scanned(ctx, tx, d.Table, fields, sdk.Having(d.KeyColumn, keys))
	if err != nil {
		return nil, err
	}
	v := column.Views(rows.Columns())
	for i := range int(rows.NumRows()) {
		if v[1].IsNull(i) {
			continue
		}
		version := Version{Key: v[0].Int(i), Number: v[1].Int(i), From: time.UnixMicro(v[2].Int(i)).UTC(), Inferred: v[4].True(i), Reason: v[5].Text(i)}
		if end := v[3].Int(i); end < sdk.Forever {
			version.To = new(time.UnixMicro(end).UTC())
		}
		version.Values = make([]*string, len(h.Columns))
		for c, values := range v[own:] {
			if !values.IsNull(i) {
				version.Values[c] = new(string(values.Format(nil, i)))
			}
		}
		h.Versions = append(h.Versions, version)
	}
	slices.SortFunc(h.Versions, func(a, b Version) int { return cmp.Compare(a.Number, b.Number) })
	return h, nil
}

// surrogateKeys finds a member's rows.
func surrogateKeys(ctx context.Context, tx sdk.Tx, d *schema.Dimension, key []arrow.Array) (keys []int64, err error) {
	where, _ := d.Naming(key) // the keys are compared below as well
	wanted := column.View(d.NaturalKeys(key))
	if wanted.IsNull(0) {
		return nil, nil
	}
	err = tx.Scan(ctx, d.Table, append(d.NaturalKeyFields(), column.BigInt.Field(d.KeyColumn)), where, func(rows arrow.RecordBatch) error {
		natural, surrogate := column.View(d.NaturalKeys(rows.Columns()[:len(key)])), column.View(rows.Column(len(key)))
		for i := range natural.Len() {
			if natural.Equal(i, wanted, 0) {
				keys = append(keys, surrogate.Int(i))
			}
		}
		return nil
	})
	return keys, err
}
