package dimension

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// erasures holds the versions, in order, of each erased member. Its history is frozen: its changes are skipped, and
// its facts still get its keys.
type erasures map[naturalkey.ID][]ledger.Erasure

func (m *Manager) readErasures(ctx context.Context, tx sdk.Tx) (erasures, error) {
	versions, err := ledger.Erasures(ctx, tx, m.Mentions[0].Dimension.Table) // the same for a reload's twin
	slices.SortFunc(versions, func(a, b ledger.Erasure) int { return cmp.Compare(a.From, b.From) })
	all := erasures{}
	for _, v := range versions {
		id := naturalkey.ParseID(v.Member)
		all[id] = append(all[id], v)
	}
	return all, err
}

// nameless is the ID of a change that is made from an erased member's row.
var nameless = naturalkey.IDs(column.Nulls(column.Bytes.Type(), 1))[0]

// withoutErased leaves out the changes of erased members.
func (c *commit) withoutErased(ctx context.Context, incoming *changes) (_ *changes, err error) {
	if c.erased == nil {
		c.erased, err = c.readErasures(ctx, c.tx)
	}
	if len(c.erased) == 0 {
		return incoming, err
	}
	var keep []int32
	for i, ch := range incoming.list {
		if c.erased[ch.id] == nil && ch.id != nameless {
			keep = append(keep, int32(i))
		}
	}
	return incoming.take(keep), err
}

// discreetKeyMap answers for erased members, of whom the key map within knows nothing.
type discreetKeyMap struct {
	sdk.KeyMap
	erased erasures
}

func (d discreetKeyMap) Close() error { return sdk.Close(d.KeyMap) }

func (d discreetKeyMap) Apply(ctx context.Context, v sdk.KeyVersions) error {
	if v.NaturalKeys.NullN() > 0 {
		var named []int32
		for i := range v.NaturalKeys.Len() {
			if v.NaturalKeys.IsValid(i) {
				named = append(named, int32(i))
			}
		}
		v = sdk.KeyVersions{NaturalKeys: column.Take(v.NaturalKeys, named), Keys: column.Take(v.Keys, named), Starts: column.Take(v.Starts, named)}
	}
	return d.KeyMap.Apply(ctx, v)
}

func (d discreetKeyMap) Resolve(ctx context.Context, naturalKeys, times arrow.Array) ([]int64, error) {
	keys, err := d.KeyMap.Resolve(ctx, naturalKeys, times)
	if err != nil || len(d.erased) == 0 || !slices.Contains(keys, sdk.NoKey) {
		return keys, err
	}
	at := viewOf(times)
	for row, id := range naturalkey.IDs(naturalKeys) {
		for i, version := range d.erased[id] {
			if i == 0 || at == nil || at.IsNull(row) || version.From <= at.Int(row) {
				keys[row] = version.Key
			}
		}
	}
	return keys, nil
}
