//go:build cgo

package duckdb

import (
	"context"
	"fmt"
	"sync"

	"github.com/starload/starload/plugins/warehouse/duckclient"
)

const (
	// DuckDB keeps the blocks that it has written until it reaches its limit, so a high one only makes a load grow.
	loadingMegabytes = 256
	// Each statement runs on its caller's thread, and transactions still run side by side. With worker threads the
	// caller spins while one of them compresses, which adds two thirds to the CPU time of a load.
	loadingThreads = 1
)

// limits moves DuckDB's limits on memory and threads, which all connections share.
type limits struct {
	fixed bool // the user has set the memory limit

	mu        sync.Mutex
	megabytes int
}

// fit raises the memory limit for a wide table: a statement holds blocks of every column at once, which cannot spill.
func (l *limits) fit(ctx context.Context, c *duckclient.Conn, columns int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if need := loadingMegabytes/2 + columns; !l.fixed && need > l.megabytes {
		l.megabytes = need
		return c.Command(ctx, l.setMemory())
	}
	return nil
}

func (l *limits) setMemory() string { return fmt.Sprintf("SET memory_limit = '%dMB'", l.megabytes) }

// lift goes back to DuckDB's own defaults, which suit a user's query better than a load.
func (l *limits) lift(ctx context.Context, c *duckclient.Conn) error {
	if l.fixed {
		return c.Command(ctx, "RESET threads")
	}
	return c.Command(ctx, "RESET threads; RESET memory_limit")
}

func (l *limits) restore(c *duckclient.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	sql := fmt.Sprint("SET threads = ", loadingThreads)
	if !l.fixed {
		sql += "; " + l.setMemory()
	}
	_ = c.Command(context.Background(), sql) // no result depends on it
}
