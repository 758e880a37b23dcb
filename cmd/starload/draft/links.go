package draft

import (
	"fmt"
	"slices"
	"strings"

	"github.com/starload/starload/sdk"
)

// link says that some columns hold another table's key.
type link struct {
	by       []*profile
	from, to *table
	score    float64
	why      string
}

// certain is the score of a link that is no guess.
const certain = 10

// takeReferences makes links of the declared foreign keys, and returns their columns, of which nothing is to be guessed.
func (t *table) takeReferences(tables []*table) (declared []*profile) {
	named := func(name string) func(*profile) bool {
		return func(p *profile) bool { return strings.EqualFold(p.Name, name) }
	}
	for _, r := range t.references {
		var own, by []*profile
		for _, part := range r.parts {
			own = append(own, t.where(named(part))...)
		}
		if declared = append(declared, own...); len(own) != len(r.parts) || !slices.Contains(tables, r.to) {
			continue
		}
		for _, part := range r.to.key {
			if i := slices.IndexFunc(r.parentParts, func(name string) bool { return named(name)(part) }); i >= 0 {
				by = append(by, own[i])
			}
		}
		switch {
		case r.to == t:
			own[0].comment = "a lookup in its own table would close a circle"
		case len(by) != len(own) || len(by) != len(r.to.key):
			own[0].comment = fmt.Sprintf("refers to %s in %s, which is not the key there", and(r.parentParts), r.to.label)
		case !slices.ContainsFunc(t.links, func(l link) bool { return l.to == r.to && slices.Equal(l.by, by) }):
			t.links = append(t.links, link{by: by, from: t, to: r.to, score: certain, why: "a foreign key"})
		}
	}
	return declared
}

// findLinks gives each column its best link, if it has any. Composite keys match only by their columns' names.
func (t *table) findLinks(tables []*table, members map[*table]map[uint64]bool) {
	declared := t.takeReferences(tables)
	undeclared := func(p *profile) bool { return !slices.Contains(declared, p) }
	for _, to := range tables {
		var by []*profile
		for _, part := range to.key {
			by = append(by, t.where(func(p *profile) bool { return sdk.FoldName(p.Name) == sdk.FoldName(part.Name) })...)
		}
		if to != t && len(to.key) > 1 && len(by) == len(to.key) && !slices.Equal(by, t.key) && slices.ContainsFunc(by, undeclared) {
			if share := shareIn(valuesOf(by...), members[to]); share > 0.5 {
				t.links = append(t.links, link{by: by, from: t, to: to, score: 4 + share, why: "the same names, and " + found(share, to)})
			}
		}
	}
	for _, p := range t.where(func(p *profile) bool { return p.identifies() && undeclared(p) }) {
		var best link
		values := valuesOf(p)
		for _, to := range tables {
			if to != t && len(to.key) == 1 && (!slices.Equal(t.key, []*profile{p}) || isEvent(t.words()) || t.measuresEvents()) {
				if l := rate(p, values, to, members[to]); l.score > best.score {
					best, best.from = l, t
				}
			}
		}
		if best.to != nil && !slices.ContainsFunc(t.links, func(l link) bool { return slices.Contains(l.by, p) && l.to == best.to }) {
			t.links = append(t.links, best)
		}
	}
}

func shareIn(values, members map[uint64]bool) float64 {
	n := 0
	for value := range values {
		if members[value] {
			n++
		}
	}
	return float64(n) / float64(max(len(values), 1))
}

// comment says how a link was found.
func (l link) comment() string {
	if l.score == certain {
		return l.why
	}
	return "guess: " + l.why
}

func found(share float64, in *table) string {
	if share == 1 {
		return "all its values are in " + in.label
	}
	return fmt.Sprintf("%d%% of its values are in %s", int(share*100), in.label)
}

// rate says how surely a column holds a table's key. Small integers are in every table's, so they need a name too.
func rate(p *profile, values map[uint64]bool, to *table, members map[uint64]bool) link {
	key, share := to.key[0], shareIn(values, members)
	sameName := sdk.FoldName(p.Name) == sdk.FoldName(key.Name) && len(key.subject()) > 0 && !key.has(labelWords)
	unseen := len(values) == 0 || !to.whole() || len(members) == 0
	alike := slices.ContainsFunc(p.subject(), func(word string) bool { return len(word) >= 4 && strings.HasPrefix(to.noun(), word) })
	distinctive := p.typ.Kind == key.typ.Kind && !p.typ.Kind.IsInteger() && p.longest > 1 || p.isID() && p.shortest > 4
	l := link{by: []*profile{p}, to: to, why: found(share, to)}
	switch {
	case p.names(to) && sameName && share > 0:
		l.score, l.why = 4+share, "its name, and "+l.why
	case p.names(to) && (share > 0 || unseen && p.isID()):
		l.score, l.why = 3+share, "its name, and "+l.why
	case sameName && (share > 0 || unseen):
		l.score, l.why = 2+share, "the same name, and "+l.why
	case alike && share == 1, distinctive && share >= 0.9 && len(values) > 1:
		l.score = share
	}
	return l
}
