package aggregate

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// scope is the groups that have some values in some of their columns. With no columns, it is all groups.
type scope struct {
	fields []column.Field
	values []arrow.Array
}

// around returns a scope that holds the given groups. It leaves out the vague columns, and those in which a group has
// null, which no filter can ask for.
func (a *aggregate) around(groups arrow.RecordBatch, vague []bool) (s scope) {
	for c, f := range a.Summary.Groups {
		if groups.Column(c).NullN() == 0 && (vague == nil || !vague[c]) {
			s.fields, s.values = append(s.fields, f), append(s.values, groups.Column(c))
		}
	}
	s.values = column.TakeAll(s.values, naturalkey.Firsts(naturalkey.Digests(s.values, int(groups.NumRows()))))
	return s
}

// where picks the rows in the scope, for which some further boolean columns are true.
func (s scope) where(flags ...column.Field) sdk.Filter {
	rows := 1
	if len(s.values) > 0 {
		rows = s.values[0].Len()
	} else if len(flags) == 0 {
		return sdk.Filter{}
	}
	values := slices.Clone(s.values)
	for range flags {
		yes := column.NewBuilder(column.Boolean.Type(), rows)
		for range rows {
			yes.AppendBool(true)
		}
		values = append(values, yes.Finish())
	}
	return sdk.Matching(column.Record(slices.Concat(s.fields, flags), values...))
}
