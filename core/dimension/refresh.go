package dimension

import (
	"context"
	"sync"
	"time"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/sdk"
)

// How long a lookup goes without checking for other workers' changes. That sets how much re-keying there is to do,
// never the result.
const (
	askStoreEvery     = 50 * time.Millisecond
	askWarehouseEvery = 250 * time.Millisecond
	// A store that does not have the map's state is offered it again so often.
	resealEvery = time.Second
)

// polls is what lookups have heard of other workers. It is guarded by Manager.mu held for writing, or by that held
// for reading and its own lock.
type polls struct {
	sync.Mutex
	store, warehouse, synced time.Time
	stored                   sdk.KeyState
	stale                    bool
}

// Sync implements lookup.Dimension: it brings the key map up to date, and fills it.
func (m *Manager) Sync(ctx context.Context) error {
	if err := m.refresh(ctx); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sparse == nil {
		return nil
	}
	return m.caughtUp(ctx, func(tx sdk.Tx, _ ledger.Head) error { return m.seek(ctx, tx, nil) })
}

// refresh brings the key map up to date, unless that was done a moment ago.
func (m *Manager) refresh(ctx context.Context) error {
	if m.upToDate(ctx) {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.keyMap != nil && !m.polls.stale {
		return nil
	}
	var head ledger.Head
	err := m.atHead(ctx, func(tx sdk.Tx, h ledger.Head) error {
		head = h
		return m.follow(ctx, tx, h)
	})
	if err == nil && m.mapped.Change < head.Change {
		err = m.caughtUp(ctx, func(sdk.Tx, ledger.Head) error { return nil })
	}
	if err != nil {
		return err
	}
	now := time.Now()
	m.polls.store, m.polls.warehouse, m.polls.synced, m.polls.stale = now, now, now, false
	return m.seal(ctx)
}

// upToDate makes the checks that are due, without holding up the lookups under way. refresh meets any failure again.
func (m *Manager) upToDate(ctx context.Context) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.keyMap == nil {
		return false
	}
	p := &m.polls
	p.Lock()
	defer p.Unlock()
	if !p.stale && m.kept != nil && time.Since(p.store) > askStoreEvery {
		stored, err := m.kept.Stored(ctx, m.scope)
		p.stale = err != nil || stored != m.sealed && (stored != p.stored || time.Since(p.synced) > resealEvery)
		p.stored, p.store = stored, time.Now()
	}
	if since := time.Since(p.warehouse); !p.stale && (since > askWarehouseEvery || m.Unannounced && since > askStoreEvery) {
		err := m.atHead(ctx, func(_ sdk.Tx, head ledger.Head) error {
			p.stale = head.Mark() != m.mapped
			return nil
		})
		p.stale, p.warehouse = p.stale || err != nil, time.Now()
	}
	return !p.stale
}
