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
	"sync/atomic"
	"time"

	"github.com/starload/starload/plugins/warehouse/duckclient"
	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/wire"
)

var errClosed = errors.New("the warehouse is closed")

type warehouse struct {
	limits limits
	locks  sdk.LockTable
	share  *sdk.Share // or nil
	copier *copier    // or nil
	// changed says that rows or tables have been written since the last copy began.
	changed atomic.Bool
	closing sync.Once

	mu     sync.Mutex
	db     *duckclient.Database
	idle   []*duckclient.Conn
	busy   int
	closed bool
}

func open(ctx context.Context, env sdk.Env, s Settings) (sdk.Warehouse, error) {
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
	if s.Copy != "" && !env.DryRun {
		if w.copier, err = newCopier(w, path, env.Path(s.Copy)); err != nil {
			return nil, err
		}
	}
	w.db, err = take(ctx, path, duckclient.Options{
		"memory_limit":                 cmp.Or(s.MemoryLimit, fmt.Sprint(loadingMegabytes, "MB")),
		"temp_directory":               path + ".tmp",
		"write_buffer_row_group_count": "1",
		"threads":                      fmt.Sprint(loadingThreads),
	})
	if err != nil {
		return nil, err
	}
	if env.DryRun {
		return w, nil
	}
	if w.share, err = sdk.NewShare(w, socketOf(path)); err != nil {
		env.Log.Warn("other commands cannot reach the warehouse until this one ends", "error", err)
	}
	if w.copier != nil {
		w.copier.start(s.CopyEvery, env.Log)
	}
	return w, nil
}

func socketOf(path string) string { return filepath.Join(path+".live", "socket") }

// lockPatience is how long to wait for a process that has the file and does not share it. One that is starting,
// ending or only reading soon lets go.
const lockPatience = 3 * time.Second

// take opens the file, unless another process holds it.
func take(ctx context.Context, path string, options duckclient.Options) (*duckclient.Database, error) {
	for deadline := time.Now().Add(lockPatience); ; {
		db, err := duckclient.Open(path, options)
		if !errors.Is(err, duckclient.ErrLocked) {
			return db, err
		}
		err = fmt.Errorf("%w; wait for it to end or close it, or use PostgreSQL to run several at once", err)
		if holder, unshared := wire.DialSocket(ctx, socketOf(path)); unshared == nil {
			holder.Close()
			return nil, &sdk.HeldError{Socket: socketOf(path), Err: err}
		}
		if time.Now().After(deadline) || ctx.Err() != nil {
			return nil, err
		}
		time.Sleep(lockPatience / 50)
	}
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
func (w *warehouse) Close() (err error) {
	w.closing.Do(func() {
		if w.share != nil {
			w.share.Close()
		}
		if w.copier == nil {
			w.free()
		} else {
			err = w.copier.finish(w.free)
		}
	})
	return err
}

func (w *warehouse) free() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	w.closeIfUnused()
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
