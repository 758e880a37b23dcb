package csv

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

var (
	errTooWide  = fmt.Errorf("the row has more than the limit of %d columns", format.MaxColumns)
	errUnclosed = errors.New("a quote is never closed; close it, or set quotes: false if the file does not quote its fields")
	errBadQuote = errors.New("text follows a closing quote; double each quote inside a quoted field, " +
		"or set quotes: false if the file does not quote its fields")
)

// table decodes the rows below one header.
type table struct {
	syntax
	req     format.Request
	header  []byte
	width   uint32
	columns []int // for each field, or -1
	lineEnd byte  // the one that line numbers count
}

func (t *table) chunker() format.Chunker {
	return format.Chunker{Cut: t.cut, Decode: t.decode, LineEnd: t.lineEnd}
}

// workspace is the memory that decoding a chunk needs, and its batch does not.
type workspace struct {
	index
	data    []byte        // the chunk, and after it the values that had to be rewritten
	rows    []column.Span // the records that are not blank
	firsts  []uint32      // for each row, the index of its first field, or unreadable
	lines   []int64       // for each row
	escaped []uint32      // the rows in which a value is not simply what lies between its quotes
	cells   []column.Span // one column
}

const unreadable = math.MaxUint32

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func (t *table) decode(chunk format.Chunk) (*sdk.Batch, error) {
	w := workspaces.Get().(*workspace)
	defer func() { w.data = nil; workspaces.Put(w) }()
	if w.data = chunk.Data; !isLineEnd(w.data[len(w.data)-1]) {
		w.data = append(w.data, '\n')
	}
	w.fill(t.syntax, w.data)
	bad, err := t.findRows(w, chunk.Line)
	if err == nil && chunk.Last {
		bad = t.setTotalsAside(w, bad)
	}
	count := len(w.rows)
	if err != nil || count == 0 {
		return nil, err
	}

	rows := format.NewRows(t.req, count)
	rows.Batch.Header = t.header
	rows.Number(w.lines)
	rows.Faults(sdk.WholeRow, bad)
	quoted, hasNUL := bytes.IndexByte(w.data, t.quote) >= 0, bytes.IndexByte(w.data, 0) >= 0
	for field, col := range t.columns {
		if col < 0 {
			continue
		}
		t.findCells(w, uint32(col), quoted)
		if row := t.doubtfulPoint(w, t.req.Fields[field].Type.Kind); row >= 0 {
			cell := w.cells[row]
			rows.Fault(row, field, fmt.Errorf("%s %w", column.Quote(w.data[cell.Start:cell.End]), column.ErrDecimalMark))
		}
		c := rows.Converter(field)
		if !hasNUL {
			rows.Faults(field, c.ParseCells(w.data, w.cells))
			continue
		}
		for row, cell := range w.cells {
			if err := c.Parse(w.data[cell.Start:cell.End]); err != nil {
				rows.Fault(row, field, err)
			}
		}
	}
	rows.Keep(w.data, w.rows)
	return rows.Finish(count)
}

// findRows lists the rows of an indexed chunk, and returns the faults of those that are unreadable.
func (t *table) findRows(w *workspace, line int64) (bad []column.Fault, err error) {
	data, breaks, oddities := w.data, w.breaks, w.oddities
	rows, firsts, lines := w.rows[:0], w.firsts[:0], w.lines[:0]
	w.escaped = w.escaped[:0]
	var first uint32
	for _, last := range w.records {
		start, end := breaks[first]+1, breaks[last]
		row, more := len(rows), 0
		if w.multiline {
			more = bytes.Count(data[start:end], []byte{t.lineEnd})
		}
		odd := 0
		for odd < len(oddities) && oddities[odd] < end {
			odd++
		}
		if start < end && (t.startsValue(data[start], data[start+1]) || !t.blank(w, first, last)) {
			rows, firsts, lines = append(rows, column.Span{Start: start, End: end}), append(firsts, first), append(lines, line)
			var reason error
			switch {
			case odd > 0 && !t.wellQuoted(data, oddities[:odd]):
				if reason = errBadQuote; more > 0 { // the lines in between may well be rows of their own
					return nil, fmt.Errorf("%s:%d: %w", t.req.Origin, line, errUnclosed)
				}
			case last-first != t.width:
				reason = t.errWidth(last-first, more)
			case odd > 0:
				w.escaped = append(w.escaped, uint32(row))
			}
			if reason != nil {
				firsts[row], bad = unreadable, append(bad, column.Fault{Row: row, Err: reason})
			}
		}
		if line += int64(more); data[end] == t.lineEnd {
			line++
		}
		first, oddities = last, oddities[odd:]
	}
	w.rows, w.firsts, w.lines = rows, firsts, lines
	switch {
	case w.tooWide:
		err = fmt.Errorf("%s:%d: %w", t.req.Origin, line, errTooWide)
	case int(breaks[first]+1) < len(data):
		err = fmt.Errorf("%s:%d: %w", t.req.Origin, line, errUnclosed)
	}
	return bad, err
}

// setTotalsAside drops the last row, or adds it to the bad ones, if it holds totals.
func (t *table) setTotalsAside(w *workspace, bad []column.Fault) []column.Fault {
	last := len(w.rows) - 1
	if last < 0 || w.firsts[last] == unreadable {
		return bad
	}
	cells := make([]string, t.width)
	for i := range cells {
		cells[i] = string(t.appendValue(nil, w.field(w.data, w.firsts[last]+uint32(i))))
	}
	if !t.req.Totals.Applies(cells) {
		return bad
	}
	w.escaped = slices.DeleteFunc(w.escaped, func(row uint32) bool { return int(row) == last })
	if t.req.Totals == format.SkipTotals {
		w.rows, w.firsts, w.lines = w.rows[:last], w.firsts[:last], w.lines[:last]
		return bad
	}
	w.firsts[last] = unreadable
	return append(bad, column.Fault{Row: last, Err: format.ErrTotals})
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

// findCells lists the values of one column. Each step is a loop of its own, which most files skip.
func (t *table) findCells(w *workspace, col uint32, quoted bool) {
	w.cells = slices.Grow(w.cells[:0], len(w.firsts))[:len(w.firsts)]
	data, cells, breaks := w.data, w.cells, w.breaks
	for row, first := range w.firsts {
		if first == unreadable {
			cells[row] = column.Span{}
		} else {
			cells[row] = column.Span{Start: breaks[first+col] + 1, End: breaks[first+col+1]}
		}
	}
	if t.padded && col > 0 {
		for row, cell := range cells {
			if cell.Start < cell.End && data[cell.Start] == ' ' {
				cells[row].Start++
			}
		}
	}
	if quoted {
		for row, cell := range cells {
			if cell.Start < cell.End && data[cell.Start] == t.quote {
				cells[row] = column.Span{Start: cell.Start + 1, End: cell.End - 1}
			}
		}
	}
	for _, row := range w.escaped {
		if cell := cells[row]; cell.Start > 0 && data[cell.Start-1] == t.quote && bytes.IndexByte(data[cell.Start:cell.End], t.quote) >= 0 {
			start := len(data)
			data = t.appendValue(data, data[cell.Start-1:cell.End+1])
			cells[row] = column.Span{Start: uint32(start), End: uint32(len(data))}
		}
	}
	if w.data = data; len(t.req.NullValues) > 0 {
		for row, cell := range cells {
			if t.req.IsNull(data[cell.Start:cell.End]) {
				cells[row] = column.Span{}
			}
		}
	}
}
