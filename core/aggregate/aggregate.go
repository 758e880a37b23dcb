// Package aggregate keeps aggregate tables equal to a GROUP BY of their facts.
//
// An aggregate holds the rows of the loads that are marked as folded. A refresh extends it with the other loads, and
// recomputes the groups that something else has touched since the last:
//
//   - whoever alters a fact's rows first notes their groups, in the same transaction;
//   - a dimension's releases say which members' values have changed.
//
// A refresh holds the fact's lock, as does whoever alters its rows. Appends and dimensions go on beside it, and what
// they do is left for the next.
package aggregate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/expression"
	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// aggregate is a stored aggregate, in a transaction.
type aggregate struct {
	ledger.Aggregate
	pipeline.Grouping
	tx sdk.Tx
}

func read(ctx context.Context, tx sdk.Tx, fact string) ([]*aggregate, error) {
	stored, err := ledger.Aggregates(ctx, tx, fact)
	all := make([]*aggregate, len(stored))
	for i, s := range stored {
		all[i] = &aggregate{Aggregate: s, tx: tx}
		if err := json.Unmarshal([]byte(s.Definition), &all[i].Grouping); err != nil {
			return nil, fmt.Errorf("the stored definition of %s: %w", s.Table, err)
		}
	}
	return all, err
}

// rowCount is the one measure of a note, which would otherwise have no columns if the aggregate has no groups.
var rowCount = sdk.Measure{Field: column.BigInt.Field(pipeline.PrivatePrefix + "rows"), Function: sdk.Count}

// NoteFields returns the columns of the table that lists an aggregate's groups to recompute.
func NoteFields(g pipeline.Grouping) []column.Field { return groupsOnly(g.Summary).Fields() }

func groupsOnly(s sdk.Summary) sdk.Summary {
	s.Measures = []sdk.Measure{rowCount}
	return s
}

// Note has the next refresh recompute the groups of some of a fact's rows, as they are now. If only some columns are
// to change, name them. The transaction holds the fact's lock.
func Note(ctx context.Context, tx sdk.Tx, fact string, where sdk.Filter, changing ...string) error {
	if where.By.NumRows() == 0 {
		return nil
	}
	all, err := read(ctx, tx, fact)
	if err != nil {
		return err
	}
	for _, a := range all {
		if !a.Built || len(changing) > 0 && !slices.ContainsFunc(changing, func(name string) bool { return a.uses(sdk.Ref{Column: name}) }) {
			continue
		}
		groups, err := a.summarize(ctx, groupsOnly(a.Summary), 0, where)
		if err == nil {
			err = tx.Append(ctx, a.Notes, groups)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *aggregate) uses(ref sdk.Ref) bool { return slices.Contains(a.refs(), ref) }

func (a *aggregate) refs() (refs []sdk.Ref) {
	for _, t := range a.Summary.Terms {
		refs = append(refs, t.Ref)
	}
	for _, j := range a.Summary.Joins {
		refs = append(refs, j.On)
	}
	return refs
}

// summarize summarizes the rows that a filter picks by columns of one of the joined tables.
func (a *aggregate) summarize(ctx context.Context, s sdk.Summary, join int, where sdk.Filter) (arrow.RecordBatch, error) {
	s.Terms, where.On = slices.Clone(s.Terms), slices.Clone(where.On)
	for i, c := range where.On {
		where.On[i].Column = fmt.Sprint(pipeline.PrivatePrefix, "condition_", i)
		s.Terms = append(s.Terms, sdk.Term{Name: where.On[i].Column, Ref: sdk.Ref{Join: join, Column: c.Column}})
	}
	return sdk.Summarized(ctx, a.tx, s, where)
}

// compute returns the groups in a scope, from the folded loads.
func (a *aggregate) compute(ctx context.Context, in scope) (arrow.RecordBatch, error) {
	s, folded := a.Summary, column.Boolean.Field(pipeline.PrivatePrefix+"folded")
	join, flag := ledger.FoldedJoin()
	s.Joins = append(slices.Clone(s.Joins), join)
	s.Terms = append(slices.Clone(s.Terms), sdk.Term{Name: folded.Name, Ref: sdk.Ref{Join: len(s.Joins), Column: flag}})
	rows, err := sdk.Summarized(ctx, a.tx, s, in.where(folded))
	if err != nil {
		return nil, err
	}
	return a.complete(rows)
}

// complete turns a summary's rows into the table's, by working out the averages.
func (a *aggregate) complete(rows arrow.RecordBatch) (arrow.RecordBatch, error) {
	named := func(name string) arrow.Array { return rows.Column(rows.Schema().FieldIndices(name)[0]) }
	arrays := make([]arrow.Array, len(a.Columns))
	for i, f := range a.Columns {
		if !slices.Contains(a.Averages, f) {
			arrays[i] = named(f.Name)
			continue
		}
		parts := map[string]arrow.Array{"total": named(f.Name + pipeline.SumSuffix), "number": named(f.Name + pipeline.CountSuffix)}
		quotient, err := expression.Compile("total / number", f.Type, nil, func(name string) (column.Type, bool) {
			return column.TypeOf(parts[name].DataType())
		})
		if err != nil {
			return nil, err
		}
		var inputs []arrow.Array
		for _, input := range quotient.Inputs() {
			inputs = append(inputs, parts[input.Name])
		}
		var faults []expression.Fault
		if arrays[i], faults = quotient.Eval(inputs, int(rows.NumRows())); len(faults) > 0 {
			return nil, fmt.Errorf("the average %s: %s", f.Name, faults[0].Reason)
		}
	}
	return column.Record(a.Columns, arrays...), nil
}

// Compute returns an aggregate's rows as they should be once nothing is left to recompute, and reports whether
// anything is.
func Compute(ctx context.Context, tx sdk.Tx, of *pipeline.Aggregate) (_ arrow.RecordBatch, behind bool, err error) {
	all, err := read(ctx, tx, of.Fact.Table)
	i := slices.IndexFunc(all, func(a *aggregate) bool { return a.Table == of.Table })
	if err != nil || i < 0 {
		return nil, false, cmp.Or(err, fmt.Errorf("the definition of %s is gone; drop the table, and the next run builds it", of.Table))
	}
	work, err := all[i].due(ctx)
	if err != nil {
		return nil, false, err
	}
	rows, err := all[i].compute(ctx, scope{})
	return rows, work.recompute, err
}
