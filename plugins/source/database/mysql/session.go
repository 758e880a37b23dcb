package mysql

import (
	"bytes"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/starload/starload/plugins/source/database"
	"github.com/starload/starload/sdk/column"
)

// session uses the driver without database/sql, which would copy each value once more.
type session struct{ conn connection }

type connection interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ExecerContext
}

var setup = []string{
	// A named zone needs tables that most servers lack. And a server drops a client that is slow to read.
	"SET time_zone = '+00:00', character_set_results = utf8mb4, net_write_timeout = 86400, sql_select_limit = 18446744073709551615",
	"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
	"START TRANSACTION READ ONLY",
}

func begin(ctx context.Context, connector driver.Connector) (database.Session, error) {
	conn, err := connector.Connect(ctx)
	if err != nil {
		return nil, explain(err)
	}
	s := &session{conn.(connection)}
	for _, statement := range setup {
		if _, err := s.conn.ExecContext(ctx, statement, nil); err != nil {
			s.Close()
			return nil, explain(err)
		}
	}
	return s, nil
}

// Close also frees the statements, and abandons a result, which closing that would read to its end.
func (s *session) Close() { _ = s.conn.Close() }

// run prepares the query, because only the binary protocol gives all of a FLOAT's digits.
func (s *session) run(ctx context.Context, query string) (driver.Rows, error) {
	statement, err := s.conn.PrepareContext(ctx, query)
	if err != nil {
		return nil, explain(err)
	}
	rows, err := statement.(driver.StmtQueryContext).QueryContext(ctx, nil)
	return rows, explain(err)
}

// types holds the types that do not simply arrive as text.
var types = map[string]database.Column{
	"DECIMAL":   {Class: database.Number},
	"FLOAT":     {Class: database.Number},
	"DOUBLE":    {Class: database.Number, Type: column.Double.Type()},
	"YEAR":      {Class: database.Number, Type: column.BigInt.Type()},
	"BIT":       {Type: column.DecimalType(20, 0)},
	"DATE":      {Class: database.Date},
	"DATETIME":  {Class: database.WallTime},
	"TIMESTAMP": {Class: database.Instant},

	"UNSIGNED BIGINT": {Class: database.Number},
}

func (s *session) Describe(ctx context.Context, query string) ([]database.Column, error) {
	rows, err := s.run(ctx, query+" LIMIT 0")
	if err != nil {
		return nil, err
	}
	var columns []database.Column
	for i, name := range rows.Columns() {
		typeName := rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
		c, special := types[typeName]
		switch {
		case special:
		case strings.HasSuffix(typeName, "INT"):
			c = database.Column{Class: database.Number, Type: column.BigInt.Type()}
		case strings.HasSuffix(typeName, "BLOB") || strings.HasSuffix(typeName, "BINARY"):
			c.Type = column.Bytes.Type()
		}
		c.Name = name
		columns = append(columns, c)
	}
	return columns, explain(rows.Close())
}

func (s *session) Query(ctx context.Context, query string, columns []database.Column, yield func([]arrow.Array) error) error {
	rows, err := s.run(ctx, query)
	if err != nil {
		return err
	}
	batcher, values, scratch := database.NewBatcher(columns, yield), make([]driver.Value, len(columns)), make([]byte, 0, 64)
	for {
		if err := rows.Next(values); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return explain(err)
		}
		size := 0
		for i, value := range values {
			if text, ok := value.([]byte); ok {
				size += len(text)
			}
			if !decode(batcher.Builders[i], &columns[i], value, scratch) {
				return fmt.Errorf("column %s does not have the type that the server described; cast it in a query", columns[i].Name)
			}
		}
		if err := batcher.EndRow(size); err != nil {
			return err
		}
	}
	if err := rows.Close(); err != nil {
		return explain(err)
	}
	return batcher.Flush()
}

var zeroDate = []byte("0000-00-00")

// decode appends a value, and reports whether it suits the column.
func decode(b *column.Builder, c *database.Column, value driver.Value, scratch []byte) bool {
	kind := c.Type.Kind
	switch v := value.(type) {
	case nil:
		b.AppendNull()
	case int64:
		if kind == column.Text {
			b.AppendBytes(strconv.AppendInt(scratch, v, 10))
			return true
		}
		b.AppendInt(v)
		return kind == column.BigInt
	case float64:
		b.AppendFloat(v)
		return kind == column.Double
	case float32:
		b.AppendBytes(strconv.AppendFloat(scratch, float64(v), 'f', -1, 32))
		return kind == column.Text
	case []byte:
		switch {
		case kind == column.Decimal: // bits, most significant first
			var bits uint64
			for _, eight := range v {
				bits = bits<<8 | uint64(eight)
			}
			b.AppendDecimal(decimal128.FromU64(bits))
		case c.Class != database.Other && bytes.HasPrefix(v, zeroDate):
			b.AppendNull()
		case c.Class == database.Instant:
			b.AppendBytes(append(append(scratch, v...), 'Z'))
		default:
			b.AppendBytes(v)
			return kind == column.Text || kind == column.Bytes
		}
	default:
		return false
	}
	return true
}
