package dimension

import (
	"context"
	"fmt"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
)

// mapping is an open key map, and what is known of it. Between commits it holds exactly the state that mapped names.
type mapping struct {
	keyMap sdk.KeyMap // nil until it is needed, and after a failure
	mapped ledger.Mark
	sparse *sparse // nil if the map is full

	kept   sdk.KeptKeyMap // keyMap, if it has a store
	scope  string
	sealed sdk.KeyState // the last that kept was sealed with or restored to
}

// caughtUp does work while the key map is at the head. The caller holds mu. The table's lock keeps writers out: a map
// with half of a change would give keys that no journal entry repairs.
func (m *Manager) caughtUp(ctx context.Context, work func(sdk.Tx, ledger.Head) error) error {
	return m.atHead(ctx, func(tx sdk.Tx, head ledger.Head) error {
		if err := m.catchUp(ctx, tx, head); err != nil {
			return err
		}
		return work(tx, head)
	}, ledger.ReadLock(m.Table))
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
		m.logFilled(ctx, "its store", began)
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

// openKeyMap puts an empty key map in place of any that is open.
func (m *Manager) openKeyMap(ctx context.Context, tx sdk.Tx, head ledger.Head) error {
	m.discardKeyMap()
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

// discardKeyMap closes a key map that is of no more use, whatever state it is in. The next lookup opens another.
func (m *Manager) discardKeyMap() { _ = m.closeKeyMap() }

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
		m.discardKeyMap()
		return err
	}
	m.sealed = state
	return nil
}

// sealKeyMap follows a commit that succeeded, which no failure of the key map can undo.
func (c *commit) sealKeyMap(ctx context.Context) {
	switch {
	case !c.wrote:
	case c.mapped == c.began.Mark() && c.head.Epoch == c.began.Epoch:
		c.mapped = c.head.Mark()
	default:
		c.discardKeyMap()
	}
	if err := c.seal(ctx); err != nil {
		c.Env.Log.Warn("cannot store the key map", "error", err)
	}
}
