package schema

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk/column"
)

func TestNamingFiltersOnlyWhereThatMissesNoMember(t *testing.T) {
	naming := func(ignoreCase bool, types []column.Type, parts ...arrow.Array) bool {
		d := &pipeline.Dimension{IgnoreCase: ignoreCase}
		for i, t := range types {
			d.Key = append(d.Key, &pipeline.Value{Field: column.Field{Name: string(rune('a' + i)), Type: t}})
		}
		where, ok := (&Dimension{Dimension: d}).Naming(parts)
		require.Equal(t, ok, where.By != nil)
		return ok
	}
	text, number := column.Text.Type(), column.BigInt.Type()
	require.True(t, naming(false, []column.Type{text}, column.Texts("A", " ")))
	require.True(t, naming(false, []column.Type{text, number}, column.Texts("A"), column.Ints(column.Int, 1)))
	require.True(t, naming(false, []column.Type{column.DecimalType(20, 2)}, column.Nulls(column.DecimalType(9, 2), 1)))
	require.False(t, naming(true, []column.Type{text}, column.Texts("A")))
	require.False(t, naming(false, []column.Type{text, number}, column.Texts(" "), column.Ints(column.BigInt, 1)))
}
