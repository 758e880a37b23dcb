package csv

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk/column"
)

var (
	errTooWide  = fmt.Errorf("the row has more than the limit of %d columns", format.MaxColumns)
	errUnclosed = errors.New("a quote is never closed; close it, or set quotes: false if the file does not quote its fields")
	errBadQuote = errors.New("text follows a closing quote; double each quote inside a quoted field, " +
		"or set quotes: false if the file does not quote its fields")
)

// place is how far the search for rows has come.
type place struct {
	records  []uint32 // those that are left
	oddities []uint32 // likewise
	first    uint32   // the index of the next record's first field
	line     int64
}

// findRows lists the rows of an indexed chunk, and returns the faults of those that are unreadable.
func (t *table) findRows(w *workspace, line int64) (bad []column.Fault, err error) {
	room := len(w.records)
	w.rows, w.firsts, w.lines = slices.Grow(w.rows[:0], room), slices.Grow(w.firsts[:0], room), slices.Grow(w.lines[:0], room)
	w.escaped = w.escaped[:0]
	p := &place{records: w.records, oddities: w.oddities, line: line}
	for t.addPlainRows(w, p); len(p.records) > 0; t.addPlainRows(w, p) {
		reason, err := t.addRow(w, p)
		if err != nil {
			return nil, err
		} else if row := len(w.rows) - 1; reason != nil {
			w.firsts[row], bad = unreadable, append(bad, column.Fault{Row: row, Err: reason})
		}
	}
	switch {
	case w.tooWide:
		err = fmt.Errorf("%s:%d: %w", t.req.Origin, p.line, errTooWide)
	case int(w.breaks[p.first]+1) < len(w.data):
		err = fmt.Errorf("%s:%d: %w", t.req.Origin, p.line, errUnclosed)
	}
	return bad, err
}

// addPlainRows takes records for as long as there is nothing to say about them.
func (t *table) addPlainRows(w *workspace, p *place) {
	if w.multiline {
		return
	}
	odd := uint32(math.MaxUint32)
	if len(p.oddities) > 0 {
		odd = p.oddities[0]
	}
	first, line, taken, n := p.first, p.line, 0, len(w.rows)
	rows, firsts, lines := w.rows[:n+len(p.records)], w.firsts[:n+len(p.records)], w.lines[:n+len(p.records)]
	for ; taken < len(p.records); taken++ {
		last := p.records[taken]
		start, end := w.breaks[first]+1, w.breaks[last]
		if start < end {
			if last-first != t.width || odd < end || !t.startsValue(w.data[start], w.data[start+1]) {
				break
			}
			rows[n], firsts[n], lines[n] = column.Span{Start: start, End: end}, first, line
			n++
		}
		if first = last; w.data[end] == t.lineEnd {
			line++
		}
	}
	w.rows, w.firsts, w.lines = rows[:n], firsts[:n], lines[:n]
	p.records, p.first, p.line = p.records[taken:], first, line
}

// addRow takes any one record. It adds a row unless that is blank, and returns the reason if it is unreadable.
func (t *table) addRow(w *workspace, p *place) (reason, err error) {
	data, last := w.data, p.records[0]
	start, end, more, odd := w.breaks[p.first]+1, w.breaks[last], 0, 0
	if w.multiline {
		more = bytes.Count(data[start:end], []byte{t.lineEnd})
	}
	for odd < len(p.oddities) && p.oddities[odd] < end {
		odd++
	}
	if start < end && (t.startsValue(data[start], data[start+1]) || !t.blank(w, p.first, last)) {
		switch {
		case odd > 0 && !t.wellQuoted(data, p.oddities[:odd]):
			if reason = errBadQuote; more > 0 { // the lines in between may well be rows of their own
				return nil, fmt.Errorf("%s:%d: %w", t.req.Origin, p.line, errUnclosed)
			}
		case last-p.first != t.width:
			reason = t.errWidth(last-p.first, more)
		case odd > 0:
			w.escaped = append(w.escaped, uint32(len(w.rows)))
		}
		w.rows, w.firsts, w.lines = append(w.rows, column.Span{Start: start, End: end}), append(w.firsts, p.first), append(w.lines, p.line)
	}
	if p.line += int64(more); data[end] == t.lineEnd {
		p.line++
	}
	p.records, p.oddities, p.first = p.records[1:], p.oddities[odd:], last
	return reason, nil
}

func (t *table) errWidth(fields uint32, moreLines int) error {
	reason := fmt.Sprintf("the row has %d fields and the header %d", fields, t.width)
	if moreLines > 0 {
		return fmt.Errorf("%s; quotes make it %d lines long, so look for one that is not closed", reason, moreLines+1)
	}
	if fields > t.width {
		return fmt.Errorf("%s; put quotes around any value that holds %q", reason, string(t.delimiter))
	}
	return errors.New(reason)
}

// startsValue reports whether a record's first two bytes show that it is not blank.
func (t *table) startsValue(char, next byte) bool {
	if char == t.quote {
		char = next
	}
	return char > ' ' && char != t.delimiter && char != t.quote
}

// blank reports whether some fields hold nothing but blanks.
func (t *table) blank(w *workspace, first, last uint32) bool {
	for i := first; i < last; i++ {
		field := bytes.TrimSpace(w.field(w.data, i))
		if len(field) > 0 && (len(field) != 2 || field[0] != t.quote || field[1] != t.quote) {
			return false
		}
	}
	return true
}

// wellQuoted reports whether each oddity is the second quote of a pair, or spaces that end the field.
func (t *table) wellQuoted(data []byte, oddities []uint32) bool {
	for _, at := range oddities {
		if data[at] == t.quote {
			continue
		}
		for data[at] == ' ' {
			at++
		}
		if data[at] != t.delimiter && !isLineEnd(data[at]) {
			return false
		}
	}
	return true
}
