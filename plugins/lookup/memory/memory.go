// Package memory is the default key map: all of a dimension's natural keys and versions, pinned in memory.
//
// A map is two flat blocks that hold no pointers. The arena has an entry for each member, with its natural key and
// versions side by side, and the table leads from a key's hash to its entry. A lookup so costs two trips to memory,
// and keys are looked up a block at a time, stage by stage, so that the trips of many keys overlap.
package memory

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/starload/starload/plugins/lookup/shared"
	"github.com/starload/starload/sdk"
)

// Settings are the plugin's settings.
type Settings struct {
	Redis *shared.Settings `help:"a Redis through which to share the map; by default as the pipeline's own redis says"`
	Path  string           `help:"with Redis, a folder for what it does not hold yet; by default the system's temporary one"`
}

// Plugin describes the key map.
func Plugin() sdk.Plugin {
	return sdk.NewLookup("memory", "pins a dimension's keys in memory", open)
}

func open(_ context.Context, env sdk.Env, s Settings) (sdk.KeyMap, error) {
	if s.Redis == nil {
		return newKeyMap(), nil
	}
	stored, err := shared.NewMap(env, *s.Redis, s.Path)
	if err != nil {
		return nil, err
	}
	return share(stored), nil
}

// keyMap keeps these invariants between calls: the table refers to each live entry exactly once and to no other, and
// a live entry has at least one version, with its versions sorted and their surrogate keys distinct.
//
// Its regions are freed when it is closed or collected, so a method that reads them keeps the map alive until it returns.
type keyMap struct {
	hasher hasher
	table  table
	arena  arena

	members, versions int

	// loose is set from an Apply until the next read, which tidies the map. So a run of them, as in filling it, tidies once.
	loose   atomic.Bool
	tidying sync.Mutex
}

func newKeyMap() *keyMap {
	m := &keyMap{hasher: newHasher(), table: table{region: new(region)}, arena: arena{region: new(region), end: firstEntry}}
	runtime.AddCleanup(m, (*region).release, m.table.region)
	runtime.AddCleanup(m, (*region).release, m.arena.region)
	return m
}

func (m *keyMap) Close() error {
	m.table.release()
	m.arena.region.release()
	m.table.buckets, m.arena.end, m.arena.garbage, m.members, m.versions = nil, firstEntry, 0, 0, 0
	return nil
}

func (m *keyMap) Size(context.Context) (members, bytes int64, err error) {
	if err := m.settle(); err != nil {
		return 0, 0, err
	}
	own := unsafe.Sizeof(*m) + 2*unsafe.Sizeof(region{})
	return int64(m.members), int64(own) + int64(m.table.size()+m.arena.size()), nil
}

// find returns the slot and the entry of a natural key, or a zero ref.
func (m *keyMap) find(key []byte, hash uint64) (slot, ref) {
	at := m.table.home(hash)
	for range m.table.buckets {
		b := &m.table.buckets[at]
		for matches := b.match(hash); matches != 0; matches &= matches - 1 {
			i := firstMatch(matches)
			if string(m.arena.key(b.refs[i])) == string(key) {
				return slot{b, i}, b.refs[i]
			}
		}
		if !b.overflowed {
			break
		}
		at = m.table.next(at)
	}
	return slot{}, 0
}

// rebuild slides the live entries together, and indexes them in a new table that so many members fill to a percentage.
func (m *keyMap) rebuild(members, percent int) error {
	if err := m.table.reset(members, percent); err != nil {
		return err
	}
	type batch struct {
		hashes [blockSize]uint64
		refs   [blockSize]ref
		n      int
	}
	filling, loading := new(batch), new(batch)
	turn := func() {
		m.table.prefetch(filling.hashes[:filling.n])
		for i, hash := range loading.hashes[:loading.n] {
			m.table.insert(hash, loading.refs[i])
		}
		loading.n = 0
		filling, loading = loading, filling
	}
	m.arena.compact(func(key []byte, to ref) {
		filling.hashes[filling.n], filling.refs[filling.n] = m.hasher.hash(key), to
		if filling.n++; filling.n == blockSize {
			turn()
		}
	})
	turn()
	turn()
	return nil
}
