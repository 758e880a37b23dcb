//go:build cgo

package duckdb

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/starload/starload/plugins/warehouse/duckclient"
	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk/column"
)

var errEnded = errors.New("the transaction has ended")

// session is a transaction. It takes a connection and begins with its first statement, because an open DuckDB
// transaction, even an idle one, keeps old versions of rows in memory and holds up checkpoints.
type session struct {
	warehouse *warehouse
	unlock    func()
	conn      *duckclient.Conn
	appender  *appender       // while it is open, the connection is its own
	loose     map[string]*int // by table, as its appenders have left it
	withdraw  func()          // of the rows that are staged for the next statement, if there are any
	wrote     bool
	err       error // the first failure, which every later call repeats: DuckDB's COMMIT would not
}

// do runs work in the transaction, after the appends before it.
func (s *session) do(ctx context.Context, work func() error) error {
	if s.err == nil && s.conn == nil {
		if s.conn, s.err = s.warehouse.acquire(); s.err == nil {
			s.err = s.exec(ctx, "BEGIN")
		}
	}
	if s.err == nil && s.appender != nil {
		s.err = s.appender.finish(ctx)
		s.appender = nil
	}
	if s.err == nil {
		s.err = work()
	}
	return s.err
}

func (s *session) exec(ctx context.Context, sql string) error {
	return s.conn.Run(ctx, sqlwarehouse.Statement{SQL: sql}, duckclient.ResultError)
}

// run runs a statement, which uses up any rows that are staged.
func (s *session) run(ctx context.Context, statement sqlwarehouse.Statement, read func(*duck.Result) error) error {
	if s.withdraw == nil {
		return s.conn.Run(ctx, statement, read)
	}
	defer s.unstage()
	return s.conn.RunOnce(ctx, statement, read)
}

func (s *session) unstage() {
	if s.withdraw != nil {
		s.withdraw()
		s.withdraw = nil
	}
}

func (s *session) Exec(ctx context.Context, statement sqlwarehouse.Statement) (count int64, err error) {
	err = s.do(ctx, func() error {
		return s.run(ctx, statement, func(result *duck.Result) error {
			count = int64(duck.RowsChanged(result))
			kind := duck.ResultStatementType(*result)
			s.wrote = s.wrote || count > 0 || kind != duck.StatementTypeUpdate && kind != duck.StatementTypeDelete
			return nil
		})
	})
	return count, err
}

func (s *session) Select(ctx context.Context, statement sqlwarehouse.Statement, fields []column.Field, yield func(arrow.RecordBatch) error) error {
	return s.do(ctx, func() error {
		if err := s.warehouse.limits.fit(ctx, s.conn, len(fields)); err != nil {
			return err
		}
		return s.run(ctx, statement, func(result *duck.Result) error { return duckclient.ReadRows(result, fields, yield) })
	})
}

func (s *session) Load(ctx context.Context, table string, fields []column.Field, rows arrow.RecordBatch) error {
	s.wrote = true
	if a := s.appender; a == nil || a.table != table || !slices.Equal(a.fields, fields) {
		_ = s.do(ctx, func() error { // the session keeps the error
			if err := s.warehouse.limits.fit(ctx, s.conn, len(fields)); err != nil {
				return err
			}
			if s.loose[table] == nil {
				s.loose[table] = new(int)
			}
			s.appender = startAppender(s.conn, table, fields, s.loose[table])
			return nil
		})
	}
	if s.err == nil {
		s.err = s.appender.send(ctx, rows)
	}
	return s.err
}

func (s *session) Stage(_ context.Context, fields []column.Field, rows arrow.RecordBatch, _ []string) (relation string, _ error) {
	s.unstage()
	relation, s.withdraw = duckclient.FeedOf(fields, rows).Open()
	return relation, nil
}

func (s *session) Commit(ctx context.Context) error {
	defer s.Rollback()
	if s.conn == nil {
		return s.err
	}
	return s.do(ctx, func() error {
		if err := s.exec(ctx, "COMMIT"); err != nil {
			return err
		}
		if s.wrote {
			s.warehouse.changed.Store(true)
		}
		s.warehouse.release(s.conn, true)
		s.conn = nil
		return nil
	})
}

func (s *session) Rollback() {
	s.unstage()
	if s.appender != nil {
		s.appender.abandon()
		s.appender = nil
	}
	if s.conn != nil {
		s.warehouse.release(s.conn, s.exec(context.Background(), "ROLLBACK") == nil)
		s.conn = nil
	}
	if s.unlock != nil {
		s.unlock()
		s.unlock = nil
	}
	if s.err == nil {
		s.err = errEnded
	}
}
