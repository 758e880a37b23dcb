package draft

import (
	"cmp"
	"slices"
	"strings"

	"github.com/starload/starload/sdk/column"
)

// arrange finds the keys, links and roles of the tables. It returns them with any dimensions that it split off.
func arrange(tables []*table) []*table {
	for _, t := range tables {
		t.findKey(tables)
	}
	members := map[*table]map[uint64]bool{}
	for _, t := range tables {
		if t.key != nil {
			members[t] = valuesOf(t.key...)
		}
	}
	for _, t := range tables {
		t.findLinks(tables, members)
	}
	for _, t := range tables {
		t.chooseRole(tables)
	}
	keepLookups(tables)
	for _, t := range tables { // not those that are added
		if t.fact {
			t.chooseTime()
			tables = append(tables, t.splitDimensions()...)
		}
	}
	for widened := true; widened; {
		widened = false
		for _, t := range tables {
			widened = t.matchKeyTypes() || widened
		}
	}
	return tables
}

// eventTimes returns the columns that may say when something happened.
func (t *table) eventTimes() []*profile {
	return t.where(func(p *profile) bool { return p.typ.Kind.IsTime() && !p.has(changeWords) && !p.has(lifeWords) })
}

func (t *table) labelled() bool {
	return t.any(func(p *profile) bool { return p.endsWith(labelWords) })
}

func (t *table) measuresEvents() bool {
	return len(t.eventTimes()) > 0 && t.any((*profile).isMeasure) && !t.labelled()
}

func (t *table) looksUp(p *profile) bool {
	return slices.ContainsFunc(t.links, func(l link) bool { return slices.Contains(l.by, p) })
}

func (t *table) chooseRole(tables []*table) {
	var users []string
	for _, other := range tables {
		if slices.ContainsFunc(other.links, func(l link) bool { return l.to == t }) {
			users = append(users, other.label)
		}
	}
	timed, measured := len(t.eventTimes()) > 0, t.any((*profile).isMeasure)
	labelled := t.labelled()
	switch {
	case t.key == nil:
		t.fact, t.roleWhy = true, "no column tells its rows apart"
	case isEvent(t.words()) && (timed || measured && users == nil):
		t.fact, t.roleWhy = true, "its rows look like events"
	case users != nil:
		t.roleWhy = "it is looked up from " + and(users)
	case len(t.key) > 1 && (timed || measured || t.links != nil || !labelled):
		t.fact, t.roleWhy = true, "it takes several columns to tell its rows apart, and nothing looks it up"
	case t.measuresEvents(), !labelled && t.links != nil && (timed || measured), timed && measured && !t.key[0].names(t):
		t.fact, t.roleWhy = true, "it has measures or times, and nothing looks it up"
	default:
		t.roleWhy = "it has a key and describes things"
	}
}

// keepLookups drops the links that cannot be lookups: those to facts, and the least sure one of each circle.
func keepLookups(tables []*table) {
	var all []link
	for _, t := range tables {
		all, t.links = append(all, t.links...), nil
	}
	slices.SortStableFunc(all, func(a, b link) int { return cmp.Compare(b.score, a.score) })
	for _, l := range all {
		switch first := l.by[0]; {
		case l.to.fact:
			first.comment = cmp.Or(first.comment, "guess: joins to the fact from "+l.to.label)
		case l.to.reaches(l.from, map[*table]bool{}):
			first.comment = "a lookup in " + l.to.label + " would close a circle"
		default:
			l.from.links = append(l.from.links, l)
		}
	}
	for _, t := range tables {
		slices.SortStableFunc(t.links, func(a, b link) int { return slices.Index(t.columns, a.by[0]) - slices.Index(t.columns, b.by[0]) })
		t.omitLookedUp()
	}
}

// omitLookedUp leaves out the natural keys that lookups replace.
func (t *table) omitLookedUp() {
	for _, l := range t.links {
		for _, p := range l.by {
			p.omitted = !slices.Contains(t.key, p) && !p.lenient
		}
	}
}

func (t *table) reaches(goal *table, seen map[*table]bool) bool {
	if t == goal || seen[t] || t.fact {
		return t == goal
	}
	seen[t] = true
	return slices.ContainsFunc(t.links, func(l link) bool { return l.to.reaches(goal, seen) })
}

// chooseTime prefers the time that is named for the table, and then the first that is never null.
func (t *table) chooseTime() {
	times := t.eventTimes()
	for _, likely := range []func(*profile) bool{
		func(p *profile) bool { return len(p.words) > 0 && strings.HasPrefix(p.words[0], t.noun()) },
		func(p *profile) bool { return p.nulls == 0 },
		func(*profile) bool { return true },
	} {
		if i := slices.IndexFunc(times, likely); i >= 0 {
			t.time = times[i]
			return
		}
	}
}

// splitDimensions finds the dimensions in a flat export: an identifier such as customer_id, with columns such as
// customer_name that always agree where it does.
func (t *table) splitDimensions() (dimensions []*table) {
	for _, id := range t.where(func(p *profile) bool { return p.isID() && p.identifies() && p.nulls == 0 && len(p.subject()) > 0 }) {
		count, subject := id.distinct(), id.subject()
		if id.omitted || id.names(t) || isEvent(subject) || !t.whole() || count == t.rows || t.looksUp(id) {
			continue
		}
		attributes := t.where(func(p *profile) bool {
			return p != id && !p.omitted && !p.isMeasure() && p != t.time && !slices.Contains(t.key, p) &&
				slices.Equal(sharedStart(p.words, subject), subject) && len(valuesOf(id, p)) == count
		})
		if len(attributes) == 0 {
			continue
		}
		d := &table{
			name: strings.Join(subject, "_"), label: t.label, plugin: t.plugin, source: t.source, rows: count,
			roleWhy: "these columns always agree where " + id.Name + " does", keyWhy: "guess",
		}
		for _, p := range append([]*profile{id}, attributes...) {
			d.columns, p.omitted = append(d.columns, new(*p)), true
		}
		d.key, dimensions = d.columns[:1], append(dimensions, d)
		t.links = append(t.links, link{by: []*profile{id}, from: t, to: d, why: "split from this table"})
	}
	t.omitLookedUp()
	return dimensions
}

// matchKeyTypes gives a key and the columns that hold it one type that takes the values of both.
func (t *table) matchKeyTypes() (widened bool) {
	for _, l := range t.links {
		for i, p := range l.by {
			key, both := l.to.key[i], column.Text.Type()
			switch {
			case p.typ == key.typ:
				continue
			case key.typ.Holds(p.typ) || p.values+len(p.nullWords) == 0 && p.Untyped:
				both = key.typ
			case p.typ.Holds(key.typ):
				both = p.typ
			default:
				key.comment = cmp.Or(key.comment, "text, to take the values of "+p.Name+" in "+t.label)
			}
			p.typ, key.typ, p.values, widened = both, both, max(p.values, 1), true
		}
	}
	return widened
}
