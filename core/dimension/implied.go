package dimension

import (
	"slices"

	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// rowsImplyChanges reports whether a row tells all that matters about the change that opened it. It does not show
// the earlier values of a type 3 column, an outrigger's natural key, or what a custom policy may look at.
func (m *Manager) rowsImplyChanges() bool {
	return !m.logAll && !m.CustomPolicy && len(m.Outriggers) == 0 &&
		!slices.ContainsFunc(m.Attributes, func(a schema.Attribute) bool { return a.SCD == 3 })
}

// implied returns the changes that the stored rows stand for: one where each real version starts, and a delete where
// one ends with no other to follow.
func (g *group) implied() *changes {
	if g.intent == replace {
		return g.noChanges()
	}
	var list []change
	var from []int32
	for i, row := range g.stored.rows {
		if row.Inferred {
			continue
		}
		member := g.stored.members[i]
		start := change{id: g.members[member].id, member: member, time: row.From, sequence: noSequence, origin: implied}
		list, from = append(list, start), append(from, int32(i))
		followed := int32(i+1) < g.members[member].rows.end && g.stored.rows[i+1].From == row.To
		if row.To != sdk.Forever && !followed {
			start.time, start.deleted = row.To, true
			list, from = append(list, start), append(from, int32(i))
		}
	}
	out := g.changesFrom(g.stored.values, from, list)
	for a, attribute := range g.Attributes {
		for i, row := range from {
			// The last row of a tail has a value in every column, wherever it got it.
			if impliedCell(&attribute, g.stored.rows[row].Key) == unknown && !g.members[list[i].member].tail {
				out.mark(a, i, unknown)
			}
		}
	}
	return out
}

// impliedCell is what the row with the given key says about an attribute of the change that opened it.
func impliedCell(a *schema.Attribute, key int64) cell {
	if a.Outrigger != nil || key < a.SinceKey {
		return unknown
	}
	return given
}

// unimplied returns, in order of arrival, the changes to log: those that the log lacks and the planned rows do not
// imply. A member's changes that have no date of their own, or come from a snapshot, count only if they alter it.
func (g *group) unimplied(p *plan) (log []int32) {
	lean, reasons := g.rowsImplyChanges(), column.View(g.pool.reasons)
	counts := func(i int32) bool { return i >= g.fresh && !g.pool.list[i].undated && g.snapshot == nil }
	for i := range g.members {
		m := &g.members[i]
		own, rows := g.order[m.changes.first:m.changes.end], p.rows[m.versions.first:m.versions.end]
		if !m.altered && !slices.ContainsFunc(own, counts) {
			continue
		}
		g.head.Orphans = g.head.Orphans || len(rows) == 0
		if m.tail { // its first instant is logged already, or stays implied
			own = own[len(g.instant(own)):]
		}
		for len(own) > 0 {
			instant := g.instant(own)
			own = own[len(instant):]
			for len(rows) > 1 && rows[1].From <= g.pool.list[instant[0]].time {
				rows = rows[1:]
			}
			if lean && len(instant) == 1 && len(rows) > 0 && reasons.IsNull(int(instant[0])) && g.implies(rows[0], instant[0]) {
				continue
			}
			for _, change := range instant {
				if g.pool.list[change].origin != logged {
					log = append(log, change)
				}
			}
		}
	}
	slices.Sort(log)
	return log
}

// implies reports whether a row says all that a change does.
func (g *group) implies(row schema.Row, i int32) bool {
	ch := &g.pool.list[i]
	if ch.sequence != noSequence || row.From == row.To || row.Inferred {
		return false
	}
	if ch.deleted {
		return ch.time == row.To
	}
	for a := range g.Attributes {
		if g.pool.cell(a, i) != impliedCell(&g.Attributes[a], row.Key) {
			return false
		}
	}
	return ch.time == row.From
}
