package conformance

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Warehouse returns the checks of a warehouse. Each opens one instance at a time, and drops the tables that it made.
func Warehouse(open func(ctx context.Context) (sdk.Warehouse, error)) []Check {
	var checks []Check
	for _, c := range slices.Concat(valueTrials, filterTrials, tableTrials, summaryTrials, transactionTrials) {
		checks = append(checks, Check{c.name, func(ctx context.Context) error {
			t := &trial{ctx: ctx, open: open, prefix: fmt.Sprintf("check_%08x_", rand.Uint32())}
			return errors.Join(t.attempt(c.run), t.attempt((*trial).cleanUp))
		}})
	}
	return checks
}

type namedTrial struct {
	name string
	run  func(*trial)
}

// trial is one check of a warehouse. Its methods end the check at the first failure, as a test's Fatal does.
type trial struct {
	ctx       context.Context
	open      func(context.Context) (sdk.Warehouse, error)
	warehouse sdk.Warehouse
	prefix    string
	tables    []string
	begun     []sdk.Tx
}

type trialFailure struct{ error }

func (t *trial) attempt(run func(*trial)) (err error) {
	defer func() {
		switch stopped := recover().(type) {
		case nil:
		case trialFailure:
			err = stopped.error
		default:
			panic(stopped)
		}
	}()
	if t.warehouse == nil {
		t.reopen()
	}
	run(t)
	return nil
}

func (t *trial) must(err error) {
	if err != nil {
		panic(trialFailure{err})
	}
}

func (t *trial) expect(holds bool, format string, args ...any) {
	if !holds {
		t.must(fmt.Errorf(format, args...))
	}
}

func (t *trial) rollBackAll() {
	for _, tx := range t.begun {
		tx.Rollback()
	}
	t.begun = nil
}

func (t *trial) reopen() {
	t.rollBackAll()
	t.must(sdk.Close(t.warehouse))
	var err error
	t.warehouse, err = t.open(t.ctx)
	t.must(err)
}

func (t *trial) cleanUp() {
	defer func() {
		t.rollBackAll()
		t.must(sdk.Close(t.warehouse))
	}()
	t.rollBackAll()
	t.commit(func(tx sdk.Tx) {
		for _, table := range t.tables {
			t.must(tx.Drop(t.ctx, table))
		}
	})
}

// name returns a table name that no other check uses.
func (t *trial) name(suffix string) string {
	t.tables = append(t.tables, t.prefix+suffix)
	return t.prefix + suffix
}

func (t *trial) begin(locks ...sdk.Lock) sdk.Tx {
	waiting, cancel := context.WithCancel(t.ctx)
	defer cancel() // the context covers only the wait
	tx, err := t.warehouse.Begin(waiting, locks...)
	t.must(err)
	t.begun = append(t.begun, tx)
	return tx
}

func (t *trial) commit(work func(sdk.Tx)) {
	tx := t.begin()
	work(tx)
	t.must(tx.Commit(t.ctx))
}

// create commits a table that holds rows.
func (t *trial) create(table sdk.Table, rows arrow.RecordBatch) string {
	table.Name, table.Columns = t.name(table.Name), nullable(t.fieldsOf(rows))
	t.commit(func(tx sdk.Tx) {
		t.must(tx.Ensure(t.ctx, table))
		t.must(tx.Append(t.ctx, table.Name, rows))
	})
	return table.Name
}

func nullable(fields []column.Field) []sdk.Column {
	columns := make([]sdk.Column, len(fields))
	for i, f := range fields {
		columns[i].Field = f
	}
	return columns
}

func (t *trial) fieldsOf(rows arrow.RecordBatch) []column.Field {
	fields, err := column.Fields(rows.Schema())
	t.must(err)
	return fields
}

// fields parses a header, as in "id int|name text".
func (t *trial) fields(header string) []column.Field {
	var fields []column.Field
	for part := range strings.SplitSeq(header, "|") {
		name, spelled, _ := strings.Cut(part, " ")
		typ, err := column.ParseType(spelled)
		t.must(err)
		fields = append(fields, column.Field{Name: name, Type: typ})
	}
	return fields
}

// rows parses a header and lines, as in "1|one". An empty value is null.
func (t *trial) rows(header string, lines ...string) arrow.RecordBatch {
	fields := t.fields(header)
	arrays := make([]arrow.Array, len(fields))
	for i, f := range fields {
		values := column.NewConverter(f.Type, column.Dialect{DecimalPoint: true}, len(lines))
		for _, line := range lines {
			t.must(values.Parse([]byte(strings.Split(line, "|")[i])))
		}
		arrays[i] = values.Finish()
	}
	return column.Record(fields, arrays...)
}

// series returns rows whose lines are made from 0, 1, 2 and so on.
func (t *trial) series(header string, count int, line func(i int) string) arrow.RecordBatch {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = line(i)
	}
	return t.rows(header, lines...)
}

// collect returns as one batch what read yields, which must have exactly the fields.
func (t *trial) collect(fields []column.Field, read func(yield func(arrow.RecordBatch) error) error) arrow.RecordBatch {
	var batches []arrow.RecordBatch
	t.must(read(func(rows arrow.RecordBatch) error {
		batches = append(batches, rows)
		return nil
	}))
	for _, rows := range batches {
		t.expect(slices.Equal(t.fieldsOf(rows), fields), "a batch has the fields %v, not %v", t.fieldsOf(rows), fields)
	}
	return column.ConcatRows(fields, batches...)
}

func (t *trial) scan(tx sdk.Tx, table string, fields []column.Field, where sdk.Filter) arrow.RecordBatch {
	return t.collect(fields, func(yield func(arrow.RecordBatch) error) error { return tx.Scan(t.ctx, table, fields, where, yield) })
}

// picks checks the rows that a filter picks.
func (t *trial) picks(tx sdk.Tx, table string, where sdk.Filter, want arrow.RecordBatch) {
	t.same(t.scan(tx, table, t.fieldsOf(want), where), want)
}

// holds checks a table's committed rows.
func (t *trial) holds(table string, want arrow.RecordBatch) {
	t.commit(func(tx sdk.Tx) { t.picks(tx, table, sdk.Filter{}, want) })
}

// answers checks the result of a query.
func (t *trial) answers(sql string, want arrow.RecordBatch) {
	t.same(t.collect(t.fieldsOf(want), func(yield func(arrow.RecordBatch) error) error {
		return t.warehouse.Query(t.ctx, sql, yield)
	}), want)
}

func ignoreRows(arrow.RecordBatch) error { return nil }

func (t *trial) execute(sql string) { t.must(t.warehouse.Query(t.ctx, sql, ignoreRows)) }

// same compares rows in any order.
func (t *trial) same(got, want arrow.RecordBatch) {
	a, b := rowTexts(got), rowTexts(want)
	slices.Sort(a)
	slices.Sort(b)
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			t.must(fmt.Errorf("among %d rows, got %.500s; among %d, want %.500s", len(a), a[i], len(b), b[i]))
		}
	}
	t.expect(len(a) == len(b), "got %d rows, want %d", len(a), len(b))
}

// counts returns a check of what Update or Delete returns.
func (t *trial) counts(want int) func(int64, error) {
	return func(got int64, err error) {
		t.must(err)
		t.expect(got == int64(want), "counted %d rows, want %d", got, want)
	}
}

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
