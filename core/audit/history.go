package audit

import (
	"cmp"
	"slices"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/surrogate"
	"github.com/starload/starload/sdk"
)

// historyCheck is what is wrong with the members of a dimension so far.
type historyCheck struct {
	overlaps, current faults
	members           naturalkey.Index
}

// histories checks each member's rows, and works out the times for which they answer.
func (a *audit) histories(table string, versions []version) {
	durables := keysOf(versions, func(v *version) int64 { return v.Durable })
	order, starts := naturalkey.Group(surrogate.IndexOf(durables).FindAll(durables), len(versions))
	var check historyCheck
	for member := range versions {
		own := order[starts[member]:starts[member+1]]
		slices.SortFunc(own, func(i, j int32) int { return cmp.Compare(versions[i].Version, versions[j].Version) })
		var before *version
		for _, i := range own {
			if check.row(&versions[i], before); versions[i].Version > 0 {
				before = &versions[i]
			}
		}
	}
	a.report(table, "versions do not overlap", check.overlaps)
	a.report(table, "a live member has one current row", check.current)
}

// row checks a row against the version before it, which is nil for a member's first.
func (c *historyCheck) row(v, before *version) {
	if v.current != (v.To == sdk.Forever) {
		c.current.add("the key %d has is_current %t, and ends at %s", v.Key, v.current, instant(v.To))
	}
	if v.Version == 0 {
		if v.From != v.To {
			c.overlaps.add("the key %d is superseded, and its range is not empty", v.Key)
		}
		return
	}
	if v.first, v.end = ledger.Earliest, ledger.Latest; before != nil {
		before.end, v.first = v.From, v.From
	}
	switch {
	case v.To < v.From:
		c.overlaps.add("the key %d ends before it begins", v.Key)
	case before != nil && before.To > v.From:
		c.overlaps.add("the keys %d and %d are both valid at %s", before.Key, v.Key, instant(max(before.From, v.From)))
	case before != nil && v.Version != before.Version+1, before == nil && v.Version != 1:
		c.overlaps.add("the key %d is version %d of its member, which has no version before it", v.Key, v.Version)
	}
	if before != nil && before.current {
		c.current.add("the key %d is current, though the later %d follows it", before.Key, v.Key)
	}
	if before == nil && v.named {
		if _, isNew := c.members.Add(v.id); !isNew {
			c.current.add("the member with the durable key %d has the natural key of another", v.Durable)
		}
	}
}
