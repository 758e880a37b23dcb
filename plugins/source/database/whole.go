package database

import (
	"context"
	"fmt"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// mostHeld is the size of result that is kept while it is compared. A larger one that differs is read a second time.
const mostHeld = 64 << 20

// readWhole reads every row, and loads them as one unless they are the same as last time.
func (r *run) readWhole(ctx context.Context, sel *selection) error {
	was := r.position
	now := position{
		Definition: r.define(r.req.Mode, r.req.Fields, r.req.Timezone.String()),
		Loaded:     tally{Columns: sel.pickedNames()}, Floor: noFloor,
	}
	load := func(rows *rows) error {
		before := now.Loaded.Rows
		now.Loaded.add(rows.digests(now.Loaded.Columns)...)
		return r.send(ctx, rows, before)
	}
	var held []*rows
	if final := r.req.Mode == sdk.Append && was.Loaded.Rows > 0; final || was.Definition == now.Definition {
		found, kept, err := survey(ctx, sel, was.Loaded.Columns)
		if err != nil || found.equal(was.Loaded) {
			return err
		}
		if final {
			return fmt.Errorf("its %d rows are not the %d that were loaded before, and loading them would count those twice; "+
				"give the source a `cursor` to load only new rows, or give the fact a `key` so that rows replace each other; or, %s",
				found.Rows, was.Loaded.Rows, was.startAfresh())
		}
		held = kept
	}
	for _, rows := range held {
		if err := load(rows); err != nil {
			return err
		}
	}
	if held == nil {
		if err := sel.read(ctx, "", load); err != nil {
			return err
		}
	}
	r.window.clear()
	return r.checkpoint(ctx, now)
}

// survey tallies a result, and returns its rows too if they are few enough.
func survey(ctx context.Context, sel *selection, columns []string) (found tally, held []*rows, err error) {
	sel.pickNames(columns...)
	size := 0
	err = sel.read(ctx, "", func(rows *rows) error {
		found.add(rows.digests(columns)...)
		held = append(held, rows)
		if size += column.Size(rows.arrays...); size > mostHeld {
			held = nil
		}
		return nil
	})
	return found, held, err
}
