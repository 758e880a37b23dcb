package dimension

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Resolve implements lookup.Dimension.
func (m *Manager) Resolve(ctx context.Context, by []arrow.Array, times arrow.Array) ([]int64, int64, error) {
	naturalKeys := m.NaturalKeys(by)
	for {
		if err := m.Sync(ctx); err != nil {
			return nil, 0, err
		}
		if m.mu.RLock(); m.keyMap != nil {
			break
		}
		m.mu.RUnlock()
	}
	kept, seen := m.kept != nil, m.mapped.Change
	keys, err := m.keyMap.Resolve(ctx, naturalKeys, times)
	m.mu.RUnlock()
	if err != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		if kept && sdk.IsRetry(err) {
			keys, seen, err = m.resolveAgain(ctx, naturalKeys, times)
		}
	}
	if err != nil {
		_ = m.closeKeyMap() // so that the next lookup starts a new one
		return nil, 0, err
	}
	for i := 0; naturalKeys.NullN() > 0 && i < len(keys); i++ {
		if naturalKeys.IsNull(i) {
			keys[i] = pipeline.BlankKey
		}
	}
	return keys, seen, nil
}

// resolveAgain answers a lookup for which the key map's store failed. The caller holds mu.
func (m *Manager) resolveAgain(ctx context.Context, naturalKeys, times arrow.Array) (keys []int64, seen int64, err error) {
	err = m.atHead(ctx, func(tx sdk.Tx, head ledger.Head) error {
		if err := m.catchUp(ctx, tx, head); err != nil {
			return err
		}
		keys, err = m.resolveOrRefill(ctx, tx, head, naturalKeys, times)
		seen = head.Change
		return err
	}, ledger.ReadLock(m.Table))
	if err != nil {
		return nil, 0, err
	}
	return keys, seen, m.seal(ctx)
}

// resolveOrRefill falls back on the rows that tx sees if the key map has lost its store. The caller holds mu and the
// table's lock.
func (m *Manager) resolveOrRefill(ctx context.Context, tx sdk.Tx, head ledger.Head, naturalKeys, times arrow.Array) ([]int64, error) {
	keys, err := m.keyMap.Resolve(ctx, naturalKeys, times)
	if m.kept == nil || !sdk.IsRetry(err) {
		return keys, err
	}
	m.Env.Log.Warn("filling the key map again, from the warehouse", "error", err)
	if err := m.openKeyMap(ctx, tx, head); err != nil {
		return nil, err
	}
	if err := m.mapChanges(ctx, tx, head); err != nil {
		return nil, err
	}
	return m.keyMap.Resolve(ctx, naturalKeys, times)
}

// NaturalKeysOf implements lookup.Versioned.
func (m *Manager) NaturalKeysOf(ctx context.Context, keys []int64) (parts []arrow.Array, err error) {
	fields := append([]column.Field{m.KeyField(m.KeyColumn)}, m.NaturalKeyFields()...)
	err = m.transact(ctx, func(c *commit) error {
		found, err := sdk.Scanned(ctx, c.tx, m.Table, fields, sdk.Having(m.KeyColumn, keys))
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

// resolve finds the last version of each member, in the state that the commit has reached.
func (c *commit) resolve(ctx context.Context, naturalKeys arrow.Array) ([]int64, error) {
	if !c.wrote {
		if err := c.catchUp(ctx, c.tx, c.began); err != nil {
			return nil, err
		}
	}
	return c.resolveOrRefill(ctx, c.tx, c.began, naturalKeys, nil)
}

// publish follows a commit that succeeded, which no failure of the key map can undo.
func (c *commit) publish(ctx context.Context) {
	switch {
	case !c.wrote:
	case c.mapped == c.began.Mark() && c.head.Epoch == c.began.Epoch:
		c.mapped = c.head.Mark()
	default:
		_ = c.closeKeyMap()
	}
	if err := c.seal(ctx); err != nil {
		c.Env.Log.Warn("cannot store the key map", "error", err)
	}
}
