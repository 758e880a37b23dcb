package draft

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/starload/starload/sdk/column"
)

// chooseTypes types every column. How numbers and dates are spelled is a setting of a file source, so it is chosen
// for each table, by its own values if they tell, and else by the other tables'.
func chooseTypes(tables []*table, timezone string) {
	var all []*profile
	for _, t := range tables {
		all = append(all, t.columns...)
	}
	for _, t := range tables {
		var s spelling
		if t.plugin == "file" {
			hasCommas := t.any(func(p *profile) bool { return p.trials.comma.holds() && p.digits.comma.marked })
			s.comma = cmp.Or(commaLead(t.columns), lead(t.DecimalComma, !hasCommas && !t.DecimalComma), commaLead(all)) > 0
			american := strings.HasPrefix(timezone, "America/") || strings.HasPrefix(timezone, "US/")
			s.order = "dmy"
			if cmp.Or(dayLead(t.columns), dayLead(all), lead(t.DecimalComma, american)) < 0 {
				s.order = "mdy"
			}
		}
		for _, p := range t.columns {
			p.choose(t, s)
		}
		if t.plugin == "file" {
			t.spell(s)
		}
		t.chooseNulls()
	}
}

type spelling struct {
	comma bool
	order string // empty for a source that has no such setting
}

func lead(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// commaLead counts the columns that are numbers only with a decimal comma, less those that are only with a point.
func commaLead(columns []*profile) (n int) {
	for _, p := range columns {
		if !p.isCode() {
			n += lead(p.trials.comma.holds(), p.trials.point.holds())
		}
	}
	return n
}

// dayLead counts the columns that are dates only if the day comes first, less those that are only if the month does.
func dayLead(columns []*profile) (n int) {
	for _, p := range columns {
		n += lead(p.trials.dmy.holds(), p.trials.mdy.holds())
	}
	return n
}

func (p *profile) isCode() bool { return p.digits.padded || p.has(codeWords) && !p.has(timeWords) }

func (p *profile) choose(t *table, s spelling) {
	if !p.Untyped {
		if p.typ = p.Type; p.typ.Kind.IsTime() {
			p.trial = p.trials.iso
		}
		return
	}
	number, digits := p.trials.point, p.digits.point
	if s.comma {
		number, digits = p.trials.comma, p.digits.comma
	}
	moment := map[string]*trial{"": p.trials.iso, "dmy": p.trials.dmy, "mdy": p.trials.mdy}[s.order]
	short := slices.DeleteFunc(slices.Clone(p.trials.short), func(t *trial) bool { return !t.holds() })
	switch {
	case p.values == 0:
		p.comment = "guess: it has no values"
	case p.currency != "" && !number.holds():
		p.explainText(t, number, moment)
	case p.currency != "":
		p.trial, p.typ = number, p.numberType(digits, t.cut)
	case moment.holds() && (!number.holds() || p.has(timeWords)):
		p.takeTime(moment)
	case len(short) > 0:
		if p.takeTime(short[0]); len(short) > 1 {
			if s.order == "mdy" {
				p.takeTime(short[1])
			}
			p.comment = t.check(fmt.Sprintf("the dates in %s fit both %%d/%%m/%%y and %%m/%%d/%%y", p.Name))
		}
	case p.trials.boolean.holds() && (!number.holds() && (p.longest > 1 || p.distinct() > 1) || p.startsWith(flagWords)):
		p.typ = column.Boolean.Type()
	case number.holds() && p.digits.padded && digits.fraction == 0:
		p.comment = "text keeps its leading zeros and signs"
	case number.holds() && (p.has(codeWords) || p.isID() && (p.digits.letters || digits.fraction > 0 || digits.whole > 18)):
		p.comment = "guess: a code, though it looks like a number"
	case number.holds():
		p.trial, p.typ = number, p.numberType(digits, t.cut)
	case p.trials.uuid.holds() && p.shortest >= 36: // 32 digits are as likely a hash
		p.typ = column.UUID.Type()
	default:
		p.explainText(t, number, moment)
	}
}

func (p *profile) takeTime(t *trial) {
	if p.trial, p.typ = t, column.Date.Type(); t.clock {
		p.typ = column.Timestamp.Type()
	}
}

// numberType leaves room for values that are still to come, and more if some that exist were not seen.
func (p *profile) numberType(digits extent, cut bool) column.Type {
	const mostScale = 9
	money := p.currency != "" || p.has(moneyWords) && !p.isID() && !p.has(countWords)
	switch {
	case p.digits.letters || digits.whole > 28 || digits.fraction > 4 && !money:
		return column.Double.Type()
	case cut && !p.isID():
		return column.DecimalType(column.MaxPrecision, 10)
	case digits.fraction == 0 && !money && (!digits.marked || p.isID()) && digits.whole <= 18:
		if digits.whole > 6 || p.isID() {
			return column.BigInt.Type()
		}
		return column.Int.Type()
	}
	scale, precision := min(max(digits.fraction, 2), mostScale), 18
	if !money {
		scale = 4
	}
	if digits.fraction > scale {
		p.comment = fmt.Sprintf("guess: money, so digits past the %dth decimal place are rounded off", scale)
	}
	if digits.whole+2+scale > precision {
		precision = column.MaxPrecision
	}
	return column.DecimalType(int32(precision), int32(scale))
}

// explainText says why a column that was surely meant to have a type has none.
func (p *profile) explainText(t *table, number, moment *trial) {
	nearly := func(t *trial) bool { return t.alive() && t.fits > 2*t.misfits }
	switch {
	case nearly(moment) && !nearly(number):
		p.comment = t.check(fmt.Sprintf("%s stays text, since %s is not a date", p.Name, moment.misfit))
	case !p.isCode() && !p.isID() && (nearly(number) || p.endsWith(moneyWords)):
		p.comment = t.check(fmt.Sprintf("%s stays text, since %s is not a number", p.Name, number.misfit))
	}
}

// spell adds the settings that the chosen types need.
func (t *table) spell(s spelling) {
	var marked, unordered []string
	doubtful := t.DecimalComma
	for _, p := range t.columns {
		switch ts := p.trials; {
		case p.trial == nil || !p.Untyped:
		case p.trial == ts.comma || p.trial == ts.point:
			if p.digits.comma.marked || p.digits.point.marked && (s.comma || t.DecimalComma || ts.comma.holds()) {
				marked, doubtful = append(marked, p.Name), doubtful || p.digits.comma.marked
			}
		case (p.trial == ts.dmy || p.trial == ts.mdy) && !ts.iso.holds():
			unordered = append(unordered, p.Name)
		}
	}
	if marked != nil {
		mark := setting{name: "decimal", value: `"."`}
		if s.comma {
			mark.value = `","`
		}
		if commaLead(t.columns) == 0 && doubtful {
			mark.comment = t.check(fmt.Sprintf(`the decimal mark in %s could be "." or ","; it was taken for %s`, and(marked), mark.value))
		}
		t.source = append(t.source, mark)
	}
	if unordered != nil {
		order := setting{name: "date_order", value: s.order}
		if dayLead(t.columns) == 0 {
			order.comment = t.check(fmt.Sprintf("the dates in %s could be day first (dmy) or month first (mdy); they were taken for %s", and(unordered), s.order))
		}
		t.source = append(t.source, order)
	}
}

// chooseNulls lists the words that stand for null among numbers and dates. The list holds for all columns, so a
// word that may be real in another, as NA is among countries, is left out of it, and those columns are lenient.
func (t *table) chooseNulls() {
	nulls := map[string]bool{}
	for _, p := range t.columns {
		for word := range p.nullWords {
			if p.typ.Kind != column.Text || word == "NULL" || word == `\N` {
				nulls[word] = true
			}
		}
	}
	for _, p := range t.columns {
		for word := range p.nullWords {
			if t.plugin != "file" || p.mayMean(word) {
				delete(nulls, word)
			}
		}
	}
	for _, p := range t.columns {
		for _, word := range slices.Sorted(maps.Keys(p.nullWords)) {
			if !nulls[word] && p.typ.Kind == column.Text {
				continue
			}
			if p.nullify(word); !nulls[word] {
				p.lenient, p.comment = true, cmp.Or(p.comment, fmt.Sprintf("guess: %q stands for null", word))
			}
		}
		if p.faults > 0 {
			p.lenient, p.comment = true, t.check(fmt.Sprintf("unreadable values of %s become null, as %s", p.Name, p.fault))
		}
	}
	if len(nulls) > 0 {
		t.source = append(t.source, setting{"null_values", list(slices.Sorted(maps.Keys(nulls))), "guess: this stands for null, in every column"})
	}
}

// mayMean reports whether a column's word for null could be one of its values.
func (p *profile) mayMean(word string) bool {
	const longestCode = 5
	return p.typ.Kind == column.Text && p.values > 0 &&
		(strings.EqualFold(word, "NA") && p.longest <= longestCode || strings.EqualFold(word, "none"))
}

func (p *profile) nullify(word string) {
	p.nulls += p.nullWords[word]
	hash := xxh3.HashString(word)
	for i := range p.hashes {
		if p.hashes[i] == hash {
			p.hashes[i] = 0
		}
	}
}
