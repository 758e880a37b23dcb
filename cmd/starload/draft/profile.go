package draft

import (
	"bytes"
	"fmt"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/zeebo/xxh3"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// profile is what reading a column found, and then what the draft makes of it.
type profile struct {
	sdk.InputColumn
	words []string // of its name

	values, nulls     int            // values leaves out the null words
	nullWords         map[string]int // such as NA
	shortest, longest int
	faults            int // values that are not even text, as a spreadsheet's errors are
	fault             string
	hashes            []uint64 // of the sampled rows; 0 for null
	currency          string   // the sign that its numbers have
	digits            digitCounts
	trials            trials

	name    string // in the pipeline
	typ     column.Type
	trial   *trial // that gave the type, or nil
	lenient bool
	comment string
	omitted bool // a lookup or another table stands for it
}

// trial is the attempt to read a column in one way.
type trial struct {
	kind    column.Kind
	dialect column.Dialect

	fits, misfits int
	misfit        string // the first, with its position
	first, last   int64  // of times
	clock         bool   // some time is not a plain date
}

// trials are all the ways in which a column may be read.
type trials struct {
	point, comma  *trial
	iso, dmy, mdy *trial // iso takes all spellings that leave no doubt
	short         []*trial
	boolean, uuid *trial
	all           []*trial
}

// oddZone is one in which midnight on the wall is no midnight in UTC, which tells a date from an instant.
var oddZone = time.FixedZone("", 60)

const oddOffset = 60_000_000 // microseconds

func newProfile(c sdk.InputColumn) *profile {
	p := &profile{InputColumn: c, words: words(c.Name), nullWords: map[string]int{}, shortest: math.MaxInt}
	ts := &p.trials
	try := func(kind column.Kind, dialect column.Dialect) *trial {
		dialect.Zone = oddZone
		t := &trial{kind: kind, dialect: dialect, first: math.MaxInt64, last: math.MinInt64}
		if c.Untyped || c.Type.Kind.IsTime() && kind == column.Timestamp && dialect.DateOrder == "" {
			ts.all = append(ts.all, t)
		}
		return t
	}
	ts.point, ts.comma = try(column.Double, column.Dialect{DecimalPoint: true}), try(column.Double, column.Dialect{DecimalComma: true})
	ts.iso = try(column.Timestamp, column.Dialect{})
	ts.dmy, ts.mdy = try(column.Timestamp, column.Dialect{DateOrder: "dmy"}), try(column.Timestamp, column.Dialect{DateOrder: "mdy"})
	ts.boolean, ts.uuid = try(column.Boolean, column.Dialect{}), try(column.UUID, column.Dialect{})
	if c.Untyped && p.has(timeWords) { // a year of two digits could also be the end of a version number
		for _, layout := range []string{"%d.%m.%y", "%d-%b-%y", "%d/%m/%y", "%m/%d/%y"} {
			ts.short = append(ts.short, try(column.Timestamp, column.Dialect{Format: layout}))
		}
	}
	return p
}

// add takes some rows of a batch's column.
func (p *profile) add(batch *sdk.Batch, texts arrow.Array, rows []int32, sample bool) {
	v, kept := column.View(texts), make([]int32, 0, len(rows))
	numeric := p.Untyped && (p.trials.point.alive() || p.trials.comma.alive())
	for _, row := range rows {
		var text []byte
		if !v.IsNull(int(row)) {
			text = v.Bytes(int(row))
		}
		trimmed, hash := bytes.TrimSpace(text), uint64(0)
		if len(trimmed) > 0 {
			hash = xxh3.Hash(trimmed)
		}
		if sample {
			p.hashes = append(p.hashes, hash)
		}
		switch {
		case len(trimmed) == 0:
			p.nulls++
		case p.Untyped && column.IsNullWord(text):
			p.nullWords[string(text)]++
		default:
			kept = append(kept, row)
			p.shortest, p.longest = min(p.shortest, len(trimmed)), max(p.longest, len(trimmed))
			if numeric {
				p.digits.add(trimmed)
			}
		}
	}
	values := p.withoutCurrency(column.Take(texts, kept))
	p.values += len(kept)
	for _, t := range p.trials.all {
		t.add(values, func(i int) string {
			return fmt.Sprintf("%s at %s", column.Quote(v.Bytes(int(kept[i]))), batch.Position(int(kept[i])))
		})
	}
}

// strays is the most misfits that still leave a column looking as if it were meant to have a type.
const strays = 10

func (t *trial) alive() bool { return t.misfits <= strays }

// holds reports whether there were values, and all fit.
func (t *trial) holds() bool { return t.fits > 0 && t.misfits == 0 }

// add goes in growing steps, since a misfit costs far more than a fit.
func (t *trial) add(texts arrow.Array, describe func(i int) string) {
	for from, step := 0, 2*strays; from < texts.Len() && t.alive(); from, step = from+step, 8*step {
		values, faults := column.Cast(array.NewSlice(texts, int64(from), int64(min(from+step, texts.Len()))), t.kind.Type(), t.dialect)
		if len(faults) > 0 && t.misfits == 0 {
			t.misfit = describe(from + faults[0].Row)
		}
		t.fits, t.misfits = t.fits+values.Len()-len(faults), t.misfits+len(faults)
		for v, i := column.View(values), 0; t.kind == column.Timestamp && i < v.Len(); i++ {
			if !v.IsNull(i) {
				wall := v.Int(i) + oddOffset
				t.first, t.last, t.clock = min(t.first, wall), max(t.last, wall), t.clock || wall%column.MicrosPerDay != 0
			}
		}
	}
}

// digitCounts measures values that may be numbers, for either decimal mark.
type digitCounts struct {
	point, comma extent
	padded       bool // some start with a zero or a plus, as codes and phone numbers do
	letters      bool // an exponent, or infinity
}

// extent is the most digits before a mark, and after it less final zeros.
type extent struct {
	whole, fraction int
	marked          bool
}

func (c *digitCounts) add(text []byte) {
	c.padded = c.padded || text[0] == '+' && len(text) > 7 || text[0] == '0' && len(text) > 1 && text[1]-'0' < 10
	c.letters = c.letters || bytes.ContainsFunc(text, func(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' })
	c.point.add(text, '.')
	c.comma.add(text, ',')
}

func (e *extent) add(text []byte, mark byte) {
	whole, fraction := 0, -1
	for _, char := range text {
		switch {
		case char == mark:
			e.marked, fraction = true, 0
		case char-'0' > 9:
		case fraction < 0:
			whole++
		default:
			if fraction++; char != '0' {
				e.fraction = max(e.fraction, fraction)
			}
		}
	}
	e.whole = max(e.whole, whole)
}
