// Package sqlwarehouse keeps the contract of [sdk.Tx] on any SQL database. A database supplies a [Dialect], and a
// [Session] that moves rows in and out.
//
// Every identifier in a statement is quoted, and every value is a parameter or bulk data.
package sqlwarehouse

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Session is one transaction of a database. Calls come one at a time, and each sees the writes before it.
type Session interface {
	// Exec runs a statement, and counts the rows that it changed.
	Exec(ctx context.Context, s Statement) (int64, error)
	// Select runs a query whose columns have the fields' types, with JSON as text. It yields no empty batch.
	Select(ctx context.Context, s Statement, fields []column.Field, yield func(arrow.RecordBatch) error) error
	// Load adds rows to a table, given as SQL, by the bulk path. It may return before they are written.
	Load(ctx context.Context, table string, fields []column.Field, rows arrow.RecordBatch) error
	// Stage holds rows for the next statement, which joins on the key columns, and returns their relation as SQL.
	Stage(ctx context.Context, fields []column.Field, rows arrow.RecordBatch, key []string) (string, error)

	Commit(ctx context.Context) error
	Rollback()
}

// Statement is SQL with the values of $1, $2 and so on.
type Statement struct {
	SQL    string
	Params []Param
}

// Param is one value of a vector.
type Param struct {
	Values *column.Vector
	Row    int
}

// Texts returns text parameters.
func Texts(values ...string) []Param {
	vector := column.View(column.Texts(values...))
	params := make([]Param, len(values))
	for i := range params {
		params[i] = Param{vector, i}
	}
	return params
}

// NewTx returns the transaction that runs on a session.
func NewTx(d *Dialect, s Session) sdk.Tx { return &tx{dialect: d, session: s} }

type tx struct {
	dialect *Dialect
	session Session
	absent  []string // tables that the last listing lacked, and that have not been made since
}

func (t *tx) Append(ctx context.Context, table string, rows arrow.RecordBatch) error {
	fields, err := column.Fields(rows.Schema())
	if err != nil {
		return err
	}
	if err := t.dialect.checkNames(append(column.Names(fields), table)...); err != nil || rows.NumRows() == 0 {
		return err
	}
	return t.session.Load(ctx, t.dialect.qualify(table), fields, rows)
}

func (t *tx) Commit(ctx context.Context) error { return t.session.Commit(ctx) }

func (t *tx) Rollback() { t.session.Rollback() }

// about says what was being done to which table when err happened.
func about(err error, doing, table string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", doing, table, err)
}
