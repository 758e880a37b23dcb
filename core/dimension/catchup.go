package dimension

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// How long a lookup goes without checking for other workers' changes. That sets how much re-keying there is to do,
// never the result.
const (
	askStoreEvery     = 50 * time.Millisecond
	askWarehouseEvery = 250 * time.Millisecond
	// A store that does not have the map's state is offered it again so often.
	resealEvery = time.Second
)

// mapping is an open key map, and what is known of it. Between commits it holds exactly the state that mapped names.
type mapping struct {
	keyMap sdk.KeyMap // nil until it is needed, and after a failure
	mapped ledger.Mark

	kept   sdk.KeptKeyMap // keyMap, if it has a store
	scope  string
	sealed sdk.KeyState // the last that kept was sealed with or restored to
}

// polls is what lookups have heard of other workers. It is guarded by Manager.mu held for writing, or by that held
// for reading and its own lock.
type polls struct {
	sync.Mutex
	store, warehouse, synced time.Time
	stored                   sdk.KeyState
	stale                    bool
}

// Sync brings the key map up to date, unless that was done a moment ago.
func (m *Manager) Sync(ctx context.Context) error {
	if m.current(ctx) {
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
		// The lock keeps writers out: a map with half of a change would give keys that no journal entry repairs.
		err = m.atHead(ctx, func(tx sdk.Tx, h ledger.Head) error { return m.catchUp(ctx, tx, h) }, ledger.ReadLock(m.Table))
	}
	if err != nil {
		return err
	}
	now := time.Now()
	m.polls.store, m.polls.warehouse, m.polls.synced, m.polls.stale = now, now, now, false
	return m.seal(ctx)
}

func (m *Manager) atHead(ctx context.Context, work func(sdk.Tx, ledger.Head) error, locks ...sdk.Lock) error {
	return ledger.Transact(ctx, m.Warehouse, func(tx sdk.Tx) error {
		head, err := ledger.ReadHead(ctx, tx, m.Table)
		if err != nil {
			return err
		}
		return work(tx, head)
	}, locks...)
}

// current makes the checks that are due, without holding up the lookups under way. Sync meets any failure again.
func (m *Manager) current(ctx context.Context) bool {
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

// follow takes the key map as far as it can go without the table's lock: to the state in its store, if the dimension
// has been through that. The caller holds mu.
func (m *Manager) follow(ctx context.Context, tx sdk.Tx, head ledger.Head) (err error) {
	if m.keyMap != nil && m.mapped == head.Mark() {
		return nil
	}
	behind := m.keyMap != nil && m.mapped.Epoch == head.Epoch
	if behind && m.mapped.Change > 0 {
		if _, behind, err = ledger.FindMark(ctx, tx, head, m.mapped.Change, m.mapped.Stamp); err != nil {
			return err
		}
	}
	if !behind {
		if err := m.openKeyMap(ctx, tx, head); err != nil {
			return err
		}
	}
	if m.kept == nil {
		return nil
	}
	if err = m.restore(ctx, tx, head); err != nil {
		m.Env.Log.Warn("cannot use the stored key map", "error", err)
		return m.openKeyMap(ctx, tx, head)
	}
	return nil
}

func (m *Manager) restore(ctx context.Context, tx sdk.Tx, head ledger.Head) error {
	stored, err := m.kept.Stored(ctx, m.scope)
	if m.polls.stored = stored; err != nil || stored.Epoch != m.state().Epoch || stored.Change <= m.mapped.Change {
		return err
	}
	mark, ours, err := ledger.FindMark(ctx, tx, head, stored.Change, stored.Stamp)
	if !ours {
		return err
	}
	began, empty := time.Now(), m.mapped.Change == 0
	if restored, err := m.kept.Restore(ctx); !restored || err != nil {
		return err
	}
	if m.mapped, m.sealed = mark, stored; empty {
		m.logSize(ctx, "filled the key map", "from", "its store", "took", time.Since(began).Round(time.Millisecond))
	}
	return nil
}

// catchUp makes the key map reflect head. The caller holds mu and the table's lock.
func (m *Manager) catchUp(ctx context.Context, tx sdk.Tx, head ledger.Head) error {
	if err := m.follow(ctx, tx, head); err != nil || m.mapped == head.Mark() {
		return err
	}
	return m.mapChanges(ctx, tx, head)
}

// mapChanges reads from the warehouse what the key map lacks.
func (m *Manager) mapChanges(ctx context.Context, tx sdk.Tx, head ledger.Head) (err error) {
	defer func() {
		if err != nil {
			_ = m.closeKeyMap()
		}
	}()
	began, empty := time.Now(), m.mapped.Change == 0
	moved := keySet{}
	if !empty {
		if err := ledger.MovedSince(ctx, tx, m.Table, m.mapped.Change, moved.add); err != nil {
			return err
		}
	}
	for keys := range moved.chunks {
		if err := m.mapRows(ctx, tx, sdk.Having(m.KeyColumn, keys)); err != nil {
			return err
		}
	}
	if err := m.mapRows(ctx, tx, sdk.Comparing(m.KeyColumn, sdk.AtLeast, m.mapped.NextKey)); err != nil {
		return err
	}
	if m.mapped = head.Mark(); empty {
		m.logSize(ctx, "filled the key map", "from", "the warehouse", "took", time.Since(began).Round(time.Millisecond))
	}
	return nil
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

// openKeyMap puts an empty key map in place of any that is open.
func (m *Manager) openKeyMap(ctx context.Context, tx sdk.Tx, head ledger.Head) error {
	_ = m.closeKeyMap() // it is of no more use, whatever state it is in
	erased, err := m.readErasures(ctx, tx)
	if err != nil {
		return err
	}
	keyMap, err := pipeline.Open[sdk.KeyMap](ctx, m.KeyMap, m.Env)
	if err != nil {
		return err
	}
	opened := mapping{keyMap: discreetKeyMap{keyMap, erased}, mapped: ledger.Mark{Table: m.Table, Epoch: head.Epoch, NextKey: 1}}
	if kept, ok := keyMap.(sdk.KeptKeyMap); ok && !m.logAll && !m.Provisional { // a reload's twin leaves nothing behind
		identity, err := ledger.Identity(ctx, tx)
		if err != nil {
			_ = sdk.Close(keyMap)
			return err
		}
		opened.kept, opened.scope = kept, nameFor(identity, m.Table)
	}
	m.mapping = opened
	return nil
}

func (m *Manager) closeKeyMap() error {
	err := sdk.Close(m.keyMap)
	m.mapping = mapping{}
	return err
}

// state names what the key map holds. Its natural keys depend on the key's definition, as well as on the rows.
func (m *Manager) state() sdk.KeyState {
	return sdk.KeyState{Epoch: nameFor(m.mapped.Epoch, m.NaturalKeyFields(), m.IgnoreCase), Change: m.mapped.Change, Stamp: m.mapped.Stamp}
}

func nameFor(parts ...any) string {
	return fmt.Sprintf("%x", xxh3.HashString128(fmt.Sprintln(parts...)).Bytes())
}

// seal offers the key map's state to its store. The caller holds mu, and nothing in the map is uncommitted.
func (m *Manager) seal(ctx context.Context) error {
	if m.kept == nil || m.mapped.Change == 0 {
		return nil
	}
	state := m.state()
	if m.sealed == state && m.polls.stored == state {
		return nil
	}
	if err := m.kept.Seal(ctx, m.scope, state); err != nil {
		_ = m.closeKeyMap()
		return err
	}
	m.sealed = state
	return nil
}

func (m *Manager) logSize(ctx context.Context, message string, details ...any) {
	if members, bytes, err := m.keyMap.Size(ctx); err == nil {
		m.Env.Log.Info(message, append([]any{"plugin", m.KeyMap.Plugin.Name, "members", members, "bytes", bytes}, details...)...)
	}
}
