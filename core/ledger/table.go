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

// compared picks the rows that are about the same table as row, and whose named column compares so with row's.
func (t table[Row]) compared(name string, is sdk.Comparison, row Row) sdk.Filter {
	where := t.like([]Row{row}, "table_name")
	where.On = append(where.On, sdk.Condition{Column: name, Is: is, With: name})
	return where
}

func (t table[Row]) scan(ctx context.Context, tx sdk.Tx, where sdk.Filter) (rows []Row, err error) {
	err = t.each(ctx, tx, where, func(row Row) { rows = append(rows, row) })
	return rows, err
}

// of returns the rows that are about one table.
func (t table[Row]) of(ctx context.Context, tx sdk.Tx, name string) ([]Row, error) {
	return t.scan(ctx, tx, sdk.Matching(column.Record([]column.Field{column.Text.Field("table_name")}, column.Texts(name))))
}

// one returns the row that is about a table, or the zero row.
func (t table[Row]) one(ctx context.Context, tx sdk.Tx, name string) (row Row, err error) {
	rows, err := t.of(ctx, tx, name)
	if len(rows) > 0 {
		row = rows[0]
	}
	return row, err
}

func (t table[Row]) each(ctx context.Context, tx sdk.Tx, where sdk.Filter, yield func(Row)) error {
	return tx.Scan(ctx, t.Name, t.fields, where, func(batch arrow.RecordBatch) error {
		rows := make([]Row, batch.NumRows())
		all := reflect.ValueOf(rows)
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
		for _, row := range rows {
			yield(row)
		}
		return nil
	})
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

// put adds a row in place of any that equals it in the named columns.
func (t table[Row]) put(ctx context.Context, tx sdk.Tx, row Row, columns ...string) error {
	if _, err := t.remove(ctx, tx, []Row{row}, columns...); err != nil {
		return err
	}
	return t.add(ctx, tx, row)
}

// update writes the columns that have changed in a row, whose primary key is its first column.
func (t table[Row]) update(ctx context.Context, tx sdk.Tx, was, now Row) error {
	var changed []column.Field
	for c, f := range t.fields {
		if !reflect.ValueOf(was).Field(c).Equal(reflect.ValueOf(now).Field(c)) {
			changed = append(changed, f)
		}
	}
	if changed == nil {
		return nil
	}
	_, err := tx.Update(ctx, t.Name, t.like([]Row{now}, t.fields[0].Name), sdk.Copying(changed))
	return err
}

func (t table[Row]) exists(ctx context.Context, tx sdk.Tx) (bool, error) {
	found, err := tx.Tables(ctx, t.Name)
	return len(found) > 0, err
}
