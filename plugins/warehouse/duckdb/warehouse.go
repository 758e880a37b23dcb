//go:build cgo

package duckdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/starload/starload/plugins/warehouse/duckclient"
	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk"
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
	isNew := errors.Is(err, fs.ErrNotExist)
	if env.DryRun && isNew {
		w.limits.fixed = true // there is no disk to spill to
		if w.db, err = duckclient.InMemory(duckclient.Options{"temp_directory": ""}); err != nil {
			return nil, err
		}
		return w, w.setUp(ctx)
	}
	if path, err = resolve(path); err != nil {
		return nil, err
	}
	if s.Copy != "" && !env.DryRun {
		if w.copier, err = newCopier(w, path, env.Path(s.Copy)); err != nil {
			return nil, err
		}
	}
	if isNew {
		create(path)
	}
	w.db, err = take(ctx, path, duckclient.Options{
		"memory_limit":                 cmp.Or(s.MemoryLimit, fmt.Sprint(loadingMegabytes, "MB")),
		"temp_directory":               path + ".tmp",
		"write_buffer_row_group_count": "1",
		"threads":                      "1",
	})
	if err == nil {
		err = w.setUp(ctx)
	}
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

// setUp readies the database for loading, or closes it.
func (w *warehouse) setUp(ctx context.Context) error {
	c, err := w.acquire()
	if err == nil {
		err = errors.Join(c.AcceptFeeds(), w.limits.restore(ctx, c))
		w.release(c, true)
	}
	if err != nil {
		w.free()
	}
	return err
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
	return sqlwarehouse.NewTx(dialect, &session{warehouse: w, unlock: unlock, loose: map[string]*int{}}), nil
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
