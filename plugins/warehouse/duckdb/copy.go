//go:build cgo

package duckdb

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/starload/starload/plugins/warehouse/duckclient"
	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk/column"
)

const (
	privatePrefix = "_starload_"
	copyCatalog   = privatePrefix + "copy"
)

// copier publishes copies of the warehouse's public tables. Each is written beside the last, and renamed over it.
type copier struct {
	warehouse *warehouse
	path      string
	stop      context.CancelFunc
	running   sync.WaitGroup
}

// newCopier is called before the file is opened, while its time and its log still tell if the copy is up to date.
func newCopier(w *warehouse, original, path string) (*copier, error) {
	path, err := resolve(path)
	if err != nil {
		return nil, err
	}
	if path == original {
		return nil, fmt.Errorf("copy names the warehouse's own file, %s; give it another path", path)
	}
	file, noFile := os.Stat(original)
	copied, noCopy := os.Stat(path)
	_, noLog := os.Stat(original + ".wal")
	w.changed.Store(noFile != nil || noCopy != nil || noLog == nil || copied.ModTime().Before(file.ModTime()))
	return &copier{warehouse: w, path: path}, nil
}

func (c *copier) start(every time.Duration, log *slog.Logger) {
	var ctx context.Context
	ctx, c.stop = context.WithCancel(context.Background())
	c.running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(every):
			}
			if err := c.refresh(ctx); err != nil && ctx.Err() == nil {
				log.Warn("the copy is out of date, and will be tried again", "error", err)
			}
		}
	})
}

// finish makes the last copy, and dates it after the closing of the file, which writes to that.
func (c *copier) finish(closeFile func()) error {
	c.stop()
	c.running.Wait()
	err := c.refresh(context.Background())
	if closeFile(); err != nil {
		return fmt.Errorf("the warehouse is up to date, but not its copy: %w", err)
	}
	_ = os.Chtimes(c.path, time.Time{}, time.Now()) // else the next run only copies once more
	return nil
}

func (c *copier) refresh(ctx context.Context) error {
	if !c.warehouse.changed.Swap(false) {
		return nil
	}
	draft := c.path + ".draft"
	discard(draft, draft+".wal")
	err := c.write(ctx, draft)
	if err == nil {
		discard(c.path + ".wal") // a tool that wrote to the old copy left it, and it does not fit the new one
		err = os.Rename(draft, c.path)
	}
	if err != nil {
		discard(draft, draft+".wal")
		c.warehouse.changed.Store(true)
		return fmt.Errorf("copying to %s: %w", c.path, err)
	}
	return nil
}

func discard(paths ...string) {
	for _, path := range paths {
		_ = os.Remove(path) // what matters fails later, with a better message
	}
}

// write copies in one transaction, and so as of one moment. The private tables' rows never enter the new file.
func (c *copier) write(ctx context.Context, path string) error {
	conn, err := c.warehouse.acquire()
	if err != nil {
		return err
	}
	defer c.warehouse.release(conn, false)
	if err := conn.Command(ctx, "ATTACH "+duckclient.Literal("duckdb:"+path)+" AS "+copyCatalog+"; BEGIN"); err != nil {
		return errors.Join(err, conn.Command(context.Background(), "DETACH DATABASE IF EXISTS "+copyCatalog))
	}
	if err = copyPublic(ctx, conn); err == nil {
		err = conn.Command(ctx, "COMMIT; CHECKPOINT "+copyCatalog)
	}
	if err != nil {
		_ = conn.Command(context.Background(), "ROLLBACK") // unless it has ended
	}
	return errors.Join(err, conn.Command(context.Background(), "DETACH "+copyCatalog))
}

func copyPublic(ctx context.Context, conn *duckclient.Conn) error {
	const here = " WHERE database_name = current_database()"
	catalog, err := texts(ctx, conn, 1, "SELECT current_database()")
	if err != nil {
		return err
	}
	tables, err := texts(ctx, conn, 2, "SELECT schema_name, table_name FROM duckdb_tables()"+here+" ORDER BY table_oid")
	if err != nil {
		return err
	}
	views, err := texts(ctx, conn, 2, "SELECT view_name, table_name FROM duckdb_views() AS v JOIN duckdb_tables() USING (database_name, schema_name)"+
		here+" AND schema_name = 'main' AND view_name = table_name || '_release' AND contains(v.sql, '"+privatePrefix+"')")
	if err != nil {
		return err
	}
	statements := []string{"COPY FROM DATABASE " + sqlwarehouse.Quote(catalog[0][0]) + " TO " + copyCatalog + " (SCHEMA)"}
	// A dimension's release view reads a private table for its first column, so the copy's has the number written in.
	for _, v := range views {
		view := "main." + sqlwarehouse.Quote(v[0])
		first, err := texts(ctx, conn, 2, "SELECT (SELECT column_name FROM (DESCRIBE "+view+") LIMIT 1),"+
			" coalesce((SELECT CAST(#1 AS text) FROM "+view+" LIMIT 1), 'NULL')")
		if err != nil {
			return err
		}
		statements = append(statements, fmt.Sprintf("CREATE OR REPLACE VIEW %s.%s AS SELECT CAST(%s AS BIGINT) AS %s, * FROM main.%s",
			copyCatalog, view, first[0][1], sqlwarehouse.Quote(first[0][0]), sqlwarehouse.Quote(v[1])))
	}
	for _, t := range tables {
		if name := sqlwarehouse.Quote(t[0]) + "." + sqlwarehouse.Quote(t[1]); strings.HasPrefix(t[1], privatePrefix) {
			statements = append(statements, "DROP TABLE "+copyCatalog+"."+name)
		} else {
			statements = append(statements, "INSERT INTO "+copyCatalog+"."+name+" FROM "+sqlwarehouse.Quote(catalog[0][0])+"."+name)
		}
	}
	return conn.Command(ctx, strings.Join(statements, ";\n"))
}

// texts returns the rows of a query whose columns are all text.
func texts(ctx context.Context, conn *duckclient.Conn, columns int, sql string) (rows [][]string, err error) {
	err = conn.Run(ctx, sqlwarehouse.Statement{SQL: sql}, func(result *duck.Result) error {
		return duckclient.ReadRows(result, slices.Repeat([]column.Field{{Type: column.Text.Type()}}, columns), func(batch arrow.RecordBatch) error {
			vectors := column.Views(batch.Columns())
			for i := range int(batch.NumRows()) {
				row := make([]string, columns)
				for c, v := range vectors {
					row[c] = string(v.Bytes(i))
				}
				rows = append(rows, row)
			}
			return nil
		})
	})
	return rows, err
}
