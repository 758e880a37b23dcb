// Package disk is the key map for dimensions that are larger than memory: sorted segments in a local folder, which
// are kept across restarts and shared by the workers of one machine.
package disk

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"

	"github.com/gofrs/flock"

	"github.com/starload/starload/plugins/lookup/kept"
	"github.com/starload/starload/plugins/lookup/segment"
	"github.com/starload/starload/sdk"
)

// Settings are the plugin's settings.
type Settings struct {
	Path string `default:".starload/keys" help:"a folder on a local disk, which dimensions and workers may share"`
}

// Plugin describes the key map.
func Plugin() sdk.Plugin {
	return sdk.NewLookup("disk", "keeps a dimension's keys sorted on local disk", open)
}

func open(_ context.Context, env sdk.Env, s Settings) (sdk.KeyMap, error) {
	root := env.Path(s.Path)
	return keyMap{&kept.Map{Shelf: &folder{root: root}, Dir: root, Log: env.Log}}, nil
}

type keyMap struct{ *kept.Map }

// saveMemory lets the heap grow by a quarter between collections instead of doubling, unless GOGC says otherwise.
// Whoever puts a large map on disk is short of memory, and batches of rows hold few pointers, so this costs little.
var saveMemory = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
})

func (m keyMap) Apply(ctx context.Context, versions sdk.KeyVersions) error {
	const large = 500_000
	if members, _, _ := m.Size(ctx); members >= large {
		saveMemory()
	}
	if err := os.MkdirAll(m.Dir, 0o700); err != nil {
		return segment.NeedsRoom(err)
	}
	return m.Map.Apply(ctx, versions)
}

const manifestName, lockName = "manifest", "lock"

// folder is a [kept.Shelf]. Nothing is synced, because each file is checked when it is opened. A file that is open
// can be read after it is removed, so no worker loses what another tidies away.
type folder struct {
	root string
	dir  string // of the last manifest's scope
}

func (f *folder) in(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) Manifest(_ context.Context, scope string) (manifest kept.Manifest, _ bool) {
	f.dir = filepath.Join(f.root, segment.Format+"-"+scope)
	if text, err := os.ReadFile(f.in(manifestName)); err != nil || json.Unmarshal(text, &manifest) != nil {
		return kept.Manifest{}, true
	}
	return manifest, true
}

func (f *folder) Open(ctx context.Context, info segment.Info) (*segment.Segment, error) {
	file, err := os.Open(f.in(info.ID))
	if err != nil {
		return nil, err
	}
	s, err := segment.InFile(ctx, info, file)
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (f *folder) Put(_ context.Context, state sdk.KeyState, stack []*segment.Segment) error {
	if err := f.put(kept.Describe(state, stack), stack); err != nil {
		return segment.NeedsRoom(err)
	}
	return nil
}

func (f *folder) put(manifest kept.Manifest, stack []*segment.Segment) error {
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return err
	}
	// A worker that is frozen with the lock must hold up no other. The engine offers the state again.
	lock := flock.New(f.in(lockName))
	if locked, err := lock.TryLock(); !locked {
		return err
	}
	defer lock.Close()
	for _, s := range stack {
		if err := f.store(s); err != nil {
			return err
		}
	}
	text, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	draft := f.in(manifestName + ".new")
	if err := os.WriteFile(draft, text, 0o600); err != nil {
		return err
	}
	if err := os.Rename(draft, f.in(manifestName)); err != nil {
		return err
	}
	entries, err := os.ReadDir(f.dir)
	for _, entry := range entries {
		if name := entry.Name(); name != manifestName && name != lockName && !manifest.Has(name) {
			err = errors.Join(err, os.Remove(f.in(name)))
		}
	}
	return err
}

func (f *folder) store(s *segment.Segment) error {
	if stat, err := os.Stat(f.in(s.ID)); err == nil && stat.Size() == s.Length() {
		return nil
	}
	file, err := os.OpenFile(f.in(s.ID), os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return s.MoveTo(file)
}

// Probe tries the folder, or else the one that it would be created in.
func (f *folder) Probe(context.Context) error {
	for dir := f.root; ; dir = filepath.Dir(dir) {
		trial, err := os.MkdirTemp(dir, ".starload-")
		if err == nil {
			return os.Remove(trial)
		} else if !errors.Is(err, os.ErrNotExist) || dir == filepath.Dir(dir) {
			return segment.NeedsRoom(err)
		}
	}
}

func (f *folder) Close() error { return nil }
