//go:build cgo

package duckdb

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow"
	duck "github.com/duckdb/duckdb-go-bindings"
	"golang.org/x/sync/semaphore"

	"github.com/starload/starload/plugins/warehouse/duckclient"
	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk/column"
)

// DuckDB takes rows in bursts, as it compresses them. The backlog lets the caller work on meanwhile.
const (
	backlogBatches = 256
	backlogBytes   = 32 << 20
)

// insertBytes is about the most that one INSERT takes.
const insertBytes = 32 << 20

// appender writes consecutive appends to one table, beside the caller.
type appender struct {
	table  string
	fields []column.Field

	batches chan arrow.RecordBatch
	room    *semaphore.Weighted // for bytes of backlog
	life    context.Context     // ends when the writing fails or is abandoned
	stop    context.CancelFunc
	done    chan struct{}
	err     error // set before done is closed
}

func startAppender(c *duckclient.Conn, table string, fields []column.Field) *appender {
	a := &appender{
		table: table, fields: fields, done: make(chan struct{}),
		batches: make(chan arrow.RecordBatch, backlogBatches), room: semaphore.NewWeighted(backlogBytes),
	}
	a.life, a.stop = context.WithCancel(context.Background())
	go func() {
		defer close(a.done)
		defer a.stop()
		if err := c.Interruptible(a.life, func() error { return a.write(c) }); err != nil {
			a.err = fmt.Errorf("appending to %s: %w", table, err)
		}
	}()
	return a
}

func weight(rows arrow.RecordBatch) int64 {
	return int64(min(column.Size(rows.Columns()...), backlogBytes))
}

func (a *appender) send(ctx context.Context, rows arrow.RecordBatch) error {
	defer context.AfterFunc(ctx, a.stop)()
	if a.room.Acquire(a.life, weight(rows)) == nil {
		select {
		case a.batches <- rows:
			return nil
		case <-a.life.Done():
		}
	}
	return a.wait(ctx)
}

// finish returns once every row is in the transaction.
func (a *appender) finish(ctx context.Context) error {
	defer context.AfterFunc(ctx, a.stop)()
	close(a.batches)
	return a.wait(ctx)
}

func (a *appender) wait(ctx context.Context) error {
	<-a.done
	return cmp.Or(ctx.Err(), a.err)
}

func (a *appender) abandon() {
	a.stop()
	<-a.done
}

func (a *appender) write(c *duckclient.Conn) error {
	types := duckclient.LogicalTypes(a.fields)
	defer duckclient.DestroyTypes(types)
	target := a.table + " (" + sqlwarehouse.QuoteAll(sqlwarehouse.Names(a.fields)) + ")"
	return insert(c, target, types, func(in *inserter) error {
		chunk := duck.CreateDataChunk(types)
		defer duck.DestroyDataChunk(&chunk)
		for {
			select {
			case <-a.life.Done():
				return a.life.Err()
			case rows, more := <-a.batches:
				if !more {
					return nil
				}
				if err := addRows(rows, chunk, in); err != nil {
					return err
				}
				a.room.Release(weight(rows))
			}
		}
	})
}

func addRows(rows arrow.RecordBatch, chunk duck.DataChunk, in *inserter) error {
	// A chunk points at long strings where they are, until DuckDB has copied them.
	var pinner runtime.Pinner
	defer pinner.Unpin()
	vectors, texts := column.Views(rows.Columns()), 0
	for _, v := range vectors {
		if v.Width == 0 && len(v.Data) > 0 {
			pinner.Pin(&v.Data[0])
			texts++
		}
	}
	rowSize := column.Size(rows.Columns()...)/int(rows.NumRows()) + duckclient.StringWidth*texts
	for from, total := 0, int(rows.NumRows()); from < total; from += duckclient.ChunkRows {
		to := min(from+duckclient.ChunkRows, total)
		duck.DataChunkReset(chunk)
		for i, v := range vectors {
			duckclient.Fill(duck.DataChunkGetVector(chunk, duck.IdxT(i)), v, from, to)
		}
		duck.DataChunkSetSize(chunk, duck.IdxT(to-from))
		if err := in.add(chunk, rowSize*(to-from)); err != nil {
			return err
		}
	}
	return nil
}

// inserter gathers chunks, and runs an INSERT for many at a time.
type inserter struct {
	handle duck.Appender
	size   int // of the chunks not yet inserted
}

// insert inserts into a target the chunks that produce adds.
func insert(c *duckclient.Conn, target string, types []duck.LogicalType, produce func(*inserter) error) error {
	const source = "_starload_appended"
	in := &inserter{}
	defer duck.AppenderDestroy(&in.handle)
	if err := in.check(duck.AppenderCreateQuery(c.Handle, "INSERT INTO "+target+" FROM "+source, types, source, nil, &in.handle)); err != nil {
		return err
	}
	defer duck.AppenderClear(in.handle) // or destroying it would write the rows that a failure left
	if err := produce(in); err != nil {
		return err
	}
	return in.flush()
}

// add takes a chunk of about size bytes. Left to itself, DuckDB gathers 204,800 rows however wide they are.
func (in *inserter) add(chunk duck.DataChunk, size int) error {
	if err := in.check(duck.AppendDataChunk(in.handle, chunk)); err != nil {
		return err
	}
	if in.size += size; in.size < insertBytes {
		return nil
	}
	return in.flush()
}

func (in *inserter) flush() error {
	in.size = 0
	return in.check(duck.AppenderFlush(in.handle))
}

func (in *inserter) check(state duck.State) error {
	if state == duck.StateSuccess {
		return nil
	}
	data := duck.AppenderErrorData(in.handle)
	defer duck.DestroyErrorData(&data)
	return duckclient.Failure(duck.ErrorDataErrorType(data), duck.ErrorDataMessage(data))
}
