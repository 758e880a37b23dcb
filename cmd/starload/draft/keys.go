package draft

import (
	"fmt"
	"iter"
	"math/bits"
	"regexp"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/starload/starload/sdk/column"
)

// tuples yields a hash of some columns' values in each sampled row: 0 if all are null.
func tuples(columns ...*profile) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for row := range columns[0].hashes {
			var hash uint64
			for _, p := range columns {
				hash = bits.RotateLeft64(hash*0x9e3779b97f4a7c15, 29) + p.hashes[row]
			}
			if !yield(hash) {
				return
			}
		}
	}
}

// valuesOf returns the different values of some columns, null aside.
func valuesOf(columns ...*profile) map[uint64]bool {
	set := map[uint64]bool{}
	for hash := range tuples(columns...) {
		set[hash] = true
	}
	delete(set, 0)
	return set
}

func (p *profile) distinct() int { return len(valuesOf(p)) }

func unique(columns ...*profile) bool {
	seen := map[uint64]bool{}
	for hash := range tuples(columns...) {
		if seen[hash] {
			return false
		}
		seen[hash] = true
	}
	return true
}

// identifies reports whether a column is of a kind that tells things apart, rather than measures them.
func (p *profile) identifies() bool {
	kind := p.typ.Kind
	return kind == column.Text || kind == column.UUID || kind.IsInteger() && !p.isMeasure() || kind == column.Decimal && p.isID()
}

func (p *profile) isMeasure() bool {
	kind := p.typ.Kind
	return !p.isID() && (kind == column.Decimal || kind == column.Double || kind.IsInteger() && (p.has(countWords) || p.has(moneyWords)))
}

func (t *table) where(test func(*profile) bool) []*profile {
	return slices.DeleteFunc(slices.Clone(t.columns), func(p *profile) bool { return !test(p) })
}

func (t *table) any(test func(*profile) bool) bool { return slices.ContainsFunc(t.columns, test) }

// findKey looks for the natural key: the declared one, or else the likeliest of the column sets that never repeat.
func (t *table) findKey(all []*table) {
	if changes := t.where(func(p *profile) bool { return p.typ.Kind.IsTime() && p.has(changeWords) && p.nulls == 0 }); len(changes) > 0 {
		t.changedAt = changes[0]
	}
	if t.takeDeclaredKey() {
		return
	}
	foreign := func(p *profile) bool {
		return !p.names(t) && slices.ContainsFunc(all, func(other *table) bool { return other != t && p.names(other) })
	}
	usable := t.where(func(p *profile) bool { return p.nulls == 0 && (p.identifies() || p.typ.Kind.IsTime()) })
	var singles []*profile
	for _, likely := range []func(*profile) bool{
		func(p *profile) bool { return p.isID() && (p.names(t) || len(p.subject()) == 0) },
		func(p *profile) bool { return p.isID() && slices.Index(t.columns, p) < 3 && !p.has(lineWords) },
		func(p *profile) bool { return p == t.columns[0] },
	} {
		for _, p := range usable {
			if likely(p) && p.identifies() && !foreign(p) && !slices.Contains(singles, p) {
				singles = append(singles, p)
			}
		}
	}
	for i, p := range singles {
		switch {
		case unique(p):
			const convincing = 100
			t.takeKey(!p.isID() || !p.names(t) && len(p.subject()) > 0 && t.rows < convincing, p)
		case i > 0:
			continue
		case t.changedAt != nil && unique(p, t.changedAt), t.fileOf != nil && unique(p, t.fileOf):
			t.key, t.versioned, t.weakKey = []*profile{p}, true, true
			t.keyWhy = "guess: it repeats only in different files or at different times of change"
		default:
			continue
		}
		return
	}
	t.findCompositeKey(usable)
}

func (t *table) takeDeclaredKey() bool {
	for _, name := range t.declaredKey {
		t.key = append(t.key, t.where(func(p *profile) bool {
			return p.Name == name && p.typ.Kind != column.Double && p.typ.Kind != column.JSON
		})...)
	}
	if t.keyWhy = "the primary key"; len(t.key) < len(t.declaredKey) {
		t.key = nil
	}
	return t.key != nil
}

func (t *table) takeKey(weak bool, key ...*profile) {
	t.key, t.weakKey = key, weak || !t.whole()
	if t.keyWhy = fmt.Sprintf("guess: unique in all %s", rowCount(t.rows)); !t.whole() {
		t.keyWhy = fmt.Sprintf("guess: unique in the first %s", rowCount(t.sampled))
	}
}

func rowCount(n int) string {
	if n == 1 {
		return "1 row"
	}
	return humanize.Comma(int64(n)) + " rows"
}

// findCompositeKey tries pairs and then triples of the columns that are likeliest to be in a key.
func (t *table) findCompositeKey(usable []*profile) {
	const mostTried = 7
	rank := func(p *profile) int {
		return slices.Index([]bool{
			p == t.columns[0] && p.isID(), p.has(lineWords), p.isID() || p.names(t), p.typ.Kind.IsTime(),
			p.typ.Kind == column.Text && !p.has(labelWords), true,
		}, true)
	}
	slices.SortStableFunc(usable, func(a, b *profile) int { return rank(a) - rank(b) })
	usable = usable[:min(len(usable), mostTried)]
	for size := 2; size <= 3; size++ {
		for set := range 1 << len(usable) { // in this order, a set of likelier columns comes first
			key := t.where(func(p *profile) bool { i := slices.Index(usable, p); return i >= 0 && set&(1<<i) != 0 })
			if len(key) == size && unique(key...) {
				t.takeKey(!t.evident(key), key...)
				return
			}
		}
	}
}

// evident reports whether names bear out a composite key: it is an identifier and a line number, or is all the
// identifiers of a table that has no time.
func (t *table) evident(key []*profile) bool {
	return len(key) == 2 && key[0].isID() && key[1].has(lineWords) || slices.Equal(key, t.where((*profile).isID)) && len(t.eventTimes()) == 0
}

var dateInPath = regexp.MustCompile(`\d{4}-\d\d-\d\d`)

// datedFiles reports whether each of the table's files has a date in its path.
func (t *table) datedFiles() bool {
	return t.files != nil && !slices.ContainsFunc(t.files, func(name string) bool { return !dateInPath.MatchString(name) })
}
