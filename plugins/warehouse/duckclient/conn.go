//go:build cgo

package duckclient

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"

	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// maxPrepared bounds the statements that a connection keeps.
const maxPrepared = 256

// Conn is a connection, for one goroutine at a time.
type Conn struct {
	Handle   duck.Connection
	prepared map[string]duck.PreparedStatement
}

// Connect returns a new connection, in the time zone of the given name.
func (d *Database) Connect(zone string) (*Conn, error) {
	c := &Conn{prepared: map[string]duck.PreparedStatement{}}
	if duck.Connect(d.handle, &c.Handle) != duck.StateSuccess {
		return nil, errors.New("cannot connect to DuckDB")
	}
	if err := c.Command(context.Background(), "SET TimeZone = "+Literal(zone)+"; SET Calendar = 'gregorian'"); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Literal returns text as an SQL string.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Close rolls back any transaction.
func (c *Conn) Close() {
	c.forget()
	duck.Disconnect(&c.Handle)
}

func (c *Conn) forget() {
	for sql := range c.prepared {
		c.discard(sql)
	}
}

func (c *Conn) discard(sql string) {
	if statement, ok := c.prepared[sql]; ok {
		duck.DestroyPrepare(&statement)
		delete(c.prepared, sql)
	}
}

// Interruptible runs work, whose statements fail once ctx has ended.
func (c *Conn) Interruptible(ctx context.Context, work func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		duck.Interrupt(c.Handle)
		close(interrupted)
	})
	err := work()
	if !stop() {
		<-interrupted // the connection must outlive the call
		if err != nil {
			return ctx.Err()
		}
	}
	return err
}

// Command runs SQL that has no parameters and no result.
func (c *Conn) Command(ctx context.Context, sql string) error {
	return c.Interruptible(ctx, func() error {
		var result duck.Result
		defer duck.DestroyResult(&result)
		duck.Query(c.Handle, sql, &result)
		return ResultError(&result)
	})
}

// Run executes a statement and gives its result to read. Rows are streamed, so the statement may yet fail.
func (c *Conn) Run(ctx context.Context, s sqlwarehouse.Statement, read func(*duck.Result) error) error {
	return c.Interruptible(ctx, func() error {
		statement, err := c.prepare(s.SQL)
		if err != nil {
			return err
		}
		for i, p := range s.Params {
			if bind(statement, duck.IdxT(i+1), p) != duck.StateSuccess {
				return fmt.Errorf("DuckDB does not take parameter %d, of type %s", i+1, p.Values.Type)
			}
		}
		return Execute(statement, read)
	})
}

// RunOnce is [Conn.Run] for a statement that is not to be kept, as one that reads a [Feed].
func (c *Conn) RunOnce(ctx context.Context, s sqlwarehouse.Statement, read func(*duck.Result) error) error {
	defer c.discard(s.SQL)
	return c.Run(ctx, s, read)
}

// Execute runs a prepared statement, as [Conn.Run] does.
func Execute(statement duck.PreparedStatement, read func(*duck.Result) error) error {
	var pending duck.PendingResult
	defer duck.DestroyPending(&pending)
	start := duck.PendingPrepared
	if duck.PreparedStatementType(statement) == duck.StatementTypeSelect {
		start = duck.PendingPreparedStreaming
	}
	if start(statement, &pending) != duck.StateSuccess || work(pending) == duck.PendingStateError {
		return failure(duck.PendingError(pending))
	}
	var result duck.Result
	defer duck.DestroyResult(&result)
	if duck.ExecutePending(pending, &result) != duck.StateSuccess {
		return failure(duck.ResultError(&result))
	}
	return read(&result)
}

// work does a statement's tasks until it has a result or fails. DuckDB's own loop would spin for as long as other
// threads have them all; this one does only while the statement is young.
func work(pending duck.PendingResult) duck.PendingState {
	const young, nap = 500 * time.Microsecond, 200 * time.Microsecond
	for began := time.Now(); ; {
		switch state := duck.PendingExecuteTask(pending); {
		case state == duck.PendingStateResultReady || state == duck.PendingStateError:
			return state
		case state == duck.PendingStateNoTasksAvailable && time.Since(began) > young:
			time.Sleep(nap)
		}
	}
}

func (c *Conn) prepare(sql string) (duck.PreparedStatement, error) {
	statement, ok := c.prepared[sql]
	if ok {
		return statement, nil
	}
	if duck.Prepare(c.Handle, sql, &statement) != duck.StateSuccess {
		defer duck.DestroyPrepare(&statement)
		return statement, failure(duck.PrepareError(statement))
	}
	if len(c.prepared) == maxPrepared {
		c.forget()
	}
	c.prepared[sql] = statement
	return statement, nil
}

func bind(statement duck.PreparedStatement, at duck.IdxT, p sqlwarehouse.Param) duck.State {
	v, row := p.Values, p.Row
	if v.IsNull(row) {
		return duck.BindNull(statement, at)
	}
	switch v.Type.Kind {
	case column.Boolean:
		return duck.BindBoolean(statement, at, v.True(row))
	case column.SmallInt:
		return duck.BindInt16(statement, at, int16(v.Int(row)))
	case column.Int:
		return duck.BindInt32(statement, at, int32(v.Int(row)))
	case column.BigInt:
		return duck.BindInt64(statement, at, v.Int(row))
	case column.Double:
		return duck.BindDouble(statement, at, v.Float(row))
	case column.Decimal:
		n := v.Decimal(row)
		return duck.BindDecimal(statement, at,
			duck.NewDecimal(uint8(v.Type.Precision), uint8(v.Type.Scale), duck.NewHugeInt(n.LowBits(), n.HighBits())))
	case column.Date:
		return duck.BindDate(statement, at, duck.NewDate(int32(v.Int(row))))
	case column.Timestamp:
		return duck.BindTimestampTZ(statement, at, duck.NewTimestamp(v.Int(row)))
	case column.UUID:
		id := v.Bytes(row)
		value := duck.CreateUUID(duck.NewUHugeInt(binary.BigEndian.Uint64(id[8:]), binary.BigEndian.Uint64(id)))
		defer duck.DestroyValue(&value)
		return duck.BindValue(statement, at, value)
	case column.Bytes:
		return duck.BindBlob(statement, at, v.Bytes(row))
	}
	return duck.BindVarcharLength(statement, at, v.Text(row), duck.IdxT(len(v.Bytes(row))))
}

// ResultError returns the error of a result, if it has one.
func ResultError(result *duck.Result) error {
	if message := duck.ResultError(result); message != "" {
		return failure(message)
	}
	return nil
}

// failure returns DuckDB's message, which begins with its kind, as an error. Of two transactions that write one row,
// the second fails at once instead of waiting, and may try again.
func failure(message string) error {
	switch {
	case strings.HasPrefix(message, "TransactionContext Error") && strings.Contains(strings.ToLower(message), "conflict"):
		return sdk.Retry(errors.New(message))
	case strings.HasPrefix(message, "Out of Memory Error"):
		summary, _, _ := strings.Cut(message, "\n")
		return fmt.Errorf("%s; raise the duckdb plugin's memory_limit", summary)
	}
	return errors.New(message)
}
