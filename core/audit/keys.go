package audit

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/lookup"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/rekey"
	"github.com/starload/starload/core/surrogate"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// use is a column that holds a dimension's keys: each distinct key, with the first and last time of its rows if the
// lookup has a time.
type use struct {
	table  string
	lookup *pipeline.Lookup
	keys   arrow.RecordBatch
}

func (a *audit) readUses(ctx context.Context, p *pipeline.Pipeline, d *pipeline.Dimension) (uses []use, err error) {
	read := func(s *pipeline.Stream, at *pipeline.Value) {
		for _, l := range s.Lookups {
			if l.Dimension != d || err != nil {
				continue
			}
			summary := sdk.Summary{Table: s.Table, Terms: sdk.Own(l.Column), Groups: []column.Field{column.BigInt.Field(l.Column)}}
			if at := cmp.Or(l.At, at); at != nil && d.Calendar == nil {
				summary.Terms = append(summary.Terms, sdk.Own(at.Name)...)
				summary.Measures = []sdk.Measure{{Field: at.Field, Function: sdk.Min, Of: at.Name}, {Field: at.Field, Function: sdk.Max, Of: at.Name}}
			}
			u := use{table: s.Table, lookup: l}
			u.keys, err = sdk.Summarized(ctx, a.tx, summary, sdk.Filter{})
			uses = append(uses, u)
		}
	}
	for _, child := range p.Dimensions {
		read(&child.Stream, &pipeline.Value{Field: column.Timestamp.Field(pipeline.ValidFrom)})
	}
	for _, f := range p.Facts {
		if f.InWarehouse {
			read(&f.Stream, nil)
		}
	}
	return uses, err
}

// keys checks a use against the dimension's rows.
func (a *audit) keys(ctx context.Context, u use, versions []version, index *surrogate.Index) error {
	var orphans, misplaced faults
	var bounds []*column.Vector
	for _, times := range u.keys.Columns()[1:] {
		bounds = append(bounds, column.View(lookup.Instants(times, a.zone)))
	}
	keys := column.View(u.keys.Column(0))
	for i := range keys.Len() {
		at := index.Find(keys.Int(i))
		if at < 0 || keys.IsNull(i) {
			orphans.add("%s has no key %s", u.lookup.Dimension.Table, text(keys, i))
			continue
		}
		v := &versions[at]
		if at := slices.IndexFunc(bounds, func(b *column.Vector) bool { return !b.IsNull(i) && (b.Int(i) < v.first || b.Int(i) >= v.end) }); at >= 0 {
			misplaced.add("a row of %s has the key %d, whose member then had another version", instant(bounds[at].Int(i)), v.Key)
		}
	}
	a.report(u.table, u.lookup.Column+" has no orphans", orphans)
	if bounds == nil {
		return nil
	}
	if misplaced.count > 0 {
		pending, err := rekey.Pending(ctx, a.tx, u.table)
		if err != nil {
			return err
		}
		if pending > 0 {
			misplaced.first += "; a run has yet to re-key these rows"
		}
	}
	a.report(u.table, u.lookup.Column+" is the version of its time", misplaced)
	return nil
}

// text returns a value for a message.
func text(v *column.Vector, row int) string {
	if v.IsNull(row) {
		return "null"
	}
	return string(v.Format(nil, row))
}
