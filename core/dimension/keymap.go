package dimension

import (
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// syncEvery is how old a key map may be before a lookup checks for other workers' changes. It sets how much
// re-keying there is to do, never the result.
const syncEvery = 250 * time.Millisecond

// Resolve implements lookup.Dimension.
func (m *Manager) Resolve(ctx context.Context, by []arrow.Array, times arrow.Array) ([]int64, int64, error) {
	naturalKeys := m.NaturalKeys(by)
	m.mu.RLock()
	for synced := false; m.keyMap == nil || !synced && time.Since(m.syncedAt) > syncEvery; synced = true {
		m.mu.RUnlock()
		if err := m.Sync(ctx); err != nil {
			return nil, 0, err
		}
		m.mu.RLock()
	}
	keyMap, seen := m.keyMap, m.mapped.Change
	keys, err := keyMap.Resolve(ctx, naturalKeys, times)
	m.mu.RUnlock()
	if err != nil {
		_ = m.Close() // so that the next lookup starts a new key map
		return nil, 0, err
	}
	for i := 0; naturalKeys.NullN() > 0 && i < len(keys); i++ {
		if naturalKeys.IsNull(i) {
			keys[i] = pipeline.BlankKey
		}
	}
	return keys, seen, nil
}

// NaturalKeysOf implements lookup.Versioned.
func (m *Manager) NaturalKeysOf(ctx context.Context, keys []int64) (parts []arrow.Array, err error) {
	fields := append([]column.Field{m.KeyField(m.KeyColumn)}, m.NaturalKeyFields()...)
	err = m.transact(ctx, func(c *commit) error {
		found, err := readAll(ctx, c.tx, m.Table, fields, m.having(m.KeyColumn, keys))
		if err != nil {
			return err
		}
		at, stored := map[int64]int32{}, column.View(found.Column(0))
		for i := range stored.Len() {
			at[stored.Int(i)] = int32(i) + 1
		}
		rows := make([]int32, len(keys))
		for i, key := range keys {
			rows[i] = at[key] - 1
		}
		parts = column.TakeAll(found.Columns()[1:], rows)
		return c.catchUp(ctx, c.tx, c.began)
	})
	return parts, err
}

// Sync brings the key map up to date, unless that was done a moment ago.
func (m *Manager) Sync(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.keyMap != nil && time.Since(m.syncedAt) <= syncEvery {
		return nil
	}
	var head ledger.Head
	readHead := func(tx sdk.Tx) (err error) {
		head, err = ledger.ReadHead(ctx, tx, m.Table)
		return err
	}
	if m.keyMap != nil {
		if err := ledger.Transact(ctx, m.Warehouse, readHead); err != nil {
			return err
		}
		if head.Change == m.mapped.Change {
			m.syncedAt = time.Now()
			return nil
		}
	}
	// The lock keeps writers out: a map with half of a change would give keys that no journal entry repairs.
	lock := ledger.TableLock(m.Table)
	lock.Shared = true
	return ledger.Transact(ctx, m.Warehouse, func(tx sdk.Tx) error {
		if err := readHead(tx); err != nil {
			return err
		}
		return m.catchUp(ctx, tx, head)
	}, lock)
}

// catchUp makes the key map reflect head. The caller holds mu and the table's lock.
func (m *Manager) catchUp(ctx context.Context, tx sdk.Tx, head ledger.Head) (err error) {
	defer func() {
		if err != nil {
			_ = m.closePlugins()
		} else {
			m.mapped, m.syncedAt = head, time.Now()
		}
	}()
	if m.keyMap != nil && head.Change < m.mapped.Change { // the warehouse was restored from a backup
		if err := m.closePlugins(); err != nil {
			return err
		}
	}
	if m.keyMap == nil {
		return m.fill(ctx, tx, head)
	}
	if head.Change == m.mapped.Change {
		return nil
	}
	moved, err := ledger.MovedSince(ctx, tx, m.Table, m.mapped.Change)
	if err != nil {
		return err
	}
	keys := make([]int64, len(moved))
	for i, r := range moved {
		keys[i] = r.Key
	}
	if err := m.mapRows(ctx, tx, m.having(m.KeyColumn, keys)); err != nil {
		return err
	}
	return m.mapRows(ctx, tx, m.issuedFrom(m.mapped.NextKey))
}

func (m *Manager) fill(ctx context.Context, tx sdk.Tx, head ledger.Head) (err error) {
	if m.keyMap, err = pipeline.Open[sdk.KeyMap](ctx, m.KeyMap, m.Env); err != nil || head.NextKey == 1 {
		return err
	}
	if err := m.mapRows(ctx, tx, m.issuedFrom(1)); err != nil {
		return err
	}
	members, bytes, err := m.keyMap.Size(ctx)
	m.Env.Log.Debug("filled the key map", "members", members, "bytes", bytes)
	return err
}

// mapRows applies stored rows to the key map.
func (m *Manager) mapRows(ctx context.Context, tx sdk.Tx, where sdk.Filter) error {
	fields := append([]column.Field{
		{Name: m.KeyColumn, Type: column.BigInt.Type()},
		{Name: pipeline.ValidFrom, Type: column.Timestamp.Type()},
		{Name: pipeline.Version, Type: column.Int.Type()},
	}, m.NaturalKeyFields()...)
	return tx.Scan(ctx, m.Table, fields, where, func(batch arrow.RecordBatch) error {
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
}

// having picks the rows whose integer column holds one of the values.
func (m *Manager) having(name string, values []int64) sdk.Filter {
	return sdk.Matching(column.Record([]column.Field{{Name: name, Type: column.BigInt.Type()}}, column.Ints(column.BigInt, values...)))
}

// issuedFrom picks the rows whose key is at least the given one.
func (m *Manager) issuedFrom(key int64) sdk.Filter {
	where := m.having(m.KeyColumn, []int64{key})
	where.On[0].Is = sdk.AtLeast
	return where
}

// resolve finds the last version of each member, in the state that the commit has reached.
func (c *commit) resolve(ctx context.Context, naturalKeys arrow.Array) ([]int64, error) {
	if !c.wrote {
		if err := c.catchUp(ctx, c.tx, c.began); err != nil {
			return nil, err
		}
	}
	return c.keyMap.Resolve(ctx, naturalKeys, nil)
}
