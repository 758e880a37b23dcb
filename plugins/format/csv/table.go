package csv

import (
	"bytes"
	"math"
	"slices"
	"sync"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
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
	cells   []column.Span // some of one column

	quoted, hasNUL bool // the chunk has a quote; a NUL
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
	w.quoted, w.hasNUL = bytes.IndexByte(w.data, t.quote) >= 0, bytes.IndexByte(w.data, 0) >= 0
	t.refuseDoubtfulPoints(w, rows)
	for from := 0; from < count; from += tileRows {
		t.convert(w, rows, from, min(from+tileRows, count))
	}
	rows.Keep(w.data, w.rows)
	return rows.Finish(count)
}

// tileRows rows are converted together, a column at a time. Their text stays in the cache from one column to the next.
const tileRows = 256

func (t *table) convert(w *workspace, rows *format.Rows, from, to int) {
	for field, col := range t.columns {
		if col < 0 {
			continue
		}
		t.findCells(w, uint32(col), from, to)
		c := rows.Converter(field)
		if !w.hasNUL {
			rows.Faults(field, c.ParseCells(w.data, w.cells))
			continue
		}
		for i, cell := range w.cells {
			if err := c.Parse(w.data[cell.Start:cell.End]); err != nil {
				rows.Fault(from+i, field, err)
			}
		}
	}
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

// findCells lists the values of one column in a range of rows. Each step is a loop of its own, which most files skip.
func (t *table) findCells(w *workspace, col uint32, from, to int) {
	w.cells = slices.Grow(w.cells[:0], to-from)[:to-from]
	data, cells := w.data, w.cells
	locate(cells, w.firsts[from:to], w.breaks[min(int(col), len(w.breaks)):])
	if t.padded && col > 0 {
		for row, cell := range cells {
			if cell.Start < cell.End && data[cell.Start] == ' ' {
				cells[row].Start++
			}
		}
	}
	if w.quoted {
		unquote(cells, data, t.quote)
	}
	first, _ := slices.BinarySearch(w.escaped, uint32(from))
	for _, row := range w.escaped[first:] {
		if row -= uint32(from); int(row) >= len(cells) {
			break
		}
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

// locate and unquote are not inlined, so that their variables stay in registers.
//
//go:noinline
func locate(cells []column.Span, firsts, breaks []uint32) {
	cells = cells[:len(firsts)]
	for row, first := range firsts {
		if at := int(first); at+1 < len(breaks) {
			cells[row] = column.Span{Start: breaks[at] + 1, End: breaks[at+1]}
		} else { // unreadable
			cells[row] = column.Span{}
		}
	}
}

//go:noinline
func unquote(cells []column.Span, data []byte, quote byte) {
	for row, cell := range cells {
		if data[cell.Start] == quote && cell.Start < cell.End {
			cells[row] = column.Span{Start: cell.Start + 1, End: cell.End - 1}
		}
	}
}
