package ledger

import (
	"context"
	"reflect"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// table is a private table whose rows are structs of strings, int64s, bools and times, tagged with column names.
type table[Row any] struct {
	sdk.Table
	fields []column.Field
}

var kinds = map[reflect.Type]column.Kind{
	reflect.TypeFor[string]():    column.Text,
	reflect.TypeFor[int64]():     column.BigInt,
	reflect.TypeFor[bool]():      column.Boolean,
	reflect.TypeFor[time.Time](): column.Timestamp,
}

func define[Row any](name string, primaryKey []string, indexes ...[]string) table[Row] {
	t := table[Row]{Table: sdk.Table{Name: pipeline.PrivatePrefix + name, PrimaryKey: primaryKey, Indexes: indexes}}
	for f := range reflect.TypeFor[Row]().Fields() {
		field := column.Field{Name: f.Tag.Get("column"), Type: kinds[f.Type].Type()}
		t.fields, t.Columns = append(t.fields, field), append(t.Columns, sdk.Column{Field: field, NotNull: true})
	}
	return t
}

func (t table[Row]) record(rows ...Row) arrow.RecordBatch {
	all := reflect.ValueOf(rows)
	arrays := make([]arrow.Array, len(t.fields))
	for c, f := range t.fields {
		b := column.NewBuilder(f.Type, len(rows))
		for i := range rows {
			switch value := all.Index(i).Field(c); f.Type.Kind {
			case column.Text:
				b.AppendText(value.String())
			case column.BigInt:
				b.AppendInt(value.Int())
			case column.Boolean:
				b.AppendBool(value.Bool())
			default:
				b.AppendInt(value.Interface().(time.Time).UnixMicro())
			}
		}
		arrays[c] = b.Finish()
	}
	return column.Record(t.fields, arrays...)
}

// like picks the rows that equal one of rows in the named columns.
func (t table[Row]) like(rows []Row, columns ...string) sdk.Filter {
	return sdk.Matching(t.record(rows...), columns...)
}

func (t table[Row]) scan(ctx context.Context, tx sdk.Tx, where sdk.Filter) ([]Row, error) {
	var rows []Row
	err := tx.Scan(ctx, t.Name, t.fields, where, func(batch arrow.RecordBatch) error {
		first := len(rows)
		rows = append(rows, make([]Row, batch.NumRows())...)
		all := reflect.ValueOf(rows[first:])
		for c, v := range column.Views(batch.Columns()) {
			for i := range v.Len() {
				switch value := all.Index(i).Field(c); v.Type.Kind {
				case column.Text:
					value.SetString(string(v.Bytes(i)))
				case column.BigInt:
					value.SetInt(v.Int(i))
				case column.Boolean:
					value.SetBool(v.True(i))
				default:
					value.Set(reflect.ValueOf(time.UnixMicro(v.Int(i)).UTC()))
				}
			}
		}
		return nil
	})
	return rows, err
}

func (t table[Row]) add(ctx context.Context, tx sdk.Tx, rows ...Row) error {
	if len(rows) == 0 {
		return nil
	}
	return tx.Append(ctx, t.Name, t.record(rows...))
}

// remove deletes the rows that equal one of rows in the named columns, and counts them.
func (t table[Row]) remove(ctx context.Context, tx sdk.Tx, rows []Row, columns ...string) (int64, error) {
	if len(rows) == 0 {
		return 0, nil
	}
	return tx.Delete(ctx, t.Name, t.like(rows, columns...))
}

// update overwrites the row that has row's primary key, which is the first column.
func (t table[Row]) update(ctx context.Context, tx sdk.Tx, row Row) error {
	_, err := tx.Update(ctx, t.Name, t.like([]Row{row}, t.fields[0].Name), sdk.Copying(t.fields[1:]))
	return err
}
