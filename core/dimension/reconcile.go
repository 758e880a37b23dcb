package dimension

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// plan is the rows that the group's members are to have, by member and version.
type plan struct {
	rows    []schema.Row
	members []int32
	version []int32 // by row, the policy's version that gives its values
	stored  []int32 // by row, the stored row that it continues, or -1
	matched []bool  // by stored row, whether some row continues it
	added   []int32 // the rows that continue none, by key

	values  []arrow.Array // the shown columns, and the outriggers' keys
	reasons arrow.Array
}

// reconcile matches the policy's versions with the stored rows, and issues keys for the rest.
func (g *group) reconcile(ctx context.Context, t *timeline, versions sdk.Versions) (*plan, error) {
	p := g.draft(t, versions)
	all := g.project(p, t, versions)
	p.values = slices.Clone(all[:len(g.Shown)])
	g.match(p)
	if err := g.issueKeys(p); err != nil {
		return nil, err
	}
	p.reasons = g.explain(p, t, versions)
	for i := range g.Outriggers {
		keys, err := g.outrigger(ctx, i, p, t, all)
		if err != nil {
			return nil, err
		}
		p.values = append(p.values, keys)
	}
	return p, nil
}

// draft lists the rows, still without keys. A placeholder that is kept comes before its member's real versions.
func (g *group) draft(t *timeline, versions sdk.Versions) *plan {
	size := len(versions.Opens)
	p := &plan{
		rows: make([]schema.Row, 0, size), members: make([]int32, 0, size), version: make([]int32, 0, size),
		stored: make([]int32, 0, size), matched: make([]bool, len(g.stored.rows)),
	}
	number := int32(0)
	for v, state := range versions.Opens {
		member, from := t.Members[state], t.Times[state]
		m := &g.members[member]
		push := func(row schema.Row) {
			number++
			row.Version = number
			m.versions.extend(int32(len(p.rows)))
			p.rows, p.members, p.version, p.stored = append(p.rows, row), append(p.members, member), append(p.version, int32(v)), append(p.stored, -1)
		}
		if m.versions.empty() {
			if number = 0; m.tail {
				number = g.stored.rows[m.rows.first].Version - 1
			}
			if g.keepsPlaceholder(m) && from > sdk.Beginning {
				push(schema.Row{From: sdk.Beginning, To: from, Inferred: true})
			}
		}
		push(schema.Row{From: from, To: versions.Ends[v]})
	}
	return p
}

func (g *group) keepsPlaceholder(m *member) bool {
	return !m.rows.empty() && g.stored.rows[m.rows.first].Inferred && (g.KeepInferred || m.rows.end-m.rows.first > 1)
}

// project returns the rows' values, for all of sdk.VersionFields. They are the policy's, except in type 2 and 6
// columns: there a kept placeholder has what it had, and a version that ended before the column's first value has null.
func (g *group) project(p *plan, t *timeline, versions sdk.Versions) []arrow.Array {
	values := column.TakeAll(versions.Values.Columns(), p.version)
	if len(p.rows) == len(versions.Opens) && !slices.ContainsFunc(t.knownFrom, func(times []int64) bool { return times != nil }) {
		return values
	}
	for a, attribute := range g.Attributes {
		if !attribute.Tracked() {
			continue
		}
		from, pool := slices.Clone(p.version), versions.Values.Column(attribute.At)
		for i, row := range p.rows {
			if row.Inferred && attribute.Outrigger == nil {
				from[i] = int32(pool.Len()) + g.members[p.members[i]].rows.first
			} else if row.Inferred || t.predates(p, i, a) {
				from[i] = -1
			}
		}
		if attribute.Outrigger == nil {
			pool = column.Concat(attribute.Type, pool, g.stored.values[attribute.At])
		}
		values[attribute.At] = column.Take(pool, from)
	}
	return values
}

// predates reports whether a planned row ended before its member had any value for a newer attribute.
func (t *timeline) predates(p *plan, row, attribute int) bool {
	known := ledger.Earliest
	if t.knownFrom[attribute] != nil {
		known = t.knownFrom[attribute][p.members[row]]
	}
	return p.rows[row].To <= known && p.rows[row].From < known
}

// match finds the stored row that each planned one continues, from the surest likeness to the least.
func (g *group) match(p *plan) {
	var planned, stored []*column.Vector
	for _, a := range g.Attributes {
		if a.Tracked() && a.Outrigger == nil {
			planned, stored = append(planned, column.View(p.values[a.At])), append(stored, column.View(g.stored.values[a.At]))
		}
	}
	sameStart := func(i, j int32) bool { return p.rows[i].From == g.stored.rows[j].From }
	sameValues := func(i, j int32) bool {
		for c, v := range planned {
			if !v.Equal(int(i), stored[c], int(j)) {
				return false
			}
		}
		return true
	}
	same := func(i, j int32) bool { return sameStart(i, j) && sameValues(i, j) }
	tracked := slices.ContainsFunc(g.Attributes, schema.Attribute.Tracked)
	for i := range g.members {
		m := &g.members[i]
		if m.rows.empty() || m.versions.empty() {
			continue
		}
		if m.tail || g.stored.rows[m.rows.first].Inferred || !tracked {
			p.pair(m.versions.first, m.rows.first)
		}
		g.matchOverlapping(p, m, same)
		g.matchOverlapping(p, m, sameValues) // its start moved
		g.matchOverlapping(p, m, sameStart)  // its values were corrected
	}
}

func (p *plan) pair(planned, stored int32) { p.stored[planned], p.matched[stored] = stored, true }

// matchOverlapping pairs a member's unmatched rows that overlap or touch in time, and are alike.
func (g *group) matchOverlapping(p *plan, m *member, alike func(planned, stored int32) bool) {
	first := m.rows.first
	for i := m.versions.first; i < m.versions.end; i++ {
		for first < m.rows.end && g.stored.rows[first].To < p.rows[i].From {
			first++
		}
		for j := first; p.stored[i] < 0 && j < m.rows.end && g.stored.rows[j].From <= p.rows[i].To; j++ {
			if !p.matched[j] && alike(i, j) {
				p.pair(i, j)
			}
		}
	}
}

// issueKeys gives every row its keys. New ones are issued in source order: a member's new versions, oldest first,
// take the places of its changes.
func (g *group) issueKeys(p *plan) (err error) {
	places := make([]int32, len(p.rows))
	for i := range g.members {
		m := &g.members[i]
		place := m.first
		for row := m.versions.first; row < m.versions.end; row++ {
			if j := p.stored[row]; j >= 0 {
				p.rows[row].Key = g.stored.rows[j].Key
				continue
			}
			p.added, places[row] = append(p.added, row), place
			if g.next[place] >= 0 {
				place = g.next[place]
			}
		}
	}
	byPlace := func(a, b int32) int { return cmp.Or(cmp.Compare(places[a], places[b]), cmp.Compare(a, b)) }
	if !slices.IsSortedFunc(p.added, byPlace) {
		slices.SortFunc(p.added, byPlace)
	}
	for _, row := range p.added {
		if p.rows[row].Key, err = g.issue(); err != nil {
			return err
		}
	}
	for i, member := range p.members {
		if m := &g.members[member]; m.rows.empty() {
			p.rows[i].Durable = p.rows[m.versions.first].Key
		} else {
			p.rows[i].Durable = g.stored.rows[m.rows.first].Durable
		}
	}
	return nil
}

// explain returns each row's change_reason: the one that its change gave, else the policy's.
func (g *group) explain(p *plan, t *timeline, versions sdk.Versions) arrow.Array {
	if len(g.stored.rows) == 0 && g.pool.reasons.NullN() == g.pool.reasons.Len() {
		return versions.Reasons
	}
	gave, found, had := column.View(g.pool.reasons), column.View(versions.Reasons), column.View(g.stored.reasons)
	reasons := column.NewBuilder(column.Text.Type(), len(p.rows))
	for i, row := range p.rows {
		m, opener := &g.members[p.members[i]], int(t.changes[versions.Opens[p.version[i]]])
		switch {
		case row.Inferred:
			reasons.AppendNull()
		case m.tail && int32(i) == m.versions.first:
			reasons.AppendFrom(had, int(m.rows.first))
		case !gave.IsNull(opener):
			reasons.AppendFrom(gave, opener)
		default:
			reasons.AppendFrom(found, int(p.version[i]))
		}
	}
	return reasons.Finish()
}
