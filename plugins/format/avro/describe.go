package avro

import (
	"bufio"
	"context"
	"fmt"
	"slices"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Describe is a [format.Describe] that reads a container file's header.
func Describe(_ context.Context, in format.Input, origin string) ([]sdk.Input, error) {
	f := container{reader: bufio.NewReader(in.Reader), origin: origin}
	header, err := f.readHeader()
	if err != nil {
		return nil, f.damaged(err)
	}
	schema, err := parseSchema(header["avro.schema"])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	if schema = schema.nullable(); schema.kind != record {
		return nil, fmt.Errorf("%s: its values are not records, so it has no columns", origin)
	}
	return []sdk.Input{{Columns: schema.columns("", map[*node]bool{schema: true})}}, nil
}

// nullable returns the other branch of a union with null, and any other node as it is.
func (n *node) nullable() *node {
	branches := slices.DeleteFunc(slices.Clone(n.children), func(branch *node) bool { return branch.kind == null })
	if n.kind == union && len(branches) == 1 {
		return branches[0]
	}
	return n
}

// columns lists a record's fields, and those of the records in it. A record type that was opened before is JSON,
// since types can hold themselves.
func (n *node) columns(prefix string, opened map[*node]bool) (columns []sdk.InputColumn) {
	for i, field := range n.children {
		name := prefix + n.names[i]
		switch field = field.nullable(); {
		case field.kind == record && !opened[field]:
			opened[field] = true
			columns = append(columns, field.columns(name+".", opened)...)
		case field.kind == record || field.kind == list || field.kind == mapping:
			columns = append(columns, format.Column(name, column.JSON.Type()))
		case field.meaning == nil:
			columns = append(columns, format.Column(name, column.Text.Type()))
		default:
			columns = append(columns, format.Column(name, column.Nearest(field.meaning)))
		}
	}
	return columns
}
