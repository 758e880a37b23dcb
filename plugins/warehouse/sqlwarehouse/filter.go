package sqlwarehouse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// pick is a filter as SQL, for a statement that calls its table t.
type pick struct {
	by     string   // the filter's rows as a relation; empty if there is no need to join
	on     string   // the conditions
	values []string // what the assignments copy
	params []Param
}

func picksNone(where sdk.Filter) bool { return where.By != nil && where.By.NumRows() == 0 }

func (t *tx) Scan(ctx context.Context, table string, fields []column.Field, where sdk.Filter, yield func(arrow.RecordBatch) error) error {
	if err := t.dialect.checkNames(column.Names(fields)...); err != nil || picksNone(where) {
		return err
	}
	return t.read(ctx, table, "SELECT "+list(fields, t.dialect.selected)+" FROM "+t.dialect.qualify(table), where, "", fields, yield)
}

// read runs a query that is given up to its relation, and from after its filter.
func (t *tx) read(
	ctx context.Context, table, sql string, where sdk.Filter, rest string, fields []column.Field, yield func(arrow.RecordBatch) error,
) error {
	p, err := t.pick(ctx, table, where, nil)
	if err != nil {
		return about(err, "reading", table)
	}
	switch sql += " AS t"; {
	case p.by == "":
		sql += " WHERE " + p.on
	case t.dialect.SemiJoin:
		sql += " SEMI JOIN " + p.by + " ON " + p.on
	default:
		sql += " WHERE EXISTS (SELECT 1 FROM " + p.by + " WHERE " + p.on + ")"
	}
	var stopped error // the caller's own error goes back as it is
	err = t.session.Select(ctx, Statement{sql + rest, p.params}, fields, Canonical(func(rows arrow.RecordBatch) error {
		stopped = yield(rows)
		return stopped
	}))
	if stopped != nil {
		return stopped
	}
	return about(err, "reading", table)
}

func (d *Dialect) selected(f column.Field) string {
	if f.Type.Kind == column.JSON {
		f.Type = column.Text.Type()
	}
	return d.cast("t."+Quote(f.Name), f.Type)
}

func (t *tx) Update(ctx context.Context, table string, where sdk.Filter, set []sdk.Assignment) (int64, error) {
	if picksNone(where) {
		return 0, nil
	}
	p, err := t.pick(ctx, table, where, set)
	if err != nil {
		return 0, about(err, "updating", table)
	}
	assignments := make([]string, len(set))
	for i, a := range set {
		assignments[i] = Quote(a.Column) + " = " + p.values[i]
	}
	sql := "UPDATE " + t.dialect.qualify(table) + " AS t SET " + strings.Join(assignments, ", ")
	count, err := t.session.Exec(ctx, p.finish(sql, "FROM"))
	return count, about(err, "updating", table)
}

func (t *tx) Delete(ctx context.Context, table string, where sdk.Filter) (int64, error) {
	if picksNone(where) {
		return 0, nil
	}
	p, err := t.pick(ctx, table, where, nil)
	if err != nil {
		return 0, about(err, "deleting from", table)
	}
	count, err := t.session.Exec(ctx, p.finish("DELETE FROM "+t.dialect.qualify(table)+" AS t", "USING"))
	return count, about(err, "deleting from", table)
}

// finish completes an UPDATE or DELETE, which brings in other relations with the given keyword.
func (p pick) finish(sql, keyword string) Statement {
	if p.by != "" {
		sql += " " + keyword + " " + p.by
	}
	return Statement{sql + " WHERE " + p.on, p.params}
}

// pick sends a filter's rows to the database: one row as plain parameters, a few as a VALUES list, and many by the
// bulk path. Only the columns in use go.
func (t *tx) pick(ctx context.Context, table string, where sdk.Filter, set []sdk.Assignment) (pick, error) {
	targets := []string{table}
	var sources []string // the columns of By that are in use; the conditions' come first
	use := func(target, source string) {
		targets = append(targets, target)
		if !slices.Contains(sources, source) {
			sources = append(sources, source)
		}
	}
	for _, c := range where.On {
		if !slices.Contains([]sdk.Comparison{sdk.Equal, sdk.Below, sdk.Above, sdk.AtLeast}, c.Is) {
			return pick{}, fmt.Errorf("%q is no comparison", c.Is)
		}
		use(c.Column, c.With)
	}
	compared := len(sources)
	for _, a := range set {
		use(a.Column, a.From)
	}
	if err := t.dialect.checkNames(targets...); err != nil || len(sources) == 0 {
		return pick{on: "TRUE"}, err
	}
	p, cells, err := t.send(ctx, where.By, sources, compared)
	if err != nil {
		return pick{}, err
	}
	conditions := []string{"TRUE"}
	for _, c := range where.On {
		conditions = append(conditions, "t."+Quote(c.Column)+" "+string(c.Is)+" "+cells[slices.Index(sources, c.With)])
	}
	if len(where.On) > 0 && where.On[0].Is == sdk.Equal {
		first := where.On[0]
		stretch, err := t.stretch(ctx, &p, table, first.Column, where.By.Column(where.By.Schema().FieldIndices(first.With)[0]))
		if conditions = append(conditions, stretch...); err != nil {
			return pick{}, err
		}
	}
	p.on = strings.Join(conditions[min(1, len(where.On)):], " AND ")
	for _, a := range set {
		p.values = append(p.values, cells[slices.Index(sources, a.From)])
	}
	return p, nil
}

// send makes the named columns of by available to a statement, and returns the SQL of each.
func (t *tx) send(ctx context.Context, by arrow.RecordBatch, names []string, compared int) (p pick, cells []string, err error) {
	fields, rows, err := project(by, names)
	if err != nil {
		return pick{}, nil, err
	}
	if rows.NumRows() == 1 {
		for i, f := range fields {
			p.params = append(p.params, Param{Values: column.View(rows.Column(i))})
			cells = append(cells, t.dialect.cast("$"+strconv.Itoa(i+1), f.Type))
		}
		return p, cells, nil
	}
	for _, f := range fields {
		cells = append(cells, "f."+f.Name)
	}
	if Few(rows) {
		values := t.dialect.Values(fields, rows)
		return pick{by: "(" + values.SQL + ") AS f (" + QuoteAll(column.Names(fields)) + ")", params: values.Params}, cells, nil
	}
	relation, err := t.session.Stage(ctx, fields, rows, column.Names(fields[:compared]))
	return pick{by: relation + " AS f"}, cells, err
}

// project returns the named columns of a filter's rows as c0, c1 and so on, since their own names may not suit SQL.
func project(by arrow.RecordBatch, names []string) ([]column.Field, arrow.RecordBatch, error) {
	if by == nil {
		return nil, nil, errors.New("conditions and assignments need a filter with rows")
	}
	all, err := column.Fields(by.Schema())
	if err != nil {
		return nil, nil, err
	}
	fields, arrays := make([]column.Field, len(names)), make([]arrow.Array, len(names))
	for i, name := range names {
		at := slices.IndexFunc(all, func(f column.Field) bool { return f.Name == name })
		if at < 0 {
			return nil, nil, fmt.Errorf("the filter's rows have no column %q", name)
		}
		fields[i], arrays[i] = column.Field{Name: "c" + strconv.Itoa(i), Type: all[at].Type}, by.Column(at)
	}
	return fields, column.Record(fields, arrays...), nil
}
