// Package xlsx reads a table from a sheet of an Excel workbook.
package xlsx

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Format is a [format.Format] that reads [format.Input.At].
type Format struct {
	Sheet string // empty for the one sheet that has the fields
}

// Decode implements [format.Format].
func (f Format) Decode(ctx context.Context, in format.Input, req format.Request, emit format.Emit) error {
	book, err := open(in, req.Origin)
	if err != nil {
		return err
	}
	defer book.Close()
	t, err := f.findTable(book, req)
	if err != nil {
		return fmt.Errorf("%s: %w", req.Origin, err)
	}
	if t.rows == nil {
		return fmt.Errorf("%s: all of its sheets are hidden; set sheet to the one that is meant", req.Origin)
	}
	columns, err := req.Locate(t.names)
	if err != nil && !t.rating.Blank() {
		return fmt.Errorf("%s:%d: sheet %q: %w", req.Origin, t.line, t.sheet, err)
	}
	cells, err := newCells(book, t.sheet)
	if err != nil {
		return fmt.Errorf("%s: sheet %q: %w", req.Origin, t.sheet, err)
	}
	for !t.ended {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := t.decodeBatch(cells, columns, req, emit); err != nil {
			return err
		}
	}
	return nil
}

func open(in format.Input, origin string) (*excelize.File, error) {
	book, err := excelize.OpenReader(in.At, excelize.Options{
		RawCellValue: true, UnzipSizeLimit: format.MaxUnpacked, UnzipXMLSizeLimit: format.MaxUnpacked,
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w; it must be an xlsx workbook, with no password, that unpacks to at most %d MiB",
			origin, err, format.MaxUnpacked>>20)
	}
	return book, nil
}

// table is a sheet, read as far as some row.
type table struct {
	sheet string
	rows  *excelize.Rows
	ended bool
	read  int64
	ahead func() ([]string, error) // gives the next row, if that has been read already

	// Of the header:
	names  []string
	rating format.Rating
	line   int64
}

func (f Format) findTable(book *excelize.File, req format.Request) (*table, error) {
	sheets := book.GetSheetList()
	if f.Sheet != "" {
		i := slices.IndexFunc(sheets, func(sheet string) bool { return strings.EqualFold(sheet, f.Sheet) })
		if i < 0 {
			return nil, fmt.Errorf("there is no sheet %q among %q", f.Sheet, sheets)
		}
		return openTable(book, sheets[i], req)
	}
	best := &table{}
	for _, sheet := range sheets {
		if visible, err := book.GetSheetVisible(sheet); err == nil && !visible {
			continue
		}
		t, err := openTable(book, sheet, req)
		switch {
		case err != nil:
			return nil, err
		case t.rating.Complete && best.rating.Complete:
			return nil, fmt.Errorf("the sheets %q and %q both have the columns; set sheet to the one that is meant", best.sheet, sheet)
		case best.rows == nil || t.rating.Beats(best.rating):
			best = t
		}
	}
	return best, nil
}

// openTable returns a sheet that is read as far as its header.
func openTable(book *excelize.File, sheet string, req format.Request) (*table, error) {
	t := &table{sheet: sheet}
	if err := t.rewind(book); err != nil {
		return nil, err
	}
	for range format.MaxTitleRows + 1 {
		cells, err := t.next()
		if err != nil {
			return nil, err
		}
		if rating := req.Rate(cells); rating.Beats(t.rating) {
			t.names, t.rating, t.line = cells, rating, t.read
		}
		if t.rating.Complete {
			return t, nil
		}
	}
	err := t.rewind(book)
	for err == nil && t.read < t.line {
		_, err = t.next()
	}
	return t, err
}

// rewind needs no Close for the rows, which are all in memory.
func (t *table) rewind(book *excelize.File) (err error) {
	t.rows, err = book.Rows(t.sheet)
	t.read, t.ended = 0, false
	return err
}

// next returns the next row that is not blank, or nil.
func (t *table) next() ([]string, error) {
	if ahead := t.ahead; ahead != nil {
		t.ahead = nil
		return ahead()
	}
	for t.rows.Next() {
		t.read++
		cells, err := t.rows.Columns()
		size := 0
		for _, cell := range cells {
			size += len(cell)
		}
		if size > format.MaxRecord {
			return nil, format.ErrTooLong
		}
		if err != nil || slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" }) {
			return cells, err
		}
	}
	t.ended = true
	return nil, t.rows.Error()
}

// atLastRow looks ahead.
func (t *table) atLastRow() bool {
	here := t.read
	cells, err := t.next()
	read, ended := t.read, t.ended
	t.read, t.ended, t.ahead = here, false, func() ([]string, error) {
		t.read, t.ended = read, ended
		return cells, err
	}
	return ended
}

func (t *table) decodeBatch(cells *cells, columns []int, req format.Request, emit format.Emit) error {
	rows := format.NewRows(req, 0)
	var lines []int64
	var records []column.Span
	var text bytes.Buffer
	writer := csv.NewWriter(&text)
	if err := writer.WriteAll([][]string{t.names}); err != nil {
		return err
	}
	rows.Batch.Header = bytes.Clone(text.Bytes()[:text.Len()-1])
	for len(lines) < format.BatchRows {
		values, err := t.next()
		if t.ended && err == nil {
			err = cells.marks.seek(math.MaxInt64)
		} else if err == nil {
			err = cells.marks.seek(t.read)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", req.Origin, t.read, err)
		}
		if t.ended {
			break
		}
		totals := req.Totals.Applies(values) && t.atLastRow()
		if totals && req.Totals == format.SkipTotals {
			continue
		} else if totals {
			rows.Fault(len(lines), sdk.WholeRow, format.ErrTotals)
		}
		for field, col := range columns {
			c := rows.Converter(field)
			if totals || col < 0 || col >= len(values) || req.IsNull([]byte(values[col])) {
				c.AppendNull()
			} else if err := cells.convert(c, col, values[col]); err != nil {
				rows.Fault(len(lines), field, err)
			}
		}
		start := text.Len()
		for len(values) < len(t.names) { // a workbook leaves out a row's last empty cells
			values = append(values, "")
		}
		if err := writer.WriteAll([][]string{values}); err != nil {
			return err
		}
		lines, records = append(lines, t.read), append(records, column.Span{Start: uint32(start), End: uint32(text.Len() - 1)})
	}
	if len(lines) == 0 {
		return nil
	}
	rows.Number(lines)
	rows.Keep(text.Bytes(), records)
	batch, err := rows.Finish(len(lines))
	if err != nil {
		return err
	}
	return emit(batch)
}
