package csv

import (
	"bytes"

	"github.com/starload/starload/sdk/column"
)

// doubtfulPoint returns the first row of w.cells with a number such as 1.234 whose point may group thousands, or -1.
//
// A program that puts commas between fields writes decimal points. Otherwise a value such as 0.5 in the same column
// settles it. Failing that, 12,5 in any column of the chunk casts doubt, and so do semicolons alone, which
// spreadsheets write where the comma is the decimal mark.
func (t *table) doubtfulPoint(w *workspace, kind column.Kind) int {
	numeric := kind.IsInteger() || kind == column.Decimal || kind == column.Double
	if d := t.req.Dialect; !numeric || t.delimiter == ',' || d.DecimalComma || d.DecimalPoint {
		return -1
	}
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
