package dimension

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Reload rebuilds the history of every member that the sources hold, from their start, and keeps the keys of the
// versions that remain. The sources load into a scratch twin first, so the dimension changes in one commit or not at all.
func (m *Manager) Reload(ctx context.Context, config stream.Config) error {
	twinConfig := m.Config
	twinConfig.Layout, twinConfig.Tally = m.Scratch(), &stream.Tally{}
	twin := New(twinConfig)
	twin.logAll = true
	defer twin.Close()
	err := ledger.Transact(ctx, m.Warehouse, func(tx sdk.Tx) error { return twin.recreate(ctx, tx) }, ledger.SchemaLock)
	if err != nil {
		return err
	}
	config.Once, config.CaughtUp = true, func() {}
	if err := twin.Load(ctx, config); err != nil {
		return err
	}
	return m.transact(ctx, func(c *commit) error {
		read := twin.Tally.Progress()
		c.counts = stream.Counts{Read: read.Read, Skipped: read.Skipped, Nulled: read.Nulled, Rejected: read.Rejected}
		if err := c.takeHistory(ctx, twin, read.Rejected > 0); err != nil {
			return err
		}
		if err := ledger.Supplant(ctx, c.tx, c.Table, twin.Table); err != nil {
			return err
		}
		return twin.drop(ctx, c.tx)
	})
}

func (m *Manager) recreate(ctx context.Context, tx sdk.Tx) error {
	if err := m.drop(ctx, tx); err != nil {
		return err
	}
	for _, table := range m.Tables() {
		table.Versioned = false
		if err := tx.Ensure(ctx, table); err != nil {
			return err
		}
	}
	return ledger.AddHead(ctx, tx, m.Table)
}

func (m *Manager) drop(ctx context.Context, tx sdk.Tx) error {
	for _, table := range m.Tables() {
		if err := tx.Drop(ctx, table.Name); err != nil {
			return err
		}
	}
	return ledger.Forget(ctx, tx, m.Table)
}

// takeHistory replaces members' histories with those in a twin's log. If the twin was loaded from snapshots, the live
// members that it never heard of are deleted, unless they may be among its bad rows.
func (c *commit) takeHistory(ctx context.Context, twin *Manager, badRows bool) error {
	head, err := ledger.ReadHead(ctx, c.tx, twin.Table)
	if err != nil {
		return err
	}
	s := c.newSnapshot("the reload", head.SnapshotAt)
	s.unsure, s.rows = badRows, int(head.Logged)
	snapshots := head.SnapshotAt != ledger.Earliest
	if snapshots {
		if err := s.readLive(ctx); err != nil {
			return err
		}
	}
	for _, share := range shares(uint64(head.Logged/groupSize + 1)) {
		entries, err := sdk.Scanned(ctx, c.tx, twin.Log, c.LogFields(), share)
		if err != nil {
			return err
		}
		history := c.inArrivalOrder(entries)
		if err := s.spare(ctx, c.NaturalKeys(c.keyParts(history))); err != nil {
			return err
		}
		if err := c.apply(ctx, history, replace, nil); err != nil {
			return err
		}
	}
	if !snapshots {
		return nil
	}
	return s.finish(ctx)
}

// inArrivalOrder returns entries of a log as fresh changes.
func (m *Manager) inArrivalOrder(entries arrow.RecordBatch) *changes {
	log := m.decodeLog(entries)
	order := make([]int32, len(log.list))
	for i := range order {
		order[i], log.list[i].origin = int32(i), fresh
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(log.list[a].arrival, log.list[b].arrival) })
	return log.take(order)
}

// shares cuts a change log into parts of about equal size, each with all the entries of its members.
func shares(count uint64) []sdk.Filter {
	filters, step := make([]sdk.Filter, count), math.MaxUint64/count
	for i := range count {
		bounds := ofMembers([]naturalkey.ID{{Hi: i * step}, {Hi: (i + 1) * step}}).By.Column(0)
		fields := []column.Field{{Name: "low", Type: schema.LogMember.Type}, {Name: "high", Type: schema.LogMember.Type}}
		filters[i] = sdk.Filter{
			By: column.Record(fields, column.Take(bounds, []int32{0}), column.Take(bounds, []int32{1})),
			On: []sdk.Condition{{Column: schema.LogMember.Name, Is: sdk.AtLeast, With: "low"}},
		}
		if i+1 < count {
			filters[i].On = append(filters[i].On, sdk.Condition{Column: schema.LogMember.Name, Is: sdk.Below, With: "high"})
		}
	}
	return filters
}
