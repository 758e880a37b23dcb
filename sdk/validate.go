package sdk

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk/column"
)

// Validate reports whether the batch has the shape of an answer to req. It does not look at values.
func (b *Batch) Validate(req Request) error {
	if err := MatchColumns(b.Rows, req.Columns()); err != nil {
		return err
	}
	rows := int(b.Rows.NumRows())
	if b.Numbers != nil && len(b.Numbers) != rows {
		return fmt.Errorf("there are %d numbers for %d rows", len(b.Numbers), rows)
	}
	err := errors.Join(matchArray("records", b.Records, column.Bytes, rows), matchArray("times", b.Times, column.Timestamp, rows),
		matchArray("sequences", b.Sequences, column.BigInt, rows), matchArray("deletes", b.Deletes, column.Boolean, rows))
	if err != nil {
		return err
	}
	outside := func(row, field, firstField int) bool {
		return row < 0 || row >= rows || field < firstField || field >= len(req.Fields)
	}
	for _, f := range b.Faults {
		if outside(f.Row, f.Field, WholeRow) {
			return fmt.Errorf("a fault is at row %d, field %d, outside a batch of %d rows and %d fields", f.Row, f.Field, rows, len(req.Fields))
		}
	}
	for _, c := range b.Unchanged {
		if outside(c.Row, c.Field, 0) {
			return fmt.Errorf("an unchanged cell is at row %d, field %d, outside a batch of %d rows and %d fields", c.Row, c.Field, rows, len(req.Fields))
		}
	}
	return nil
}

// Validate reports whether the versions are a history that the timeline can have.
func (v Versions) Validate(t Timeline) error {
	if err := MatchColumns(v.Values, VersionFields(t.Attributes)); err != nil {
		return err
	}
	count := int(v.Values.NumRows())
	if len(v.Opens) != count || len(v.Ends) != count || v.Reasons == nil {
		return fmt.Errorf("each of the %d versions needs an opening state, an end and a reason", count)
	}
	if err := matchArray("reasons", v.Reasons, column.Text, count); err != nil {
		return err
	}
	var members []int32
	for i, state := range v.Opens {
		switch {
		case state < 0 || int(state) >= len(t.Members) || i > 0 && state <= v.Opens[i-1]:
			return fmt.Errorf("version %d opens at state %d, which is out of order or not among the %d states", i, state, len(t.Members))
		case t.Deleted[state]:
			return fmt.Errorf("version %d opens at a delete", i)
		case v.Ends[i] < min(t.Times[state], Forever) || v.Ends[i] > Forever && !slices.Contains(t.Times, v.Ends[i]):
			return fmt.Errorf("version %d ends before it begins, or after the end of time", i)
		case i == 0 || t.Members[state] != t.Members[v.Opens[i-1]]:
			members = append(members, t.Members[state])
		case t.Times[state] < v.Ends[i-1]:
			return fmt.Errorf("version %d overlaps the one before", i)
		}
	}
	if !slices.Equal(members, slices.Compact(slices.Clone(t.Members))) {
		return errors.New("a member has no version")
	}
	return nil
}

// MatchNames reports whether a batch has exactly the fields' names, in order.
func MatchNames(batch arrow.RecordBatch, fields []column.Field) error {
	if batch == nil {
		return errors.New("the rows are missing")
	}
	var got []string
	for _, f := range batch.Schema().Fields() {
		got = append(got, f.Name)
	}
	if want := column.Names(fields); !slices.Equal(got, want) {
		return fmt.Errorf("the columns are %q, and should be %q", got, want)
	}
	return nil
}

// MatchColumns reports whether a batch has exactly the fields' names and layouts, in order.
func MatchColumns(batch arrow.RecordBatch, fields []column.Field) error {
	if err := MatchNames(batch, fields); err != nil {
		return err
	}
	for i, f := range fields {
		if c := batch.Column(i); !arrow.TypeEqual(c.DataType(), f.Type.Arrow()) || c.Len() != int(batch.NumRows()) {
			return fmt.Errorf("column %q has %d values of %s, and should have %d of %s", f.Name, c.Len(), c.DataType(), batch.NumRows(), f.Type.Arrow())
		}
	}
	return nil
}

func matchArray(name string, a arrow.Array, kind column.Kind, rows int) error {
	if a != nil && (a.Len() != rows || !arrow.TypeEqual(a.DataType(), kind.Type().Arrow())) {
		return fmt.Errorf("the %s are %d values of %s, and should be %d of %s", name, a.Len(), a.DataType(), rows, kind.Type().Arrow())
	}
	return nil
}
