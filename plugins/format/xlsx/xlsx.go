// Package xlsx reads a table from a sheet of an Excel workbook.
package xlsx

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"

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
	b, err := open(in, req.Origin)
	if err != nil {
		return err
	}
	defer b.Close()
	d := decoder{req: req}
	if d.table, err = f.findTable(b, req); err == nil {
		d.values, err = newValues(b.File)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", req.Origin, err)
	}
	if d.columns, err = req.Locate(d.names); err != nil && !d.rating.Blank() {
		return fmt.Errorf("%s:%d: sheet %q: %w", req.Origin, d.line, d.name, err)
	}
	for ctx.Err() == nil {
		batch, err := d.batch()
		if err != nil || batch == nil {
			return err
		}
		if err := emit(batch); err != nil {
			return err
		}
	}
	return ctx.Err()
}

type decoder struct {
	*table
	req     format.Request
	values  *values
	columns []int // by field
}

// batchBytes ends a batch early. Many cells can refer to one long text, so a small workbook may hold any amount.
const batchBytes = 4 << 20

// batch returns nil at the end. The rows' records are CSV.
func (d *decoder) batch() (*sdk.Batch, error) {
	rows := format.NewRows(d.req, 0)
	var numbers []int64
	var records []column.Span
	var text bytes.Buffer
	writer := csv.NewWriter(&text)
	spell := func(texts []string) column.Span {
		start := text.Len()
		_ = writer.WriteAll([][]string{append(texts, make([]string, max(len(d.names)-len(texts), 0))...)}) // a buffer never fails
		return column.Span{Start: uint32(start), End: uint32(text.Len() - 1)}
	}
	header := spell(d.names)
	rows.Batch.Header = bytes.Clone(text.Bytes()[:header.End])
	for text.Reset(); len(numbers) < format.BatchRows && text.Len() < batchBytes; d.drop(1) {
		next, err := d.peek(2)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", d.req.Origin, err)
		}
		if len(next) == 0 {
			break
		}
		r, texts := next[0], next[0].texts()
		if len(next) == 1 && d.req.Totals.Applies(texts) {
			if d.req.Totals == format.SkipTotals {
				continue
			}
			rows.Fault(len(numbers), sdk.WholeRow, format.ErrTotals)
			r.cells = nil
		}
		d.convert(rows, len(numbers), r.cells)
		numbers, records = append(numbers, r.number), append(records, spell(texts))
	}
	if len(numbers) == 0 {
		return nil, nil
	}
	rows.Number(numbers)
	rows.Keep(text.Bytes(), records)
	return rows.Finish(len(numbers))
}

func (d *decoder) convert(rows *format.Rows, row int, cells []cell) {
	for field, col := range d.columns {
		c := rows.Converter(field)
		if col < 0 || col >= len(cells) || d.req.IsNull([]byte(cells[col].raw)) {
			c.AppendNull()
		} else if err := d.values.convert(c, cells[col]); err != nil {
			rows.Fault(row, field, err)
		}
	}
}
