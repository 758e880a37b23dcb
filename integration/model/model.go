// Package model states the rules as plainly as it can, with no thought for speed, so that tests can hold the engine to
// them. Times are days of January 2026, and an empty string is null.
package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Design is the settings of the dimension.
type Design struct {
	Types    [3]int // of the columns a, b and c
	Partial  bool
	Sequence bool
	Reason   bool
}

var columnNames = [3]string{"a", "b", "c"}

// Change is a row of the dimension's source.
type Change struct {
	Member   string
	Day      int
	Sequence int
	Deleted  bool
	Values   [3]string
	Reason   string
}

// Sale is a fact.
type Sale struct {
	Number int
	Member string
	Day    int
}

type version struct {
	from, to int
	values   [3]string
	reason   string
}

const (
	beginning = -1 << 30
	forever   = 1 << 30
)

// history is a member's versions, and the values that it has had, instant by instant.
type history struct {
	versions []version
	states   [][3]string
}

func (d Design) tracked(c int) bool { return d.Types[c] == 2 || d.Types[c] == 6 }

// history folds one member's changes, given in order of arrival.
func (d Design) history(changes []Change) (h history) {
	changes = slices.Clone(changes)
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Or(a.Day-b.Day, a.Sequence-b.Sequence) })
	var values [3]string
	var reason string
	gave := false
	for i, ch := range changes {
		if !ch.Deleted {
			for c, value := range ch.Values {
				if value != "" || !d.Partial {
					values[c] = value
				}
			}
			reason, gave = ch.Reason, true
		}
		if i+1 < len(changes) && changes[i+1].Day == ch.Day {
			continue
		}
		if gave {
			h.states = append(h.states, values)
			d.advance(&h, version{ch.Day, forever, values, reason})
		}
		if gave = false; ch.Deleted && len(h.versions) > 0 {
			last := &h.versions[len(h.versions)-1]
			last.to = min(last.to, ch.Day)
		}
	}
	return h
}

func (d Design) advance(h *history, next version) {
	why := []string{"new"}
	if len(h.versions) > 0 {
		last := &h.versions[len(h.versions)-1]
		if !d.tracked(0) && !d.tracked(1) && !d.tracked(2) {
			last.to = forever
			return
		}
		why = nil
		for c, name := range columnNames {
			if d.tracked(c) && last.values[c] != next.values[c] {
				why = append(why, name)
			}
		}
		if last.to != forever {
			why = []string{"returned"}
		} else if why == nil {
			return
		}
		last.to = min(last.to, next.from)
	}
	next.reason = cmp.Or(next.reason, strings.Join(why, ","))
	h.versions = append(h.versions, next)
}

// shown returns a version's columns, each type 3 and 6 one followed by its _previous or _current.
func (d Design) shown(h history, v version) (shown []string) {
	for c, scd := range d.Types {
		var had []string
		for _, state := range h.states {
			if state[c] != "" || !d.Partial || had != nil {
				had = append(had, state[c])
			}
		}
		had = append([]string{""}, slices.Compact(had)...)
		earliest, latest, previous := had[min(1, len(had)-1)], had[len(had)-1], had[max(len(had)-2, 0)]
		shown = append(shown, map[int][]string{
			0: {earliest}, 1: {latest}, 2: {v.values[c]}, 3: {latest, previous}, 6: {v.values[c], latest},
		}[scd]...)
	}
	return shown
}

func (d Design) shownNames() (names []string) {
	for c, scd := range d.Types {
		names = append(names, columnNames[c])
		if suffix := map[int]string{3: "_previous", 6: "_current"}[scd]; suffix != "" {
			names = append(names, columnNames[c]+suffix)
		}
	}
	return names
}

// star returns the rows that the dimension's and the fact's queries must give.
func (d Design) star(changes []Change, sales []Sale) (members, facts []string) {
	own := map[string][]Change{}
	for _, ch := range changes {
		own[ch.Member] = append(own[ch.Member], ch)
	}
	histories := map[string]history{}
	for member := range maps.Keys(own) {
		h := d.history(own[member])
		histories[member] = h
		for i, v := range h.versions {
			members = append(members, row(member, i+1, Date(v.from), Date(v.to), v.to == forever, false, v.reason, d.shown(h, v)))
		}
	}
	placed := map[string]bool{}
	for _, s := range sales {
		versions, number := histories[s.Member].versions, 1
		for i, v := range versions {
			if v.from <= s.Day {
				number = i + 1
			}
		}
		facts = append(facts, row(s.Number, s.Member, number))
		if s.Member != "" && versions == nil && !placed[s.Member] {
			placed[s.Member] = true
			unknown := slices.Repeat([]string{"Unknown"}, len(d.shownNames()))
			members = append(members, row(s.Member, 1, Date(beginning), Date(forever), true, true, "", unknown))
		}
	}
	return slices.Sorted(slices.Values(members)), slices.Sorted(slices.Values(facts))
}

// Date writes a day.
func Date(day int) string {
	switch day {
	case beginning:
		return "1900-01-01"
	case forever:
		return "9999-12-31"
	}
	return time.Date(2026, 1, day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

// row writes values as harness.Rows does.
func row(values ...any) string {
	var texts []string
	for _, value := range values {
		list, ok := value.([]string)
		if !ok {
			list = []string{fmt.Sprint(value)}
		}
		for _, text := range list {
			texts = append(texts, cmp.Or(text, "∅"))
		}
	}
	return strings.Join(texts, "|")
}
