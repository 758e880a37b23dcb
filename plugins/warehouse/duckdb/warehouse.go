//go:build cgo

package duckdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/starload/starload/plugins/warehouse/duckclient"
	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk"
)

var errClosed = errors.New("the warehouse is closed")

type warehouse struct {
	limits limits
	locks  sdk.LockTable

	mu     sync.Mutex
	db     *duckclient.Database
	idle   []*duckclient.Conn
	busy   int
	closed bool
}

func open(_ context.Context, env sdk.Env, s Settings) (sdk.Warehouse, error) {
	w := &warehouse{limits: limits{fixed: s.MemoryLimit != "", megabytes: loadingMegabytes}}
	path := env.Path(cmp.Or(s.Path, env.Pipeline+".duckdb"))
	_, err := os.Stat(path)
	if env.DryRun && errors.Is(err, fs.ErrNotExist) {
		w.limits.fixed = true // there is no disk to spill to
		w.db, err = duckclient.InMemory(duckclient.Options{"temp_directory": ""})
		return w, err
	}
	if path, err = resolve(path); err != nil {
		return nil, err
	}
	w.db, err = duckclient.Open(path, duckclient.Options{
		"memory_limit":                 cmp.Or(s.MemoryLimit, fmt.Sprint(loadingMegabytes, "MB")),
		"temp_directory":               path + ".tmp",
		"write_buffer_row_group_count": "1",
		"threads":                      fmt.Sprint(loadingThreads),
	})
	if errors.Is(err, duckclient.ErrLocked) {
		return nil, fmt.Errorf("%w; wait for it to end or close it, or use PostgreSQL to run several at once", err)
	} else if err != nil {
		return nil, err
	}
	return w, nil
}

// resolve creates a file's folder, and returns the one name by which the file is known.
func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), err
}

// acquire returns a connection that is in no transaction.
func (w *warehouse) acquire() (*duckclient.Conn, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil, errClosed
	}
	if len(w.idle) == 0 {
		c, err := w.db.Connect("UTC")
		if err != nil {
			return nil, err
		}
		w.idle = append(w.idle, c)
	}
	last := len(w.idle) - 1
	c := w.idle[last]
	w.idle = slices.Delete(w.idle, last, last+1)
	w.busy++
	return c, nil
}

// release takes a connection back. One that is not to be reused is closed, which rolls back its transaction.
func (w *warehouse) release(c *duckclient.Conn, reuse bool) {
	if !reuse {
		c.Close()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if reuse {
		w.idle = append(w.idle, c)
	}
	w.busy--
	w.closeIfUnused()
}

func (w *warehouse) Begin(ctx context.Context, locks ...sdk.Lock) (sdk.Tx, error) {
	unlock, err := w.locks.Acquire(ctx, locks)
	if err != nil {
		return nil, err
	}
	return sqlwarehouse.NewTx(dialect, &session{warehouse: w, unlock: unlock}), nil
}

// Close frees the file, at once or when the last open transaction ends.
func (w *warehouse) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.closed {
		w.closed = true
		w.closeIfUnused()
	}
	return nil
}

func (w *warehouse) closeIfUnused() {
	if !w.closed || w.busy > 0 {
		return
	}
	for _, c := range w.idle {
		c.Close()
	}
	w.idle = nil
	w.db.Close()
}
