package postgres

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/starload/starload/plugins/warehouse/pgclient"
	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk/column"
)

var errEnded = errors.New("the transaction has ended")

// session is a transaction. Statements whose result nobody needs, BEGIN among them, wait in a queue and share the
// round trip of the next one. At most one of the queue and the open COPY holds anything.
type session struct {
	warehouse *warehouse
	life      context.Context // ends with the transaction, and stops any call in flight
	end       context.CancelFunc
	calls     atomic.Int64

	mu     sync.Mutex // between the caller and the heartbeat
	pooled *pgxpool.Conn
	conn   *pgconn.PgConn
	err    error // the first failure, which every later call repeats
	batch  *pgconn.Batch
	queued int
	copy   *copyIn
	staged map[string]string // the temporary table for each list of column definitions
}

func (w *warehouse) newSession(ctx context.Context) (*session, error) {
	pooled, err := w.pool.Acquire(ctx)
	if err != nil {
		return nil, pgclient.Explain(ctx, err)
	}
	s := &session{warehouse: w, pooled: pooled, conn: pooled.Conn().PgConn(), batch: &pgconn.Batch{}}
	s.life, s.end = context.WithCancel(w.alive)
	s.queue(sqlwarehouse.Statement{SQL: "BEGIN ISOLATION LEVEL READ COMMITTED"})
	s.queue(w.preamble())
	go s.watch()
	return s, nil
}

// do gives work the connection. If ctx ends first, so does the transaction.
func (s *session) do(ctx context.Context, work func() error) error {
	stop := context.AfterFunc(ctx, s.end)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls.Add(1)
	if s.err == nil {
		s.err = ctx.Err()
	}
	if s.err == nil {
		s.err = work()
	}
	if !stop() {
		s.err = ctx.Err()
	}
	return s.err
}

var allBinary = []int16{binaryFormat}

func (s *session) queue(statement sqlwarehouse.Statement) {
	values, types := encodeParams(statement.Params)
	s.batch.ExecParams(statement.SQL, values, types, allBinary, allBinary)
	s.queued++
}

// send runs the queue and then a statement, whose result it gives to read.
func (s *session) send(statement sqlwarehouse.Statement, read func(*pgconn.ResultReader) error) error {
	if err := s.endCopy(); err != nil {
		return err
	}
	s.queue(statement)
	results, before := s.conn.ExecBatch(s.life, s.batch), s.queued-1
	s.batch, s.queued = &pgconn.Batch{}, 0
	for i := 0; results.NextResult(); i++ {
		result := results.ResultReader()
		if i == before {
			if err := read(result); err != nil {
				s.end() // rather than read the remaining rows
				_ = results.Close()
				return err
			}
		}
		_, _ = result.Close() // results repeats the error
	}
	return pgclient.Explain(s.life, results.Close())
}

func (s *session) Exec(ctx context.Context, statement sqlwarehouse.Statement) (count int64, err error) {
	err = s.do(ctx, func() error {
		return s.send(statement, func(result *pgconn.ResultReader) error {
			tag, _ := result.Close() // send returns the error
			count = tag.RowsAffected()
			return nil
		})
	})
	return count, err
}

func (s *session) Select(ctx context.Context, statement sqlwarehouse.Statement, fields []column.Field, yield func(arrow.RecordBatch) error) error {
	var last arrow.RecordBatch
	err := s.do(ctx, func() error {
		return s.send(statement, func(result *pgconn.ResultReader) (err error) {
			last, err = readRows(result, fields, yield)
			return err
		})
	})
	if err != nil || last == nil {
		return err
	}
	return yield(last)
}

// Stage fills a temporary table and analyzes it. Without statistics the planner assumes that the key has few values,
// and would rather hash a whole fact table than the filter.
func (s *session) Stage(ctx context.Context, fields []column.Field, rows arrow.RecordBatch, key []string) (table string, err error) {
	err = s.do(ctx, func() error {
		if table, err = s.stage(fields, rows); err != nil {
			return err
		}
		if len(key) > 0 {
			// A sample of 3,000 rows shows well enough that a key has many values, and 64 MB holds their hash table.
			s.queue(sqlwarehouse.Statement{SQL: `SELECT set_config('default_statistics_target', '10', true),
				set_config('work_mem', greatest(pg_size_bytes(current_setting('work_mem')) / 1024, 65536)::text, true)`})
			s.queue(sqlwarehouse.Statement{SQL: "ANALYZE " + table + " (" + sqlwarehouse.QuoteAll(key) + ")"})
		}
		return nil
	})
	return table, err
}

// stage returns a temporary table that holds just the rows. Tables are reused, since each keeps its locks to the end.
func (s *session) stage(fields []column.Field, rows arrow.RecordBatch) (string, error) {
	if err := s.endCopy(); err != nil {
		return "", err
	}
	definitions := s.warehouse.dialect.Definitions(fields)
	table, ok := s.staged[definitions]
	if ok {
		s.queue(sqlwarehouse.Statement{SQL: "TRUNCATE " + table})
	} else {
		if s.staged == nil {
			s.staged = map[string]string{}
		}
		table = "pg_temp._starload_stage_" + strconv.Itoa(len(s.staged))
		s.staged[definitions] = table
		s.queue(sqlwarehouse.Statement{SQL: "CREATE TEMPORARY TABLE " + table + " (" + definitions + ") ON COMMIT DROP"})
	}
	if err := s.load(table, fields, rows); err != nil {
		return "", err
	}
	return table, s.endCopy()
}

func (s *session) Commit(ctx context.Context) error {
	defer s.Rollback()
	// A failed transaction would answer COMMIT by rolling back, with no error. The session never sends it one.
	_, err := s.Exec(ctx, sqlwarehouse.Statement{SQL: "COMMIT"})
	return err
}

func (s *session) Rollback() {
	s.end() // an open COPY loses its connection, so nothing waits for the server to work through the rows
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pooled == nil {
		return
	}
	_ = s.endCopy()
	if !s.conn.IsClosed() && s.conn.TxStatus() != 'I' {
		ctx, cancel := context.WithTimeout(context.Background(), s.warehouse.beat())
		defer cancel()
		_ = s.conn.Exec(ctx, "ROLLBACK").Close() // the pool closes a connection that is still in a transaction
	}
	s.pooled.Release()
	s.pooled = nil
	if s.err == nil {
		s.err = errEnded
	}
}
