package sqlwarehouse

import (
	"context"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk/column"
)

// Fewer keys than stretchRows are found by probing the index. Keys are dense if they are a quarter of their range.
const (
	stretchRows = 4096
	sparseness  = 4
)

// stretch returns the condition that a column lies between the least and the greatest of many keys, if those fill one
// stretch of its index, as order numbers do. A join implies as much, but a planner cannot tell, and would read the
// whole table for each batch.
func (t *tx) stretch(ctx context.Context, p *pick, table, name string, keys arrow.Array) ([]string, error) {
	v := column.View(keys)
	if !v.Type.Kind.IsInteger() || v.Len() < stretchRows || v.HasNulls() {
		return nil, nil
	}
	least, greatest := 0, 0
	for i := range v.Len() {
		if v.Int(i) < v.Int(least) {
			least = i
		} else if v.Int(i) > v.Int(greatest) {
			greatest = i
		}
	}
	if uint64(v.Int(greatest)-v.Int(least)) > sparseness*uint64(v.Len()) {
		return nil, nil
	}
	indexes, err := t.indexes(ctx, table)
	if !slices.ContainsFunc(indexes, func(columns []string) bool { return columns[0] == name }) {
		return nil, err
	}
	// A subquery hides the value. Statistics from before the rows came would say that there are none, and the planner
	// would loop over all the keys for each.
	bound := func(row int) string {
		p.params = append(p.params, Param{v, row})
		return "(SELECT " + t.dialect.cast("$"+strconv.Itoa(len(p.params)), v.Type) + ")"
	}
	return []string{"t." + Quote(name) + " BETWEEN " + bound(least) + " AND " + bound(greatest)}, nil
}
