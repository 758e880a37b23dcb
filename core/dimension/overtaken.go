package dimension

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
)

// A member's first undated change is moved to 1900, and when it was read is forgotten. So a replayed row would come
// after it, even if it was read before, and its stale values would become current. To tell, a bad row notes where the
// dimension stood when it was first read.

// guardReplays makes that note for new bad rows, and keeps out the replayed ones whose members have come since.
func (m *Manager) guardReplays(ctx context.Context, rows *stream.Rows, naturalKeys arrow.Array) error {
	if m.Mode != sdk.Merge || m.ChangedAt != nil || rows.Batch.Times != nil {
		return nil
	}
	if rows.Stood != (stream.Standing{}) {
		return m.transact(ctx, func(c *commit) error { return c.refuseOvertaken(ctx, rows, naturalKeys) })
	}
	if rows.Counts().Rejected == 0 {
		return nil
	}
	return ledger.Transact(ctx, m.Warehouse, func(tx sdk.Tx) error {
		head, err := ledger.ReadHead(ctx, tx, m.Table)
		rows.Stood = stream.Standing{Change: head.Change, NextKey: head.NextKey}
		return err
	})
}

func (c *commit) refuseOvertaken(ctx context.Context, rows *stream.Rows, naturalKeys arrow.Array) error {
	revisions, err := ledger.RevisedSince(ctx, c.tx, c.Table, rows.Stood.Change)
	if err != nil {
		return err
	}
	filled := map[int64]bool{}
	for _, r := range revisions {
		filled[r.Durable] = filled[r.Durable] || r.Kind == ledger.Filled
	}
	keys, err := c.resolve(ctx, question{naturalKeys: naturalKeys})
	if err != nil {
		return err
	}
	record, err := c.read(ctx, sdk.Having(c.KeyColumn, keys))
	if err != nil {
		return err
	}
	last, _, _ := c.Split(record)
	durables, durableOf := make([]int64, len(last)), map[int64]int64{}
	for i, row := range last {
		durables[i], durableOf[row.Key] = row.Durable, row.Durable
	}
	if record, err = c.read(ctx, sdk.Having(c.KeyColumn, durables)); err != nil {
		return err
	}
	firsts, _, _ := c.Split(record)
	overtaking := map[int64]bool{}
	for _, row := range firsts {
		overtaking[row.Key] = row.From == sdk.Beginning && !row.Inferred && (row.Key >= rows.Stood.NextKey || filled[row.Key])
	}
	for row, key := range keys {
		if overtaking[durableOf[key]] {
			rows.Reject(row, "its member has been loaded since from another row, and without changed_at the two cannot be put in order; "+
				"if this one is the later, give it to the source again")
		}
	}
	return nil
}
