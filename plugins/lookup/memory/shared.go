package memory

import (
	"context"
	"errors"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/plugins/lookup/kept"
	"github.com/starload/starload/plugins/lookup/segment"
	"github.com/starload/starload/sdk"
)

// sharedMap is a pinned map that is also kept in Redis. Lookups never go there.
type sharedMap struct {
	*kept.Map
	pinned *keyMap
	scoped bool // else the engine keeps this instance to itself
}

func share(stored *kept.Map) *sharedMap {
	m := &sharedMap{Map: stored, pinned: newKeyMap()}
	stored.Replay = m.replay
	return m
}

func (m *sharedMap) Apply(ctx context.Context, versions sdk.KeyVersions) error {
	if err := m.pinned.Apply(ctx, versions); err != nil || !m.scoped {
		return err
	}
	return m.Map.Apply(ctx, versions)
}

func (m *sharedMap) Resolve(ctx context.Context, naturalKeys, times arrow.Array) ([]int64, error) {
	return m.pinned.Resolve(ctx, naturalKeys, times)
}

func (m *sharedMap) Size(ctx context.Context) (members, bytes int64, err error) {
	return m.pinned.Size(ctx)
}

func (m *sharedMap) Stored(ctx context.Context, scope string) (sdk.KeyState, error) {
	if err := m.mirror(ctx); err != nil {
		return sdk.KeyState{}, err
	}
	return m.Map.Stored(ctx, scope)
}

func (m *sharedMap) replay(ctx context.Context, segments []*segment.Segment, afresh bool) error {
	if afresh && len(segments) > 0 {
		_ = m.pinned.Close()
		m.pinned = newKeyMap()
		if err := m.pinned.rebuild(int(segments[0].Members), tidyPercent); err != nil {
			return err
		}
	}
	for _, s := range segments {
		if err := s.Replay(ctx, func(versions sdk.KeyVersions) error { return m.pinned.Apply(ctx, versions) }); err != nil {
			return err
		}
	}
	return nil
}

// Seal gives Redis the whole map again, from memory, if it has lost a part.
func (m *sharedMap) Seal(ctx context.Context, scope string, state sdk.KeyState) error {
	for range 2 {
		if err := m.mirror(ctx); err != nil {
			return err
		}
		if err := m.Map.Seal(ctx, scope, state); err != nil || !m.Lost() {
			return err
		}
		m.Clear()
		m.scoped = false
	}
	return m.mirror(ctx)
}

// mirror copies the pinned map into the stack, unless the two have been kept alike.
func (m *sharedMap) mirror(ctx context.Context) error {
	if m.scoped {
		return nil
	}
	if err := m.pinned.settle(); err != nil { // or a lookup could move the entries meanwhile
		return err
	}
	defer runtime.KeepAlive(m.pinned)
	m.scoped = true
	batches, a := segment.Batcher{Yield: func(v sdk.KeyVersions) error { return m.Map.Apply(ctx, v) }}, m.pinned.arena
	for at := firstEntry; at < a.end; {
		key, size := measureEntry(a.bytes[at:])
		for i, e := 0, a.entry(ref(at/unit)); i < e.count && a.bytes[at+1]&isDead == 0; i++ {
			if err := batches.Add(key, segment.Version{Start: e.start(i), Key: e.key(i)}); err != nil {
				return err
			}
		}
		at += size
	}
	return batches.Flush()
}

func (m *sharedMap) Close() error { return errors.Join(m.pinned.Close(), m.Map.Close()) }
