//go:build cgo

package duckdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk"
)

var errClosed = errors.New("the warehouse is closed")

// openFiles holds the paths that this process has open. DuckDB's file lock only keeps other processes out.
var openFiles sync.Map

type warehouse struct {
	path   string
	limits limits
	locks  lockTable

	mu     sync.Mutex
	db     duck.Database
	idle   []*conn
	busy   int
	closed bool
}

func open(_ context.Context, env sdk.Env, s Settings) (sdk.Warehouse, error) {
	path, err := resolve(env.Path(cmp.Or(s.Path, env.Pipeline+".duckdb")))
	if err != nil {
		return nil, err
	}
	if _, taken := openFiles.LoadOrStore(path, true); taken {
		return nil, fmt.Errorf("%s is open already in this process", path)
	}
	w := &warehouse{path: path, limits: limits{fixed: s.MemoryLimit != "", megabytes: loadingMegabytes}}
	if err := w.start(s); err != nil {
		openFiles.Delete(path)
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

func (w *warehouse) start(s Settings) error {
	var config duck.Config
	duck.CreateConfig(&config)
	defer duck.DestroyConfig(&config)
	options := [][2]string{
		{"autoinstall_known_extensions", "false"},
		{"memory_limit", cmp.Or(s.MemoryLimit, fmt.Sprint(loadingMegabytes, "MB"))},
		{"temp_directory", w.path + ".tmp"},
		{"write_buffer_row_group_count", "1"},
		{"threads", fmt.Sprint(loadingThreads)},
	}
	for _, option := range options {
		if duck.SetConfig(config, option[0], option[1]) != duck.StateSuccess {
			return fmt.Errorf("DuckDB does not take %q for %s", option[1], option[0])
		}
	}
	// Without the prefix, a path such as sales.csv opens a database in memory, and the load is lost.
	var message string
	switch {
	case duck.OpenExt("duckdb:"+w.path, &w.db, config, &message) == duck.StateSuccess:
		return nil
	case strings.Contains(message, "Could not set lock") || strings.Contains(message, "used by another process"):
		return fmt.Errorf("%s is in use by another process, and DuckDB allows only one: wait for it to end or close it, "+
			"or use PostgreSQL to run several at once (%s)", w.path, message)
	}
	return fmt.Errorf("opening %s: %s", w.path, message)
}

// acquire returns a connection that is in no transaction.
func (w *warehouse) acquire() (*conn, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil, errClosed
	}
	if len(w.idle) == 0 {
		c, err := connect(w.db)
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
func (w *warehouse) release(c *conn, reuse bool) {
	if !reuse {
		c.close()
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
	unlock, err := w.locks.acquire(ctx, locks)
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
		c.close()
	}
	w.idle = nil
	duck.Close(&w.db)
	openFiles.Delete(w.path)
}
