//go:build cgo

package duckdb

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/starload/starload/plugins/warehouse/duckclient"
)

const (
	// DuckDB keeps the blocks that it has written until it reaches its limit, so a high one only makes a load grow.
	loadingMegabytes = 256
	// threadMegabytes is what a thread needs, besides a megabyte for each column. As much again is shared.
	threadMegabytes = 64
)

// loadingThreads is the most threads that work on one statement of a load.
var loadingThreads = min(runtime.GOMAXPROCS(0), 4)

// limits moves DuckDB's limits on memory and threads, which all connections share.
type limits struct {
	fixed bool // the user has set the memory limit

	mu        sync.Mutex
	megabytes int
}

// fit raises the memory limit for a wide table: a thread holds blocks of every column at once, which cannot spill.
func (l *limits) fit(ctx context.Context, c *duckclient.Conn, columns int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if need := threadMegabytes + loadingThreads*(threadMegabytes+columns); !l.fixed && need > l.megabytes {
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

// restore sets the limits for loading. A user's limit on memory may leave room for fewer threads.
func (l *limits) restore(ctx context.Context, c *duckclient.Conn) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fixed {
		const room = "parse_formatted_bytes(current_setting('memory_limit')) // 128000000"
		return c.Command(ctx, fmt.Sprintf("SET threads = greatest(1, least(%d, %s))", loadingThreads, room))
	}
	return c.Command(ctx, fmt.Sprintf("SET threads = %d; %s", loadingThreads, l.setMemory()))
}
