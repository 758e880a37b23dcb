package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/starload/starload/plugins/warehouse/pgclient"
	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk/column"
)

// readRows decodes a result whose text and JSON come as text, and all else in binary. It yields the full batches and
// returns the rest, or nil, to be yielded once the statement is known to have succeeded.
func readRows(result *pgconn.ResultReader, fields []column.Field, yield func(arrow.RecordBatch) error) (arrow.RecordBatch, error) {
	builders := make([]*column.Builder, len(fields))
	rows, size := 0, 0
	start := func(room int) {
		for i, f := range fields {
			builders[i] = column.NewBuilder(f.Type, room)
		}
		rows, size = 0, 0
	}
	start(1)
	for result.NextRow() {
		for i, value := range result.Values() {
			if err := decode(builders[i], fields[i].Type, value); err != nil {
				return nil, fmt.Errorf("column %q: %w", fields[i].Name, err)
			}
			size += len(value)
		}
		if rows++; sqlwarehouse.Full(rows, size) {
			if err := yield(finish(fields, builders)); err != nil {
				return nil, err
			}
			start(rows)
		}
	}
	if rows == 0 {
		return nil, nil
	}
	return finish(fields, builders), nil
}

func finish(fields []column.Field, builders []*column.Builder) arrow.RecordBatch {
	arrays := make([]arrow.Array, len(builders))
	for i, b := range builders {
		arrays[i] = b.Finish()
	}
	return column.Record(fields, arrays...)
}

func decode(b *column.Builder, t column.Type, value []byte) error {
	if value == nil || t.Kind != column.Decimal {
		pgclient.Decode(b, t.Kind, value)
		return nil
	}
	number, err := readNumeric(value, int(t.Scale))
	b.AppendDecimal(number)
	return err
}

// Query runs one statement in a transaction of its own, with the warehouse's schema first in the search path. It sets
// no timeouts, since its reader may be a person at a pager.
func (w *warehouse) Query(ctx context.Context, sql string, yield func(arrow.RecordBatch) error) error {
	pooled, err := w.pool.Acquire(ctx)
	if err != nil {
		return pgclient.Explain(ctx, err)
	}
	// The statement may change settings, so the connection does not go back to the pool.
	conn := pooled.Hijack().PgConn()
	defer pgclient.Close(ctx, conn)

	setup := &pgconn.Batch{}
	setup.ExecParams("BEGIN", nil, nil, nil, nil)
	setup.ExecParams(enterSchema, [][]byte{[]byte(w.dialect.Schema)}, nil, nil, nil)
	// The server ignores a request to cancel that overtakes its statement, and a killed client sends none.
	setup.ExecParams("SELECT "+checkClientEvery("'1s'"), nil, nil, nil, nil)
	if err := conn.ExecBatch(ctx, setup).Close(); err != nil {
		return pgclient.Explain(ctx, err)
	}
	described, err := conn.Prepare(ctx, "", sql, nil)
	if err != nil {
		return pgclient.Explain(ctx, err)
	}
	fields, formats := describe(described.Fields)
	yielded, canonical := false, sqlwarehouse.Canonical(yield)
	result := conn.ExecPrepared(ctx, "", nil, nil, formats)
	var last arrow.RecordBatch
	if len(fields) > 0 {
		last, err = readRows(result, fields, func(rows arrow.RecordBatch) error {
			yielded = true
			return canonical(rows)
		})
		if err != nil {
			return err
		}
	}
	if _, err = result.Close(); err == nil {
		err = conn.Exec(ctx, "COMMIT").Close()
	}
	switch {
	case err != nil:
		return pgclient.Explain(ctx, err)
	case last != nil:
		return canonical(last)
	case !yielded && len(fields) > 0:
		return yield(column.ConcatRows(fields))
	}
	return nil
}

// describe returns a result's fields, and the format in which readRows wants each.
func describe(columns []pgconn.FieldDescription) (fields []column.Field, formats []int16) {
	fields, formats = make([]column.Field, len(columns)), make([]int16, len(columns))
	for i, c := range columns {
		t := column.Text.Type()
		if kind := slices.Index(pgclient.OIDs[:], c.DataTypeOID); kind >= 0 {
			t = column.Kind(kind).Type()
		}
		if t.Kind == column.Decimal {
			digits := c.TypeModifier - 4
			t = column.DecimalType(digits>>16, digits&0xffff)
			if digits < 0 || t.Precision > column.MaxPrecision || t.Scale > t.Precision {
				t = column.Text.Type()
			}
		}
		fields[i] = column.Field{Name: c.Name, Type: t}
		if t.Kind != column.Text && t.Kind != column.JSON {
			formats[i] = binaryFormat
		}
	}
	return fields, formats
}
