package dimension

import (
	"context"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/surrogate"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// A run that names few members does not read them all. A search for some costs the warehouse a scan, which is a
// fraction of what filling the map does, so after a few searches the map is filled after all.
const (
	mostSearches = 3
	// A search is for at most one member in so many rows.
	rowsPerSought = 8
)

// sparse describes a key map that has not been filled. It follows every change, as a full one does, but has the
// earlier rows only of the members that were sought, and so can answer only for those.
type sparse struct {
	sought   naturalkey.Index
	searches int
}

// answers reports whether the map has all there is of some members. A nil sparse stands for a full map.
func (s *sparse) answers(naturalKeys arrow.Array) bool {
	return s == nil || !slices.ContainsFunc(naturalkey.IDs(naturalKeys), func(id naturalkey.ID) bool { return s.sought.Find(id) < 0 })
}

// seek makes the key map answer for the members whose natural keys have the given parts, or for all if those are nil.
// The caller holds mu and the table's lock, and tx sees the state that the map has.
func (m *Manager) seek(ctx context.Context, tx sdk.Tx, parts []arrow.Array) error {
	s := m.sparse
	if s == nil {
		return nil
	} else if parts == nil {
		return m.fill(ctx, tx)
	}
	_, unsought := s.sought.Distinct(naturalkey.IDs(m.NaturalKeys(parts)))
	if len(unsought) == 0 {
		return nil
	}
	where, ok := m.Naming(column.TakeAll(parts, unsought))
	if s.searches++; !ok || s.searches > mostSearches || int64(len(unsought))*rowsPerSought > m.mapped.NextKey {
		return m.fill(ctx, tx)
	}
	return m.mapRows(ctx, tx, where)
}

// fill reads all of the dimension into the key map.
func (m *Manager) fill(ctx context.Context, tx sdk.Tx) error {
	began := time.Now()
	if err := m.mapRows(ctx, tx, sdk.Comparing(m.KeyColumn, sdk.AtLeast, 1)); err != nil {
		return err
	}
	m.sparse = nil
	m.logFilled(ctx, "the warehouse", began)
	return nil
}

// mapChanges takes the key map to head, from the warehouse. An empty map that has no store to keep becomes sparse.
func (m *Manager) mapChanges(ctx context.Context, tx sdk.Tx, head ledger.Head) error {
	was := m.mapped
	if m.mapped = head.Mark(); was.Change == 0 && m.kept != nil {
		return m.fill(ctx, tx)
	} else if was.Change == 0 {
		m.sparse = &sparse{}
		return nil
	}
	moved := surrogate.Set{}
	if err := ledger.MovedSince(ctx, tx, m.Table, was.Change, moved.Add); err != nil {
		m.discardKeyMap()
		return err
	}
	for keys := range moved.Chunks(groupSize) {
		if err := m.mapRows(ctx, tx, sdk.Having(m.KeyColumn, keys)); err != nil {
			return err
		}
	}
	return m.mapRows(ctx, tx, sdk.Comparing(m.KeyColumn, sdk.AtLeast, was.NextKey))
}

// mapRows applies stored rows to the key map, which it discards if that fails.
func (m *Manager) mapRows(ctx context.Context, tx sdk.Tx, where sdk.Filter) error {
	fields := append([]column.Field{
		column.BigInt.Field(m.KeyColumn), column.Timestamp.Field(pipeline.ValidFrom), column.Int.Field(pipeline.Version),
	}, m.NaturalKeyFields()...)
	scan := func(_ context.Context, yield func(arrow.RecordBatch) error) error { // a failing map does not cancel the transaction
		return tx.Scan(ctx, m.Table, fields, where, yield)
	}
	err := sdk.ReadAhead(ctx, 2, scan, func(batch arrow.RecordBatch) error {
		starts, versions := batch.Column(1), batch.Column(2)
		if versions.NullN() > 0 {
			rows := make([]int32, starts.Len())
			for i := range rows {
				if rows[i] = int32(i); versions.IsNull(i) {
					rows[i] = -1
				}
			}
			starts = column.Take(starts, rows)
		}
		return m.keyMap.Apply(ctx, sdk.KeyVersions{NaturalKeys: m.NaturalKeys(batch.Columns()[3:]), Keys: batch.Column(0), Starts: starts})
	})
	if err != nil {
		m.discardKeyMap()
	}
	return err
}

func (m *Manager) logFilled(ctx context.Context, from string, began time.Time) {
	if members, bytes, err := m.keyMap.Size(ctx); err == nil {
		m.Env.Log.Info("filled the key map", "plugin", m.KeyMap.Plugin.Name, "members", members, "bytes", bytes,
			"from", from, "took", time.Since(began).Round(time.Millisecond))
	}
}

// mapVersions tells the key map of rows that the commit has written.
func (c *commit) mapVersions(ctx context.Context, rows []schema.Row, parts []arrow.Array) error {
	keys, starts := column.NewBuilder(column.BigInt.Type(), len(rows)), column.NewBuilder(column.Timestamp.Type(), len(rows))
	for _, r := range rows {
		if keys.AppendInt(r.Key); r.Version == 0 {
			starts.AppendNull()
		} else {
			starts.AppendInt(r.From)
		}
	}
	return c.keyMap.Apply(ctx, sdk.KeyVersions{NaturalKeys: c.NaturalKeys(parts), Keys: keys.Finish(), Starts: starts.Finish()})
}
