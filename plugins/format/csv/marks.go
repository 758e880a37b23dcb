package csv

import (
	"bytes"
	"fmt"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk/column"
)

// refuseDoubtfulPoints gives each column of numbers a fault for its first point that may group thousands.
func (t *table) refuseDoubtfulPoints(w *workspace, rows *format.Rows) {
	if d := t.req.Dialect; t.delimiter == ',' || d.DecimalComma || d.DecimalPoint {
		return
	}
	for field, col := range t.columns {
		if kind := t.req.Fields[field].Type.Kind; col < 0 || !kind.IsInteger() && kind != column.Decimal && kind != column.Double {
			continue
		}
		t.findCells(w, uint32(col), 0, len(w.rows))
		if row := t.doubtfulPoint(w); row >= 0 {
			cell := w.cells[row]
			rows.Fault(row, field, fmt.Errorf("%s %w", column.Quote(w.data[cell.Start:cell.End]), column.ErrDecimalMark))
		}
	}
}

// doubtfulPoint returns the first row of w.cells with a number such as 1.234 whose point may group thousands, or -1.
//
// A program that puts commas between fields writes decimal points. Otherwise a value such as 0.5 in the same column
// settles it. Failing that, 12,5 in any column of the chunk casts doubt, and so do semicolons alone, which
// spreadsheets write where the comma is the decimal mark.
func (t *table) doubtfulPoint(w *workspace) int {
	doubtful := -1
	for row, cell := range w.cells {
		value := w.data[cell.Start:cell.End]
		if bytes.IndexByte(value, '.') < 0 {
			continue
		}
		switch point, comma := column.DecimalMarks(value); {
		case point && !comma:
			return -1
		case point && doubtful < 0:
			doubtful = row
		}
	}
	if doubtful < 0 {
		return -1
	}
	points, commas := t.marksInUse(w)
	if commas || t.delimiter == ';' && !points {
		return doubtful
	}
	return -1
}

// marksInUse reports whether any field of the chunk is a number only with a decimal point, or only with a comma.
func (t *table) marksInUse(w *workspace) (points, commas bool) {
	var value []byte
	for i := range uint32(w.unfinished()) {
		value = t.appendValue(value[:0], w.field(w.data, i))
		point, comma := column.DecimalMarks(value)
		points, commas = points || point && !comma, commas || comma && !point
	}
	return points, commas
}
