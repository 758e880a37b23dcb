package dimension

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// timeline is the members' states, and where in the pool they came from.
type timeline struct {
	sdk.Timeline
	changes []int32 // by state, the change that gives it its values and reason
	// knownFrom is, by attribute and member, the time of the first value of an attribute that is newer than the
	// member, or ledger.Latest if it has had none. It is nil for an attribute that every change gives.
	knownFrom [][]int64
}

// carry follows an attribute that some changes leave out through the members' states.
type carry struct {
	attribute int
	from      []int32 // by state, the change that gives the value, or -1
	current   int32
	newer     bool // the member has changes that are older than the attribute
}

// fold turns each member's changes into its states. Of the changes at one instant, the last that is not a delete gives
// the values, and the very last says whether the member lives on.
func (g *group) fold() *timeline {
	size := len(g.order)
	t := &timeline{changes: make([]int32, 0, size), knownFrom: make([][]int64, len(g.Attributes))}
	t.Attributes, t.Members, t.Times, t.Deleted = g.PolicyAttributes(), make([]int32, 0, size), make([]int64, 0, size), make([]bool, 0, size)
	var carries []*carry
	for a, cells := range g.pool.cells {
		if cells != nil {
			carries, t.knownFrom[a] = append(carries, &carry{attribute: a}), make([]int64, len(g.members))
		}
	}
	for i := range g.members {
		g.foldMember(t, int32(i), carries)
	}
	from := make([][]int32, len(g.Attributes))
	for _, c := range carries {
		from[c.attribute] = c.from
	}
	fields, values := make([]column.Field, len(from)), make([]arrow.Array, len(from))
	for a, attribute := range g.Attributes {
		if from[a] == nil {
			from[a] = t.changes
		}
		fields[a], values[a] = attribute.Field, column.Take(g.pool.values[a], from[a])
	}
	t.Values = column.Record(fields, values...)
	return t
}

func (g *group) foldMember(t *timeline, member int32, carries []*carry) {
	m, first, giver := &g.members[member], len(t.Members), int32(-1)
	for _, c := range carries {
		c.current, c.newer, t.knownFrom[c.attribute][member] = -1, false, ledger.Earliest
	}
	addState := func(time int64, deleted bool) {
		t.Members, t.Times, t.Deleted = append(t.Members, member), append(t.Times, time), append(t.Deleted, deleted)
		t.changes = append(t.changes, giver)
		for _, c := range carries {
			c.from = append(c.from, c.current)
			g.backfill(t, c, member, first)
		}
	}
	for own := g.order[m.changes.first:m.changes.end]; len(own) > 0; {
		instant, before := g.instant(own), giver
		for _, i := range instant {
			if g.pool.list[i].deleted {
				continue
			}
			giver = i
			for _, c := range carries {
				if state := g.pool.cells[c.attribute][i]; state == unknown && c.current < 0 {
					c.newer, t.knownFrom[c.attribute][member] = true, ledger.Latest
				} else if state == given {
					c.current = i
				}
			}
		}
		last := &g.pool.list[instant[len(instant)-1]]
		if giver != before {
			addState(last.time, false)
		}
		if last.deleted && giver >= 0 {
			addState(last.time, true)
		}
		own = own[len(instant):]
	}
}

// backfill carries an attribute's first value back through the member's earlier states, if it is of type 0, or newer
// than they are. The value then opens no version; reconcile takes it out of the versions that had already ended.
func (g *group) backfill(t *timeline, c *carry, member int32, first int) {
	last := len(c.from) - 1
	if c.current < 0 || c.from[first] >= 0 && !c.newer || !c.newer && g.Attributes[c.attribute].SCD != 0 {
		return
	}
	for state := first; state < last; state++ {
		c.from[state] = c.current
	}
	if c.newer {
		m := &g.members[member]
		c.newer, t.knownFrom[c.attribute][member] = false, t.Times[last]
		m.altered = m.altered || c.current >= g.fresh
	}
}
