package host

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/wire"
)

// decode reads the rows of a response. A child that garbles them is in an unknown state, and is replaced.
func (c *child) decode(field [][]byte) (arrow.RecordBatch, error) {
	batch, err := wire.Decode(field)
	if err != nil {
		return nil, c.fail(fmt.Errorf("sent %w", err))
	}
	return batch, nil
}

// wrong returns the fatal error for an answer that breaks the contract, or nil for no error.
func (c *child) wrong(what string, err error) error {
	if err == nil {
		return nil
	}
	return c.explain(fmt.Errorf("sent %s: %w", what, err))
}

// castColumn converts an array that has no place for a bad value. It may be nil.
func castColumn(a arrow.Array, f column.Field, dialect column.Dialect) (arrow.Array, error) {
	if a == nil {
		return nil, nil
	}
	cast, faults := column.Cast(a, f.Type, dialect)
	if len(faults) > 0 {
		return nil, fmt.Errorf("column %q, row %d: %w", f.Name, faults[0].Row, faults[0].Err)
	}
	if f.Type.Kind == column.Text && a.DataType().ID() == arrow.STRING {
		return a, nil // unlike in an input, empty text is not null here
	}
	return cast, nil
}

// integers returns the values of an extra column that may hold no null; nil if it is absent.
func integers[T int32 | int64](a arrow.Array, f column.Field) ([]T, error) {
	a, err := castColumn(a, f, column.Dialect{})
	if err == nil && a != nil && a.NullN() > 0 {
		err = fmt.Errorf("column %q has a null", f.Name)
	}
	return wire.Values[T](a), err
}

// withColumns returns a batch of the fields, if those are the names that it has.
func withColumns(batch arrow.RecordBatch, fields []column.Field, convert func(int, arrow.Array) (arrow.Array, error)) (arrow.RecordBatch, error) {
	if err := sdk.MatchNames(batch, fields); err != nil {
		return nil, err
	}
	columns := make([]arrow.Array, len(fields))
	for i := range columns {
		var err error
		if columns[i], err = convert(i, batch.Column(i)); err != nil {
			return nil, err
		}
	}
	return array.NewRecordBatch(column.Schema(fields), columns, batch.NumRows()), nil
}

// storable fits a child's text, which protobuf has found to be UTF-8, into a Text column.
func storable(text string) string { return strings.ReplaceAll(text, "\x00", "\uFFFD") }
