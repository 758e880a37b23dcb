package draft

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

const preamble = `# Drafted by starload init. Read it through, and change what you like.
#   guess:  a choice that was made from the data and the names, which you may know better
#   CHECK:  the same, where a wrong choice would give wrong values
`

// writer builds the file, whose comments no YAML library would lay out as well.
type writer struct {
	strings.Builder
	streams  namespace
	calendar string
}

func (d *drafter) write() {
	w := &writer{streams: namespace{}}
	var dimensions, facts []*table
	var times []*profile
	for _, t := range d.tables {
		if t.fact {
			facts, times = append(facts, t), append(times, t.calendarTimes()...)
		} else {
			dimensions = append(dimensions, t)
		}
	}
	for _, t := range dimensions {
		t.name = w.streams.take(singular(t.words()), "dimension")
	}
	for _, t := range facts {
		t.name = w.streams.take(t.words(), "fact")
	}
	w.calendar = w.streams.take([]string{"day"}, "")

	w.WriteString(preamble)
	for _, doubt := range d.draft.Doubts {
		w.comment(0, "CHECK: "+doubt)
	}
	name := namespace{}.take(words(d.name), "star")
	w.WriteString("\n")
	w.line(0, setting{"name", scalar(name), "the star goes into " + name + ".duckdb"})
	w.line(0, setting{"timezone", scalar(d.Timezone), "guess: the zone of times that carry no offset, and of calendar days"})
	w.comment(0, `warehouse: {plugin: postgres, url: "${DATABASE_URL}"}`)
	if len(dimensions)+len(times) > 0 {
		w.WriteString("\ndimensions:")
	}
	for _, t := range dimensions {
		d.draft.Streams = append(d.draft.Streams, w.stream(t, "dimension"))
	}
	if len(times) > 0 {
		w.WriteString("\n")
		w.line(1, setting{name: w.calendar})
		w.line(2, setting{"calendar", yearsOf(times), "other dates are added as facts bring them"})
		d.draft.Streams = append(d.draft.Streams, Stream{Name: w.calendar, Kind: "calendar"})
	}
	if len(facts) > 0 {
		w.WriteString("\nfacts:")
	}
	for _, t := range facts {
		d.draft.Streams = append(d.draft.Streams, w.stream(t, "fact"))
	}
	for _, t := range d.tables {
		for _, doubt := range slices.Concat(t.omissions, t.checks) {
			if doubt = t.label + ": " + doubt; !slices.Contains(d.draft.Doubts, doubt) {
				d.draft.Doubts = append(d.draft.Doubts, doubt)
			}
		}
	}
	d.draft.Text = w.String()
}

// calendarTimes returns the columns of a fact that are looked up in the calendar.
func (t *table) calendarTimes() []*profile {
	return slices.DeleteFunc(t.eventTimes(), func(p *profile) bool { return p.omitted || !t.fact })
}

// yearsOf returns the calendar's block: the years of some columns, unless stand-ins such as 9999-12-31 are among them.
func yearsOf(times []*profile) string {
	const mostYears = 50
	first, last := 9999, 0
	for _, p := range times {
		if p.trial.fits > 0 {
			first, last = min(first, time.UnixMicro(p.trial.first).UTC().Year()), max(last, time.UnixMicro(p.trial.last).UTC().Year())
		}
	}
	if last < first || last-first > mostYears || first < 1000 {
		return "{}"
	}
	return fmt.Sprintf("{from: %d-01-01, to: %d-12-31}", first, last)
}

func (w *writer) stream(t *table, kind string) Stream {
	w.WriteString("\n")
	w.comment(1, fmt.Sprintf("%s, %s. guess: a %s, since %s", t.label, rowCount(t.rows), kind, t.roleWhy))
	for _, doubt := range t.omissions {
		w.comment(1, "CHECK: "+doubt)
	}
	w.line(1, setting{name: t.name})
	w.block("source", append([]setting{{name: "plugin", value: t.plugin}}, t.source...))

	names := t.nameColumns()
	s := Stream{Name: t.name, Kind: kind, Rows: t.rows}
	if t.fact {
		s.Key = w.grain(t)
	} else {
		s.Key = w.history(t)
	}
	var columns, lookups []setting
	for _, p := range t.where(func(p *profile) bool { return !p.omitted }) {
		columns = append(columns, setting{p.name, t.declaration(p), p.comment})
	}
	lookup := func(role []string, dimension string, by []*profile, comment string) {
		value := fmt.Sprintf("{dimension: %s, by: %s}", scalar(dimension), list(namesOf(by)))
		lookups = append(lookups, setting{names.take(append(role, "key"), ""), value, comment})
		if !slices.Contains(s.Uses, dimension) {
			s.Uses = append(s.Uses, dimension)
		}
	}
	for _, l := range t.links {
		lookup(t.role(l), l.to.name, l.by, l.comment())
	}
	for _, p := range t.calendarTimes() {
		role := slices.DeleteFunc(slices.Clone(p.words), func(word string) bool { return slices.Contains(timeWords, word) })
		if len(t.calendarTimes()) == 1 {
			role = nil
		}
		lookup(append(role, w.calendar), w.calendar, []*profile{p}, "")
	}
	w.block("columns", columns)
	w.block("lookups", lookups)
	return s
}

// role names a lookup for its dimension, or for its column if the table uses that dimension more than once.
func (t *table) role(l link) []string {
	if slices.ContainsFunc(t.links, func(other link) bool { return other.to == l.to && other.by[0] != l.by[0] }) {
		return l.by[0].subject()
	}
	return []string{l.to.name}
}

// grain writes a fact's time and key. A key that may be unique by chance stays a comment, since rows that share it
// would replace each other.
func (w *writer) grain(t *table) []string {
	if t.time != nil {
		w.line(2, setting{"time", scalar(t.time.name), "guess: lookups take each member as it was at this time"})
	}
	key := namesOf(t.key)
	switch {
	case key == nil || t.versioned:
	case t.weakKey || len(key) == 1 && t.looksUp(t.key[0]):
		w.comment(2, fmt.Sprintf("key: %s  # %s; with it, a row replaces the one with its key", list(key), t.keyWhy))
	default:
		w.line(2, setting{"key", list(key), t.keyWhy + "; a row replaces the one with its key"})
		return key
	}
	return nil
}

// history writes a dimension's key, and what dates its changes.
func (w *writer) history(t *table) []string {
	w.line(2, setting{"key", list(namesOf(t.key)), t.keyWhy})
	switch at := t.changedAt; {
	case at != nil:
		// As a stored column it would open a version each time that it is touched.
		if at.omitted = at.trial.dialect.Format == "" && !slices.Contains(t.key, at); at.omitted {
			at.name = at.Name
		}
		w.line(2, setting{"changed_at", scalar(at.name), "guess: when each change took effect"})
	case t.datedFiles():
		w.line(2, setting{"changed_at", "_file_date", "guess: changes took effect on the date in the file's name"})
	}
	return namesOf(t.key)
}

// nameColumns names the columns in snake case, and returns the names that are taken. One that is not declared goes
// by its name in the source, which no other may then take.
func (t *table) nameColumns() namespace {
	reserved := []string{pipeline.LoadID}
	if !t.fact {
		reserved = append(pipeline.HistoryColumns(), t.name+"_key", t.name+pipeline.ReleaseSuffix)
	}
	names := namespace{}
	for _, name := range reserved {
		names[name] = true
	}
	for _, p := range t.columns {
		switch {
		case p.omitted && t.findsField(strings.Join(p.words, "_"), p):
			p.name = strings.Join(p.words, "_")
		case p.omitted:
			p.name, names[p.Name] = p.Name, true
		}
	}
	declared := t.where(func(p *profile) bool { return !p.omitted })
	// A column that needs no new name keeps it, so that a source's name never means another column.
	unchanged := func(p *profile) bool { return p.Name == strings.Join(p.words, "_") }
	slices.SortStableFunc(declared, func(a, b *profile) int { return lead(unchanged(b), unchanged(a)) })
	for _, p := range declared {
		if slices.Contains(reserved, strings.Join(p.words, "_")) {
			p.name = names.take(append([]string{"source"}, p.words...), "")
		} else {
			p.name = names.take(p.words, "column")
		}
	}
	return names
}

// findsField reports whether a name, and no other column's, finds a column in the source.
func (t *table) findsField(name string, p *profile) bool {
	return sdk.FoldName(name) == sdk.FoldName(p.Name) && name != "" &&
		!t.any(func(other *profile) bool {
			return other != p && strings.Join(other.words, "") == strings.Join(p.words, "")
		})
}

func (t *table) declaration(p *profile) string {
	parts := []string{"type: " + p.typ.String()}
	if p.currency != "" && p.typ.Kind != column.Text {
		parts = append(parts, "expr: "+p.amount())
	} else if p.name != p.Name && !t.findsField(p.name, p) {
		parts = append(parts, "from: "+scalar(p.Name))
	}
	if p.trial != nil && p.trial.dialect.Format != "" && p.typ.Kind != column.Text {
		parts = append(parts, "format: "+scalar(p.trial.dialect.Format))
	}
	if p.lenient {
		parts = append(parts, "lenient: true")
	}
	if len(parts) == 1 {
		return p.typ.String()
	}
	if p.typ.Kind == column.Decimal {
		parts[0] = "type: " + scalar(p.typ.String())
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func namesOf(columns []*profile) (names []string) {
	for _, p := range columns {
		names = append(names, p.name)
	}
	return names
}

func (w *writer) block(name string, lines []setting) {
	if len(lines) > 0 {
		w.line(2, setting{name: name})
	}
	for _, s := range lines {
		w.line(3, s)
	}
}

func (w *writer) line(depth int, s setting) {
	w.WriteString(strings.TrimRight(strings.Repeat("  ", depth)+scalar(s.name)+": "+s.value, " "))
	if s.comment == "" {
		w.WriteString("\n")
		return
	}
	w.comment(1, s.comment)
}

// comment keeps to one line, whatever the data that it quotes.
func (w *writer) comment(depth int, text string) {
	fmt.Fprintf(w, "%s# %s\n", strings.Repeat("  ", depth), strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text))
}
