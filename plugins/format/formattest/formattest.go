// Package formattest helps to test formats and the sources that use them.
package formattest

import (
	"fmt"
	"strings"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Fields reads fields written as name:type. The type defaults to text, and a name that ends in ? is optional.
func Fields(specs ...string) []sdk.Field {
	fields := make([]sdk.Field, len(specs))
	for i, spec := range specs {
		name, typeName, typed := strings.Cut(spec, ":")
		fields[i].Name, fields[i].Optional = strings.CutSuffix(name, "?")
		if typed {
			if err := fields[i].Type.UnmarshalText([]byte(typeName)); err != nil {
				panic(err)
			}
		}
	}
	return fields
}

// Lines prints each row of a batch as its number, its values between bars with ~ for null, and then its faults.
func Lines(batch *sdk.Batch) []string {
	vectors := column.Views(batch.Rows.Columns())
	lines := make([]string, batch.Rows.NumRows())
	for row := range lines {
		values := make([]string, len(vectors))
		for i, v := range vectors {
			if values[i] = "~"; !v.IsNull(row) {
				values[i] = string(v.Format(nil, row))
			}
		}
		lines[row] = strings.TrimPrefix(batch.Position(row), batch.Origin+":") + " " + strings.Join(values, "|")
	}
	for _, f := range batch.Faults {
		lines[f.Row] += fmt.Sprintf(" !%d %s", f.Field, f.Reason)
	}
	return lines
}
