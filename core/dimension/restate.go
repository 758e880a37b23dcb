package dimension

import (
	"context"
	"slices"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/surrogate"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Restate finishes what a change to the pipeline began: it computes every member's rows anew if they are stale, and
// makes a release.
func (m *Manager) Restate(ctx context.Context) error {
	return m.transact(ctx, func(c *commit) error {
		if c.head.Stale, c.head.Redefined = false, false; c.began.Stale {
			if err := c.restateAll(ctx); err != nil {
				return err
			}
		}
		if !c.began.Redefined || c.began.Change == 0 {
			return nil
		}
		return c.reviseAll(ctx)
	})
}

func (c *commit) restateAll(ctx context.Context) error {
	firsts, err := sdk.Scanned(ctx, c.tx, c.Table, []column.Field{c.KeyField(c.KeyColumn)}, sdk.Having(pipeline.Version, []int64{1}))
	if err != nil {
		return err
	}
	keys := slices.DeleteFunc(surrogate.Keys(firsts.Column(0)), func(key int64) bool { return key < 1 })
	for some := range slices.Chunk(keys, groupSize) {
		if err := c.restate(ctx, sdk.Having(c.KeyColumn, some)); err != nil {
			return err
		}
	}
	return nil
}

func (c *commit) restate(ctx context.Context, where sdk.Filter) error {
	if len(c.Sources) > 0 {
		_, named, err := c.changesNaming(ctx, where)
		if err != nil {
			return err
		}
		return c.apply(ctx, named, restate, nil)
	}
	was, err := c.read(ctx, where)
	if err != nil {
		return err
	}
	rows, values, reasons := c.Split(was)
	values = slices.Clone(values)
	if err := c.derive(values); err != nil {
		return err
	}
	now := c.Record(rows, values, reasons)
	if changed, _ := differing(c.Fields, now.Columns(), was.Columns()); changed == nil {
		return nil
	}
	if err := c.update(ctx, now, was); err != nil {
		return err
	}
	return c.reviseAll(ctx)
}
