// Package calendar keeps a generated date dimension, whose key is the date as yyyymmdd.
package calendar

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Calendar is a lookup.Dimension.
type Calendar struct {
	dimension *pipeline.Dimension
	warehouse sdk.Warehouse
	zone      *time.Location
	tally     *stream.Tally

	mu    sync.RWMutex
	first int64   // the day of keys[0]
	keys  []int32 // by day; 0 where the table has no row
}

// New returns a calendar that knows no dates until it is loaded.
func New(d *pipeline.Dimension, w sdk.Warehouse, zone *time.Location, tally *stream.Tally) *Calendar {
	return &Calendar{dimension: d, warehouse: w, zone: zone, tally: tally}
}

// Load adds the dates from `from` to `to` that the table lacks.
func (c *Calendar) Load(ctx context.Context) error {
	var days []int64
	if span := c.dimension.Calendar; !span.From.IsZero() {
		for day := span.From; !day.After(span.To); day = day.AddDate(0, 0, 1) {
			days = append(days, column.DayOf(day.UnixMicro(), time.UTC))
		}
	}
	return c.add(ctx, days)
}

func (c *Calendar) Resolve(_ context.Context, by []arrow.Array, _ arrow.Array) ([]int64, int64, error) {
	dates, keys := c.dates(by[0]), make([]int64, by[0].Len())
	c.mu.RLock()
	defer c.mu.RUnlock()
	for i := range keys {
		if dates.IsNull(i) {
			keys[i] = pipeline.BlankKey
		} else if at := dates.Int(i) - c.first; uint64(at) < uint64(len(c.keys)) {
			keys[i] = int64(c.keys[at])
		}
	}
	return keys, 0, nil
}

func (c *Calendar) Sync(context.Context) error { return nil }

func (c *Calendar) Admit(ctx context.Context, by []arrow.Array) (int64, error) {
	dates, days := c.dates(by[0]), make([]int64, by[0].Len())
	for i := range days {
		days[i] = dates.Int(i)
	}
	slices.Sort(days)
	return 0, c.add(ctx, slices.Compact(days))
}

func (c *Calendar) dates(times arrow.Array) *column.Vector {
	dates, _ := column.Cast(times, column.Date.Type(), column.Dialect{Zone: c.zone})
	return column.View(dates)
}

// add commits a row for each of the days that has none, and learns of the rows that other workers have added.
func (c *Calendar) add(ctx context.Context, days []int64) error {
	var stored []int64
	table := c.dimension.Table
	err := ledger.Transact(ctx, c.warehouse, func(tx sdk.Tx) (err error) {
		if stored, err = c.read(ctx, tx); err != nil {
			return err
		}
		if err := c.restate(ctx, tx, stored); err != nil {
			return err
		}
		days = slices.DeleteFunc(days, func(day int64) bool {
			_, has := slices.BinarySearch(stored, day)
			return has
		})
		if len(days) == 0 {
			return nil
		}
		return tx.Append(ctx, table, rows(c.dimension, days))
	}, ledger.TableLock(table))
	if err != nil {
		return err
	}
	c.tally.Add(stream.Counts{New: int64(len(days))})
	c.remember(append(stored, days...))
	return nil
}

// read returns the table's days, in order.
func (c *Calendar) read(ctx context.Context, tx sdk.Tx) (days []int64, err error) {
	err = tx.Scan(ctx, c.dimension.Table, schema.CalendarFields(c.dimension)[1:2], sdk.Filter{}, func(batch arrow.RecordBatch) error {
		dates := column.View(batch.Column(0))
		for i := range dates.Len() {
			if !dates.IsNull(i) {
				days = append(days, dates.Int(i))
			}
		}
		return nil
	})
	slices.Sort(days)
	return days, err
}

// restate computes the stored rows anew if the calendar's settings have changed.
func (c *Calendar) restate(ctx context.Context, tx sdk.Tx, days []int64) error {
	head, err := ledger.ReadHead(ctx, tx, c.dimension.Table)
	if err != nil || !head.Stale {
		return err
	}
	set := sdk.Copying(schema.CalendarFields(c.dimension)[1:])
	if _, err := tx.Update(ctx, head.Table, sdk.Matching(rows(c.dimension, days), c.dimension.KeyColumn), set); err != nil {
		return err
	}
	fresh := head
	fresh.Stale = false
	if err := ledger.WriteHead(ctx, tx, head, fresh); err != nil {
		return err
	}
	return ledger.Amend(ctx, tx, head.Table, ledger.Revision{Durable: ledger.AllMembers, Kind: ledger.Redefined})
}

func (c *Calendar) remember(days []int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for at, key := range c.keys { // a slower call may bring fewer days than a quicker one has already
		if key != 0 {
			days = append(days, c.first+int64(at))
		}
	}
	if len(days) == 0 {
		return
	}
	c.first = slices.Min(days)
	c.keys = make([]int32, slices.Max(days)-c.first+1)
	for _, day := range days {
		c.keys[day-c.first] = int32(keyOf(dateOf(day)))
	}
}
