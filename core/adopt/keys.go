package adopt

import (
	"context"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/calendar"
	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/lookup"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/core/surrogate"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// keySets holds, by lookup, the keys of its dimension.
type keySets []surrogate.Set

// readKeys reads the keys of the dimensions that the adopted stream looks up. A calendar has none: any date will do.
func (a *Adoption) readKeys(ctx context.Context, tx sdk.Tx) (keySets, error) {
	sets := make(keySets, len(a.stream.Lookups))
	for i, l := range a.stream.Lookups {
		sets[i] = surrogate.Set{}
		for key := range l.Dimension.Reserved {
			sets[i].Add(key)
		}
		if l.Dimension.Calendar != nil {
			continue
		}
		loaded, err := ledger.Loaded(ctx, tx, l.Dimension.Table)
		if err != nil {
			return nil, err
		}
		if !loaded {
			a.report("%s holds keys of the dimension %s, which has no members yet; adopt that first", l.Column, l.Dimension.Name)
			continue
		}
		err = tx.Scan(ctx, l.Dimension.Table, []column.Field{column.BigInt.Field(l.Dimension.KeyColumn)}, sdk.Filter{},
			func(batch arrow.RecordBatch) error {
				for v, row := column.View(batch.Column(0)), 0; row < v.Len(); row++ {
					sets[i].Add(v.Int(row))
				}
				return nil
			})
		if err != nil {
			return nil, err
		}
	}
	return sets, nil
}

// checkKeys reports, once each, the keys in the lookups' columns that their dimensions lack.
func (a *Adoption) checkKeys(sets keySets, columns []arrow.Array) {
	for i, l := range a.stream.Lookups {
		keys := column.View(columns[i])
		for row := range keys.Len() {
			key := keys.Int(row)
			if keys.IsNull(row) || sets[i].Has(key) {
				continue
			}
			sets[i].Add(key)
			if l.Dimension.Calendar == nil {
				a.report("%s holds %d, which is no key of %s", l.Column, key, l.Dimension.Table)
			} else if _, ok := calendar.DayOf(key); !ok {
				a.report("%s holds %d, which is no date as yyyymmdd", l.Column, key)
			}
		}
	}
}

// orUnknown replaces the nulls in a column of keys.
func orUnknown(keys arrow.Array) arrow.Array {
	if keys.NullN() == 0 {
		return keys
	}
	v := column.View(keys)
	b := column.NewBuilder(v.Type, v.Len())
	for row := range v.Len() {
		if v.IsNull(row) {
			b.AppendInt(pipeline.UnknownKey)
		} else {
			b.AppendInt(v.Int(row))
		}
	}
	return b.Finish()
}

// addDates gives the calendars the dates that checkKeys has met.
func (a *Adoption) addDates(ctx context.Context, sets keySets) error {
	for i, l := range a.stream.Lookups {
		if l.Dimension.Calendar == nil {
			continue
		}
		var days []int64
		for keys := range sets[i].Chunks(math.MaxInt) {
			for _, key := range keys {
				if day, ok := calendar.DayOf(key); ok {
					days = append(days, day)
				}
			}
		}
		target := calendar.New(l.Dimension, a.warehouse, a.pipeline.Timezone, &stream.Tally{})
		if _, err := target.Admit(ctx, []arrow.Array{column.Ints(column.Date, days...)}); err != nil {
			return err
		}
	}
	return nil
}

// gate returns a lookup's gate for adopted rows, which have seen none of the dimension's changes.
func (a *Adoption) gate(l *pipeline.Lookup, times column.Field, latest int64) ledger.Gate {
	gate := (&lookup.Link{Lookup: l, Zone: a.pipeline.Timezone}).Gate(a.stream.Table, times)
	if l.Dimension.Calendar == nil {
		gate.Cover(0, latest)
	}
	return gate
}
