package parquet

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// source is a column of the file, perhaps inside structs, and the wanted fields that it feeds.
type source struct {
	*pqarrow.SchemaField
	top, depth int          // the top-level column that it is or is in, and the structs around it
	leaves     map[int]bool // the physical columns under it
	fields     []int
}

// flatten lists the columns, and those inside structs, with their dotted names.
func flatten(columns []pqarrow.SchemaField) (names []string, all []source) {
	var walk func(name string, s source)
	walk = func(name string, s source) {
		names, all = append(names, name), append(all, s)
		for i := 0; s.Field.Type.ID() == arrow.STRUCT && i < len(s.Children); i++ {
			walk(name+"."+s.Children[i].Field.Name, source{SchemaField: &s.Children[i], top: s.top, depth: s.depth + 1})
		}
	}
	for i := range columns {
		walk(columns[i].Field.Name, source{SchemaField: &columns[i], top: i})
	}
	return names, all
}

// Describe is a [format.Describe] that reads in.At.
func Describe(_ context.Context, in format.Input, origin string) ([]sdk.Input, error) {
	r := reader{req: format.Request{Origin: origin}}
	if err := r.guard(func() error { return r.open(in.At) }); err != nil {
		return nil, err
	}
	var table sdk.Input
	names, all := flatten(r.file.Manifest.Fields)
	for i, s := range all {
		if s.Field.Type.ID() != arrow.STRUCT {
			table.Columns = append(table.Columns, format.Column(names[i], column.Nearest(s.Field.Type)))
		}
	}
	return []sdk.Input{table}, nil
}

// locate finds the columns of the wanted fields.
func locate(columns []pqarrow.SchemaField, fields []sdk.Field) ([]source, error) {
	names, all := flatten(columns)
	indexes, err := format.Request{Fields: fields}.Locate(names)
	for field, i := range indexes {
		if i >= 0 {
			all[i].fields, all[i].leaves = append(all[i].fields, field), map[int]bool{}
			addLeaves(all[i].leaves, all[i].SchemaField)
		}
	}
	return slices.DeleteFunc(all, func(s source) bool { return s.fields == nil }), err
}

func addLeaves(leaves map[int]bool, f *pqarrow.SchemaField) {
	if f.IsLeaf() {
		leaves[f.ColIndex] = true
	}
	for i := range f.Children {
		addLeaves(leaves, &f.Children[i])
	}
}
