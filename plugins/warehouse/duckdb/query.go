//go:build cgo

package duckdb

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/starload/starload/plugins/warehouse/duckclient"
	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk/column"
)

// Query runs statements in order, and yields the result of the last.
func (w *warehouse) Query(ctx context.Context, sql string, yield func(arrow.RecordBatch) error) error {
	c, err := w.acquire()
	if err != nil {
		return err
	}
	defer w.release(c, false)                                        // the statements may have changed its settings
	defer func() { _ = w.limits.restore(context.Background(), c) }() // no result depends on it
	if err := w.limits.lift(ctx, c); err != nil {
		return err
	}
	return c.Interruptible(ctx, func() error {
		// Even a single PIVOT is several statements to DuckDB.
		var statements duck.ExtractedStatements
		defer duck.DestroyExtracted(&statements)
		count := duck.ExtractStatements(c.Handle, sql, &statements)
		if message := duck.ExtractStatementsError(statements); message != "" {
			return errors.New(message)
		}
		for i := range count {
			read := func(result *duck.Result) error {
				return duckclient.EachChunk(result, func(duck.DataChunk) error { return nil })
			}
			if i == count-1 {
				read = func(result *duck.Result) error { return w.show(ctx, result, sqlwarehouse.Canonical(yield)) }
			}
			if err := runExtracted(c, statements, i, read); err != nil {
				return err
			}
		}
		return nil
	})
}

func runExtracted(c *duckclient.Conn, statements duck.ExtractedStatements, i duck.IdxT, read func(*duck.Result) error) error {
	var statement duck.PreparedStatement
	defer duck.DestroyPrepare(&statement)
	if duck.PrepareExtractedStatement(c.Handle, statements, i, &statement) != duck.StateSuccess {
		return errors.New(duck.PrepareError(statement))
	}
	return duckclient.Execute(statement, read)
}

// show yields a result of any types.
func (w *warehouse) show(ctx context.Context, result *duck.Result, yield func(arrow.RecordBatch) error) error {
	if duck.ResultReturnType(*result) != duck.ResultTypeQueryResult {
		return nil
	}
	types := make([]duck.LogicalType, duck.ColumnCount(result))
	defer duckclient.DestroyTypes(types)
	fields, foreign := make([]column.Field, len(types)), false
	for i := range types {
		types[i] = duck.ColumnLogicalType(result, duck.IdxT(i))
		t, ok := duckclient.ColumnType(types[i])
		fields[i], foreign = column.Field{Name: duck.ColumnName(result, duck.IdxT(i)), Type: t}, foreign || !ok
	}
	var err error
	yielded := false
	noting := func(rows arrow.RecordBatch) error {
		yielded = true
		return yield(rows)
	}
	if foreign {
		err = w.convert(ctx, result, types, fields, noting)
	} else {
		err = duckclient.ReadRows(result, fields, noting)
	}
	if err != nil || yielded {
		return err
	}
	return yield(column.ConcatRows(fields))
}

// convert yields a result cast to the fields' types. The C API cannot cast a vector, and not every statement can be
// wrapped in a query that does, so each chunk passes through a temporary table on another connection.
func (w *warehouse) convert(ctx context.Context, result *duck.Result, types []duck.LogicalType, fields []column.Field, yield func(arrow.RecordBatch) error) error {
	c, err := w.acquire()
	if err != nil {
		return err
	}
	defer w.release(c, false)
	numbered := slices.Clone(fields) // a result's names may repeat
	for i := range numbered {
		numbered[i].Name = "c" + strconv.Itoa(i)
	}
	return duckclient.EachChunk(result, func(chunk duck.DataChunk) error {
		if err := c.Command(ctx, "CREATE OR REPLACE TEMPORARY TABLE "+castTable+" ("+dialect.Definitions(numbered)+")"); err != nil {
			return err
		}
		if err := insertChunk(c, types, chunk); err != nil {
			return err
		}
		return c.Run(ctx, sqlwarehouse.Statement{SQL: "FROM " + castTable}, func(cast *duck.Result) error {
			return duckclient.ReadRows(cast, fields, yield)
		})
	})
}

const castTable = "temp.main._starload_cast"

func insertChunk(c *duckclient.Conn, types []duck.LogicalType, chunk duck.DataChunk) error {
	const source = "_starload_chunk"
	var handle duck.Appender
	defer duck.AppenderDestroy(&handle)
	if duck.AppenderCreateQuery(c.Handle, "INSERT INTO "+castTable+" FROM "+source, types, source, nil, &handle) == duck.StateSuccess &&
		duck.AppendDataChunk(handle, chunk) == duck.StateSuccess && duck.AppenderFlush(handle) == duck.StateSuccess {
		return nil
	}
	data := duck.AppenderErrorData(handle)
	defer duck.DestroyErrorData(&data)
	return errors.New(duck.ErrorDataMessage(data))
}
