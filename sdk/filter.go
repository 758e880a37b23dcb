package sdk

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk/column"
)

// Filter picks the rows of a table for which some row of By meets every condition. The zero Filter picks all;
// one whose By has no rows picks none.
type Filter struct {
	By arrow.RecordBatch
	On []Condition
}

// Condition compares a column of the table with one of [Filter.By]. A null meets no condition.
type Condition struct {
	Column string
	Is     Comparison
	With   string
}

// Comparison is the operator of a [Condition], with the table's column on its left.
type Comparison string

// The comparisons.
const (
	Equal   Comparison = "="
	Below   Comparison = "<"
	Above   Comparison = ">"
	AtLeast Comparison = ">="
)

// Matching returns the filter for rows that equal a row of by in the named columns, or in all of its columns.
func Matching(by arrow.RecordBatch, columns ...string) Filter {
	if len(columns) == 0 {
		for _, f := range by.Schema().Fields() {
			columns = append(columns, f.Name)
		}
	}
	filter := Filter{By: by}
	for _, name := range columns {
		filter.On = append(filter.On, Condition{name, Equal, name})
	}
	return filter
}

// Having returns the filter for rows whose integer column holds one of the values.
func Having(name string, values []int64) Filter {
	return Matching(column.Record([]column.Field{{Name: name, Type: column.BigInt.Type()}}, column.Ints(column.BigInt, values...)))
}

// Comparing returns the filter for rows whose integer column compares so with a value.
func Comparing(name string, is Comparison, value int64) Filter {
	where := Having(name, []int64{value})
	where.On[0].Is = is
	return where
}

// Assignment sets a column of the table from one of [Filter.By].
type Assignment struct{ Column, From string }

// Copying returns the assignments that set each of the fields from its namesake.
func Copying(fields []column.Field) []Assignment {
	set := make([]Assignment, len(fields))
	for i, f := range fields {
		set[i] = Assignment{f.Name, f.Name}
	}
	return set
}
