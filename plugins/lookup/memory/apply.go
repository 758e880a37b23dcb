package memory

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// change puts a version in place of the one with its surrogate key, or removes that one.
type change struct {
	version
	remove bool
}

// applier carries out one Apply.
type applier struct {
	*keyMap
	naturalKeys, keys, starts *column.Vector

	deferred      []int // rows of members with deep entries, which are rewritten once for all of their rows
	held, scratch []version
}

func (m *keyMap) Apply(_ context.Context, versions sdk.KeyVersions) error {
	defer runtime.KeepAlive(m)
	a := applier{
		keyMap:      m,
		naturalKeys: column.View(versions.NaturalKeys), keys: column.View(versions.Keys), starts: column.View(versions.Starts),
	}
	for row := range a.naturalKeys.Len() {
		if a.naturalKeys.IsNull(row) || a.keys.IsNull(row) || a.keys.Int(row) <= 0 {
			return errors.New("a version needs a natural key and a positive surrogate key")
		}
	}
	m.loose.Store(true)
	for b := range m.blocks(a.naturalKeys) {
		if err := a.applyBlock(b); err != nil {
			return err
		}
	}
	return a.applyDeferred()
}

func (a *applier) change(row int) change {
	return change{version{a.starts.Int(row), a.keys.Int(row)}, a.starts.IsNull(row)}
}

func (a *applier) applyBlock(b *block) error {
	if a.arena.garbage > a.passingGarbage() {
		if err := a.rebuild(a.members, tidyPercent); err != nil {
			return err
		}
	}
	for row := b.from; row < b.to; row++ {
		key, hash := a.naturalKeys.Bytes(row), b.hashes[row-b.from]
		s, r := a.find(key, hash)
		a.held = a.held[:0]
		if r != 0 {
			e := a.arena.entry(r)
			if e.deep {
				a.deferred = append(a.deferred, row)
				continue
			}
			a.load(&e)
		}
		a.edit(a.change(row))
		if err := a.store(key, hash, s, r); err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) applyDeferred() error {
	order := func(i, j int) int { return bytes.Compare(a.naturalKeys.Bytes(i), a.naturalKeys.Bytes(j)) }
	slices.SortFunc(a.deferred, func(i, j int) int { return cmp.Or(order(i, j), i-j) })
	for rows := a.deferred; len(rows) > 0; {
		n := 1
		for n < len(rows) && order(rows[0], rows[n]) == 0 {
			n++
		}
		if err := a.applyDeep(rows[:n]); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

// applyDeep applies the rows of one member: in place for as long as that is cheap, and the rest in one rewrite.
func (a *applier) applyDeep(rows []int) error {
	key := a.naturalKeys.Bytes(rows[0])
	hash := a.hasher.hash(key)
	s, r := a.find(key, hash)
	e := a.arena.entry(r)
	for ; len(rows) > 0; rows = rows[1:] {
		c, before := a.change(rows[0]), e.count
		if c.remove || !e.tryAdd(c.version) {
			a.load(&e)
			a.merge(rows)
			return a.store(key, hash, s, r)
		}
		a.versions += e.count - before
	}
	return nil
}

func (a *applier) load(e *entry) {
	a.held = slices.Grow(a.held[:0], e.count+1)
	for i := range e.count {
		a.held = append(a.held, e.version(i))
	}
}

// edit makes one change to the few versions held.
func (a *applier) edit(c change) {
	if i := slices.IndexFunc(a.held, func(v version) bool { return v.key == c.key }); i >= 0 {
		a.held = slices.Delete(a.held, i, i+1)
	}
	if c.remove {
		return
	}
	a.held = append(a.held, c.version)
	for i := len(a.held) - 1; i > 0 && a.held[i-1].compare(c.version) > 0; i-- {
		a.held[i-1], a.held[i] = c.version, a.held[i-1]
	}
}

// merge makes many changes to the versions held, in one pass over them.
func (a *applier) merge(rows []int) {
	changed := make(map[int64]bool, len(rows))
	added := make([]version, 0, len(rows))
	for _, row := range slices.Backward(rows) {
		c := a.change(row)
		if !changed[c.key] && !c.remove {
			added = append(added, c.version)
		}
		changed[c.key] = true
	}
	slices.SortFunc(added, version.compare)
	merged := slices.Grow(a.scratch[:0], len(a.held)+len(added))
	for _, v := range a.held {
		for ; len(added) > 0 && added[0].compare(v) < 0; added = added[1:] {
			merged = append(merged, added[0])
		}
		if !changed[v.key] {
			merged = append(merged, v)
		}
	}
	merged = append(merged, added...)
	a.held, a.scratch = merged, a.held
}

// store makes the versions held those of a member, whose present slot and entry are as find gave them.
func (a *applier) store(key []byte, hash uint64, s slot, old ref) error {
	if old == 0 && len(a.held) == 0 {
		return nil
	}
	if old == 0 && !a.table.holds(a.members+1) {
		if err := a.rebuild(a.members+1, grownPercent); err != nil {
			return err
		}
	}
	shape := shapeOf(a.held)
	size, oldSize := entrySize(len(key), shape.flags, shape.room), 0
	if err := a.arena.reserve(size); err != nil {
		return err
	}
	a.versions += len(a.held)
	if old != 0 {
		_, oldSize = measureEntry(a.arena.at(old))
		a.versions -= a.arena.entry(old).count
	}
	r := old
	switch {
	case old == 0:
		r = a.arena.allocate(size)
		a.table.insert(hash, r)
		a.members++
	case len(a.held) == 0:
		a.arena.release(old, oldSize)
		s.free()
		a.members--
		return nil
	case size != oldSize:
		a.arena.release(old, oldSize)
		r = a.arena.allocate(size)
		s.set(r)
	}
	writeEntry(a.arena.at(r), key, shape, a.held)
	return nil
}
