package postgres

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/starload/starload/plugins/warehouse/pgclient"
	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk/column"
)

const (
	copyHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	copyTrailer = "\xff\xff"

	pieceSize = 256 << 10 // bytes encoded at a time
	maxQueued = 16        // statements; more small appends than that are a stream
)

// copyIn is an open binary COPY, which consecutive appends to a table share.
type copyIn struct {
	table   string
	fields  []column.Field
	started time.Time
	data    *io.PipeWriter
	done    chan error
	buffer  []byte
}

// Load returns as soon as many rows have the connection, so that the caller makes the next while the server takes these.
func (s *session) Load(ctx context.Context, table string, fields []column.Field, rows arrow.RecordBatch) error {
	if sqlwarehouse.Few(rows) || ctx.Err() != nil {
		return s.do(ctx, func() error { return s.load(table, fields, rows) })
	}
	defer context.AfterFunc(ctx, s.end)()
	turn := make(chan error, 2)
	go func() {
		turn <- s.do(s.life, func() error {
			turn <- nil
			return s.load(table, fields, rows) // the session keeps the error
		})
	}()
	if err := <-turn; err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}

func (s *session) load(table string, fields []column.Field, rows arrow.RecordBatch) error {
	if s.copy == nil || s.copy.table != table || !slices.Equal(s.copy.fields, fields) {
		if err := s.endCopy(); err != nil {
			return err
		}
		columns := sqlwarehouse.QuoteAll(column.Names(fields))
		insert := "INSERT INTO " + table + " (" + columns + ") OVERRIDING SYSTEM VALUE "
		if sqlwarehouse.Few(rows) && s.queued < maxQueued {
			values := s.warehouse.dialect.Values(fields, rows)
			s.queue(sqlwarehouse.Statement{SQL: insert + values.SQL, Params: values.Params})
			return nil
		}
		exact, err := s.hasTypes(table, columns, fields)
		if err != nil {
			return fmt.Errorf("appending to %s: %w", table, err)
		}
		if !exact {
			staged, err := s.stage(fields, rows)
			s.queue(sqlwarehouse.Statement{SQL: insert + "TABLE " + staged})
			return err
		}
		s.startCopy(table, fields)
	}
	return s.copyRows(rows)
}

// hasTypes reports whether the table's columns have the fields' types. A binary COPY carries none, and would take an
// integer for a date. The query's lock keeps the answer true.
func (s *session) hasTypes(table, columns string, fields []column.Field) (exact bool, err error) {
	query := sqlwarehouse.Statement{SQL: "SELECT " + columns + " FROM " + table + " WHERE FALSE"}
	err = s.send(query, func(result *pgconn.ResultReader) error {
		exact = slices.EqualFunc(result.FieldDescriptions(), fields, func(d pgconn.FieldDescription, f column.Field) bool {
			return d.DataTypeOID == pgclient.OIDs[f.Type.Kind]
		})
		return nil
	})
	return exact, err
}

func (s *session) startCopy(table string, fields []column.Field) {
	reader, writer := io.Pipe()
	c := &copyIn{table: table, fields: fields, started: time.Now(), data: writer, done: make(chan error, 1)}
	c.buffer = append(c.buffer, copyHeader...)
	sql := s.warehouse.copyMark() + "COPY " + table + " (" + sqlwarehouse.QuoteAll(column.Names(fields)) + ") FROM STDIN (FORMAT binary)"
	go func() {
		_, err := s.conn.CopyFrom(s.life, reader, sql)
		reader.Close()
		c.done <- err
	}()
	s.copy = c
}

func (s *session) copyRows(rows arrow.RecordBatch) error {
	encoder := newRowEncoder(s.copy.fields, rows)
	for row := 0; row < int(rows.NumRows()); {
		if c := s.copy; time.Since(c.started) > s.warehouse.beat() { // see locks.go
			if err := s.endCopy(); err != nil {
				return err
			}
			s.startCopy(c.table, c.fields)
		}
		c := s.copy
		if c.buffer, row = encoder.encode(c.buffer, row, pieceSize); len(c.buffer) < pieceSize {
			break
		}
		if _, err := c.data.Write(c.buffer); err != nil {
			return s.endCopy() // which knows why the COPY stopped reading
		}
		c.buffer = c.buffer[:0]
	}
	return nil
}

// endCopy ends the open COPY, if there is one, and waits for the server's verdict.
func (s *session) endCopy() error {
	c := s.copy
	if c == nil {
		return nil
	}
	s.copy = nil
	if s.life.Err() == nil {
		_, _ = c.data.Write(append(c.buffer, copyTrailer...)) // fails only if the COPY has
	}
	c.data.CloseWithError(s.life.Err())
	if err := pgclient.Explain(s.life, <-c.done); err != nil {
		return fmt.Errorf("appending to %s: %w", c.table, err)
	}
	return nil
}
