package adopt

import (
	"context"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/lookup"
	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// fact adopts a fact table. It reads the table twice, to check and to copy, and holds neither reading in memory.
type fact struct {
	*Adoption
	declared *pipeline.Fact
	mapping  mapping
	keys     keySets
}

func (f *fact) check(ctx context.Context, tx sdk.Tx) (rows int, err error) {
	layout := schema.LayOutFact(f.declared)
	f.mapping = f.match(layout.Fields[:len(layout.Fields)-1], func(string) bool { return false })
	if f.keys, err = f.readKeys(ctx, tx); err != nil || len(f.problems) > 0 {
		return 0, err
	}
	var grains naturalkey.Index
	err = f.read(ctx, tx, f.mapping, func(columns []arrow.Array) error {
		rows += columns[0].Len()
		f.checkKeys(f.keys, columns)
		if len(layout.Key) == 0 {
			return nil
		}
		var grain []arrow.Array
		for _, v := range layout.Key {
			grain = append(grain, columns[layout.At(v)])
		}
		for row, id := range naturalkey.Digests(grain, columns[0].Len()) {
			if slices.ContainsFunc(grain, func(part arrow.Array) bool { return part.IsNull(row) }) {
				f.report("the key %s has an empty part", naturalkey.Describe(grain, row))
			} else if _, isNew := grains.Add(id); !isNew {
				f.report("duplicate: more than one row has the key %s", naturalkey.Describe(grain, row))
			}
		}
		return nil
	})
	return rows, err
}

func (f *fact) copy(ctx context.Context, star *schema.Star) error {
	if err := f.addDates(ctx, f.keys); err != nil {
		return err
	}
	id, err := ledger.ReserveLoads(ctx, f.warehouse, 1)
	if err != nil {
		return err
	}
	layout := star.Facts[f.declared]
	load := ledger.Load{ID: id, Table: layout.Table, Name: "adopted from " + f.From, LoadedAt: time.Now()}
	latest := slices.Repeat([]int64{ledger.Earliest}, len(layout.Lookups))
	return ledger.Transact(ctx, f.warehouse, func(tx sdk.Tx) error {
		if err := f.requireEmpty(ctx, tx); err != nil {
			return err
		}
		write := func(columns []arrow.Array) error {
			for i, l := range layout.Lookups {
				if columns[i] = orUnknown(columns[i]); l.At != nil {
					latest[i] = max(latest[i], lookup.LatestOf(lookup.Instants(columns[layout.At(l.At)], f.pipeline.Timezone)))
				}
			}
			load.Rows += int64(columns[0].Len())
			ids := column.Ints(column.BigInt, slices.Repeat([]int64{id}, columns[0].Len())...)
			return tx.Append(ctx, layout.Table, column.Record(layout.Fields, append(columns, ids)...))
		}
		if err := ledger.Transact(ctx, f.warehouse, func(old sdk.Tx) error { return f.read(ctx, old, f.mapping, write) }); err != nil {
			return err
		}
		for i, l := range layout.Lookups {
			if l.At == nil {
				continue
			}
			if err := ledger.AddGates(ctx, tx, f.gate(l, l.At.Field, latest[i])); err != nil {
				return err
			}
		}
		load.Read, load.Net = load.Rows, load.Rows
		return ledger.AddLoads(ctx, tx, load)
	}, ledger.TableLock(layout.Table))
}
