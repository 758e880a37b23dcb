//go:build cgo

package duckdb

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/plugins/warehouse/duckclient"
	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk/column"
)

const (
	// rowGroupRows is the number of rows that DuckDB compresses together, which is most of the cost of an append.
	rowGroupRows = 122_880
	// lotBytes ends a lot of wide rows before its row group does.
	lotBytes = 32 << 20
	// An INSERT of whole row groups wastes a block for each thread, so it takes many. It ends after insertGroups, or a
	// wait of insertPatience, because its threads serve nobody else.
	insertGroups   = 64
	insertPatience = 250 * time.Millisecond
)

// lot is consecutive rows of one row group.
type lot struct {
	batches    []arrow.RecordBatch
	rows, size int
}

// appender writes consecutive appends to one table, beside the caller. It cuts them at the ends of row groups. Whole
// groups are shared out among DuckDB's threads, so they land in any order; each still holds consecutive rows, and
// none is left half full for a checkpoint to compress again.
type appender struct {
	table  string
	fields []column.Field
	open   lot
	loose  *int // the rows in the transaction's last row group of the table, if it is not full

	lots chan *lot
	life context.Context // ends when the writing fails or is abandoned
	stop context.CancelFunc
	done chan struct{}
	err  error // set before done is closed
}

func startAppender(c *duckclient.Conn, table string, fields []column.Field, loose *int) *appender {
	a := &appender{table: table, fields: fields, loose: loose, lots: make(chan *lot, loadingThreads), done: make(chan struct{})}
	a.life, a.stop = context.WithCancel(context.Background())
	go func() {
		defer close(a.done)
		defer a.stop()
		if err := a.write(c); err != nil {
			a.err = fmt.Errorf("appending to %s: %w", table, err)
		}
	}()
	return a
}

func (a *appender) send(ctx context.Context, rows arrow.RecordBatch) error {
	defer context.AfterFunc(ctx, a.stop)()
	for from := int64(0); from < rows.NumRows(); {
		count := min(int(rows.NumRows()-from), rowGroupRows-*a.loose)
		part := rows.NewSlice(from, from+int64(count))
		a.open = lot{append(a.open.batches, part), a.open.rows + count, a.open.size + column.Size(part.Columns()...) + columnOverhead*len(a.fields)}
		from, *a.loose = from+int64(count), (*a.loose+count)%rowGroupRows
		if (*a.loose == 0 || a.open.size >= lotBytes) && !a.hand() {
			return a.wait(ctx)
		}
	}
	return nil
}

// columnOverhead is about what an array takes besides its values.
const columnOverhead = 256

// hand passes the open lot to the writing, unless that has ended.
func (a *appender) hand() bool {
	handed := a.open
	a.open = lot{}
	select {
	case a.lots <- &handed:
		return true
	case <-a.life.Done():
		return false
	}
}

// finish returns once every row is in the transaction.
func (a *appender) finish(ctx context.Context) error {
	defer context.AfterFunc(ctx, a.stop)()
	if a.open.rows == 0 || a.hand() {
		close(a.lots)
	}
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

// receive returns the next lot, or nil if there are no more or the wait is over.
func (a *appender) receive(timeout <-chan time.Time) *lot {
	select {
	case next := <-a.lots:
		return next
	case <-a.life.Done():
	case <-timeout:
	}
	return nil
}

func (a *appender) write(c *duckclient.Conn) (err error) {
	var next *lot
	for err == nil {
		if next == nil {
			next = a.receive(nil)
		}
		switch {
		case next == nil:
			return a.life.Err()
		case next.rows == rowGroupRows:
			next, err = a.insertWhole(c, next)
		default:
			next, err = nil, a.insert(c, duckclient.FeedOf(a.fields, next.batches...))
		}
	}
	return err
}

// insertWhole inserts whole row groups for as long as they come, and returns any lot that it took and left.
func (a *appender) insertWhole(c *duckclient.Conn, next *lot) (*lot, error) {
	var mu sync.Mutex
	room := insertGroups
	feed := duckclient.FeedFrom(a.fields, insertGroups*rowGroupRows, loadingThreads, func() (batches []arrow.RecordBatch) {
		mu.Lock()
		defer mu.Unlock()
		if next == nil && room > 0 {
			next = a.receive(time.After(insertPatience))
		}
		if next == nil || next.rows != rowGroupRows {
			room = 0
			return nil
		}
		batches, next, room = next.batches, nil, room-1
		return batches
	})
	if err := c.Command(a.life, "SET SESSION preserve_insertion_order = false"); err != nil {
		return nil, err
	}
	if err := a.insert(c, feed); err != nil {
		return nil, err
	}
	return next, c.Command(a.life, "RESET SESSION preserve_insertion_order")
}

func (a *appender) insert(c *duckclient.Conn, feed *duckclient.Feed) error {
	relation, withdraw := feed.Open()
	defer withdraw()
	sql := "INSERT INTO " + a.table + " (" + sqlwarehouse.QuoteAll(column.Names(a.fields)) + ") FROM " + relation
	return c.RunOnce(a.life, sqlwarehouse.Statement{SQL: sql}, duckclient.ResultError)
}
