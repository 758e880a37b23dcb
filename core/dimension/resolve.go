package dimension

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/surrogate"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Resolve implements lookup.Dimension.
func (m *Manager) Resolve(ctx context.Context, by []arrow.Array, times arrow.Array) ([]int64, int64, error) {
	q := question{parts: naturalkey.Normalize(by, m.IgnoreCase), times: times}
	q.naturalKeys = naturalkey.Encode(q.parts)
	keys, seen, err := m.resolveInMemory(ctx, q)
	if errors.Is(err, errNeedsWarehouse) {
		keys, seen, err = m.resolveAtHead(ctx, q)
	}
	if err != nil {
		return nil, 0, err
	}
	for i := 0; q.naturalKeys.NullN() > 0 && i < len(keys); i++ {
		if q.naturalKeys.IsNull(i) {
			keys[i] = pipeline.BlankKey
		}
	}
	return keys, seen, nil
}

// question asks for the versions that members had at some times, or for their last ones if times is nil.
type question struct {
	naturalKeys, times arrow.Array
	parts              []arrow.Array // of the natural keys; nil if most other members are about to be asked for too
}

// lastVersions asks for the last versions of the members whose natural keys have the given parts.
func (m *Manager) lastVersions(parts []arrow.Array) question {
	return question{naturalKeys: m.NaturalKeys(parts), parts: parts}
}

var errNeedsWarehouse = errors.New("the key map cannot answer by itself")

// resolveInMemory answers beside other lookups, unless the key map lacks the members or its store has failed.
func (m *Manager) resolveInMemory(ctx context.Context, q question) (keys []int64, seen int64, err error) {
	if err := m.refresh(ctx); err != nil {
		return nil, 0, err
	}
	m.mu.RLock()
	if m.keyMap == nil || !m.sparse.answers(q.naturalKeys) {
		m.mu.RUnlock()
		return nil, 0, errNeedsWarehouse
	}
	kept, seen := m.kept != nil, m.mapped.Change
	keys, err = m.keyMap.Resolve(ctx, q.naturalKeys, q.times)
	m.mu.RUnlock()
	if kept && sdk.IsRetry(err) {
		return nil, 0, errNeedsWarehouse
	} else if err != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.discardKeyMap()
	}
	return keys, seen, err
}

func (m *Manager) resolveAtHead(ctx context.Context, q question) (keys []int64, seen int64, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	err = m.caughtUp(ctx, func(tx sdk.Tx, head ledger.Head) error {
		keys, err = m.resolveIn(ctx, tx, head, q)
		seen = head.Change
		return err
	})
	if err != nil {
		m.discardKeyMap()
		return nil, 0, err
	}
	return keys, seen, m.seal(ctx)
}

// resolveIn turns to the rows that tx sees if the key map lacks some members, or has lost its store. The caller holds
// mu and the table's lock.
func (m *Manager) resolveIn(ctx context.Context, tx sdk.Tx, head ledger.Head, q question) ([]int64, error) {
	if err := m.seek(ctx, tx, q.parts); err != nil {
		return nil, err
	}
	keys, err := m.keyMap.Resolve(ctx, q.naturalKeys, q.times)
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
	return m.keyMap.Resolve(ctx, q.naturalKeys, q.times)
}

// NaturalKeysOf implements lookup.Versioned.
func (m *Manager) NaturalKeysOf(ctx context.Context, keys []int64) (parts []arrow.Array, err error) {
	fields := append([]column.Field{m.KeyField(m.KeyColumn)}, m.NaturalKeyFields()...)
	err = m.transact(ctx, func(c *commit) error {
		found, err := sdk.Scanned(ctx, c.tx, m.Table, fields, sdk.Having(m.KeyColumn, keys))
		if err != nil {
			return err
		}
		parts = column.TakeAll(found.Columns()[1:], surrogate.IndexOf(surrogate.Keys(found.Column(0))).FindAll(keys))
		return c.catchUp(ctx, c.tx, c.began)
	})
	return parts, err
}

// resolve answers from the state that the commit has reached.
func (c *commit) resolve(ctx context.Context, q question) ([]int64, error) {
	if !c.wrote {
		if err := c.catchUp(ctx, c.tx, c.began); err != nil {
			return nil, err
		}
	}
	return c.resolveIn(ctx, c.tx, c.began, q)
}
