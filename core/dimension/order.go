package dimension

import (
	"cmp"
	"slices"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// sort fills g.order: it gives the fresh changes their final times, orders each member's changes, and drops those
// that add nothing.
func (g *group) sort() {
	members := make([]int32, len(g.pool.list))
	for i := range members {
		members[i] = g.pool.list[i].member
	}
	var starts []int32
	g.order, starts = naturalkey.Group(members, len(g.members))
	reasons := column.View(g.pool.reasons)
	for i := range g.members {
		m, own := &g.members[i], g.order[starts[i]:starts[i+1]]
		if g.snapshot != nil {
			g.postdate(own)
		}
		if m.undated {
			own = g.backdate(m, own)
		}
		if len(own) > 1 {
			g.sortByEffect(own)
			own = g.dropRedundant(own, reasons)
		}
		m.changes = span{starts[i], starts[i] + int32(len(own))}
	}
}

// sortByEffect orders a member's changes by time, then sequence, then arrival.
func (g *group) sortByEffect(own []int32) {
	slices.SortFunc(own, func(i, j int32) int {
		a, b := &g.pool.list[i], &g.pool.list[j]
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return cmp.Or(cmp.Compare(a.sequence, b.sequence), cmp.Compare(a.origin, b.origin), cmp.Compare(a.arrival, b.arrival), cmp.Compare(i, j))
	})
}

// postdate gives a snapshot's row the snapshot's time if its own is no later than its member's last change:
// the row is how the member is now, whatever it says.
func (g *group) postdate(own []int32) {
	last := ledger.Earliest
	for _, i := range own { // the fresh come last
		if ch := &g.pool.list[i]; ch.origin != fresh {
			last = max(last, ch.time)
		} else if ch.time <= last && (!ch.deleted || ch.time < g.snapshot.time) {
			ch.time = g.snapshot.time
		}
	}
}

// backdate makes a member that first appears with no time of its own valid from the beginning. A delete in the same
// load keeps its time, and stands only if it comes last.
func (g *group) backdate(m *member, own []int32) []int32 {
	if !m.rows.empty() {
		first := g.stored.rows[m.rows.first]
		if isNew := first.Inferred && m.rows.end-m.rows.first == 1; isNew && g.KeepInferred || !isNew && !g.born(first.Durable) {
			return own
		}
	}
	readAt, last := ledger.Latest, int32(-1)
	for _, i := range own {
		ch := &g.pool.list[i]
		if ch.origin != fresh && ch.deleted && !m.rows.empty() {
			return own
		}
		if ch.origin == fresh && ch.undated && (readAt == ledger.Latest && !ch.deleted || ch.time == readAt) {
			readAt, last = ch.time, i
		}
	}
	return slices.DeleteFunc(own, func(i int32) bool {
		ch := &g.pool.list[i]
		if ch.origin != fresh || !ch.undated || ch.time > readAt {
			return false
		}
		if !ch.deleted {
			ch.time = sdk.Beginning
		}
		return ch.deleted && i != last
	})
}

// dropRedundant removes the implied changes at instants that the log covers, and the fresh ones that repeat the change
// just before them.
func (g *group) dropRedundant(own []int32, reasons *column.Vector) []int32 {
	out := own[:0]
	for len(own) > 0 {
		instant := g.instant(own)
		covered := slices.ContainsFunc(instant, func(i int32) bool { return g.pool.list[i].origin == logged })
		for _, i := range instant {
			switch origin := g.pool.list[i].origin; {
			case origin == implied && covered:
			case origin == fresh && len(out) > 0 && g.repeats(i, out[len(out)-1], reasons):
			default:
				out = append(out, i)
			}
		}
		own = own[len(instant):]
	}
	return out
}

// instant returns the leading changes, which share a time.
func (g *group) instant(own []int32) []int32 {
	n := 1
	for n < len(own) && g.pool.list[own[n]].time == g.pool.list[own[0]].time {
		n++
	}
	return own[:n]
}

func (g *group) repeats(i, j int32, reasons *column.Vector) bool {
	a, b := &g.pool.list[i], &g.pool.list[j]
	if a.time != b.time || a.sequence != b.sequence || a.deleted != b.deleted {
		return false
	}
	for attribute, v := range g.values {
		if !a.deleted && (g.pool.cell(attribute, i) != g.pool.cell(attribute, j) || !v.Equal(int(i), v, int(j))) {
			return false
		}
	}
	return a.deleted || reasons.Equal(int(i), reasons, int(j))
}
