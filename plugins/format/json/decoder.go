package json

import (
	"bytes"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Decoder makes batches of JSON records, one after another. It copies what it is given. It is not safe for
// concurrent use.
//
// An absent value, null and "" are null. Read as text, a number or boolean is its literal, and an object or array its
// canonical JSON. No number passes through a float.
type Decoder struct {
	req     format.Request
	scanner *Scanner
	fields  []cells
	seen    []bool // some record has had the field, in any batch

	data    []byte // the records, and the text of strings that had escapes
	records []column.Span
	numbers []int64
	bad     []column.Fault
}

// cells are the values of one field, which are converted together when the batch ends.
type cells struct {
	spans []column.Span
	raw   []int // the rows whose span is JSON, and not text
	json  bool  // the field has that type
}

// NewDecoder returns a decoder of the request's fields, whose names are paths as [Scanner] takes them.
func NewDecoder(req format.Request) *Decoder {
	d := &Decoder{req: req, fields: make([]cells, len(req.Fields)), seen: make([]bool, len(req.Fields))}
	paths := make([]string, len(req.Fields))
	for i, f := range req.Fields {
		paths[i], d.fields[i].json = f.Name, f.Type.Kind == column.JSON
	}
	d.scanner = NewScanner(paths...)
	return d
}

// Len returns the rows in the batch.
func (d *Decoder) Len() int { return len(d.records) }

// Add adds the row of a record, which has a number in its origin. One that is not a JSON object is a bad row.
func (d *Decoder) Add(record []byte, number int64) {
	if values, err := d.scanner.Scan(record); err != nil {
		d.AddBad(record, number, err)
	} else {
		d.AddValues(record, number, values)
	}
}

// AddBad adds a row of nulls with a [sdk.WholeRow] fault.
func (d *Decoder) AddBad(record []byte, number int64, reason error) {
	d.bad = append(d.bad, column.Fault{Row: d.Len(), Err: reason})
	d.keep(record, number)
	for i := range d.fields {
		d.fields[i].spans = append(d.fields[i].spans, column.Span{})
	}
}

// AddValues adds a row whose values, one for each field, the caller has picked from its own scan of the record.
// That is how to read records that come in an envelope.
func (d *Decoder) AddValues(record []byte, number int64, values []Value) {
	base := d.keep(record, number)
	plain := len(d.req.NullValues) == 0 && !d.req.Dialect.DecimalComma
	for i, v := range values[:len(d.fields)] {
		f, span := &d.fields[i], column.Span{Start: base + v.Start, End: base + v.End}
		switch {
		case v.Kind == Absent:
			f.spans = append(f.spans, column.Span{})
			continue
		case v.Kind == Null:
			span = column.Span{}
		case !plain || f.json || v.escaped || v.Kind > String:
			span = d.unusual(f, record, v, span)
		case v.Kind == String:
			span = column.Span{Start: span.Start + 1, End: span.End - 1}
		}
		f.spans, d.seen[i] = append(f.spans, span), true
	}
}

func (d *Decoder) keep(record []byte, number int64) (start uint32) {
	start = uint32(len(d.data))
	d.data = append(d.data, record...)
	d.records = append(d.records, column.Span{Start: start, End: uint32(len(d.data))})
	d.numbers = append(d.numbers, number)
	return start
}

// unusual returns the cell of a value whose text, as it stands in the record, may not be what a converter should see.
func (d *Decoder) unusual(f *cells, record []byte, v Value, raw column.Span) column.Span {
	if v.Kind <= String {
		start := len(d.data)
		d.data = v.AppendText(d.data, record)
		switch text := d.data[start:]; {
		case len(text) == 0 || d.req.IsNull(text):
			return column.Span{}
		case v.Kind == String && !f.json && bytes.IndexByte(text, 0) < 0:
			return column.Span{Start: uint32(start), End: uint32(len(d.data))}
		}
		d.data = d.data[:start]
	}
	f.raw = append(f.raw, len(f.spans))
	return raw
}

// Finish returns the batch, and starts the next. Its error is that of [format.Rows.Finish].
func (d *Decoder) Finish() (*sdk.Batch, error) {
	count := d.Len()
	rows := format.NewRows(d.req, count)
	rows.Number(d.numbers)
	rows.Faults(sdk.WholeRow, d.bad)
	for i := range d.fields {
		f, c, done := &d.fields[i], rows.Converter(i), 0
		for _, row := range f.raw {
			rows.Faults(i, c.ParseCells(d.data, f.spans[done:row]))
			if err := c.ParseJSON(d.data[f.spans[row].Start:f.spans[row].End]); err != nil {
				rows.Fault(row, i, err)
			}
			done = row + 1
		}
		rows.Faults(i, c.ParseCells(d.data, f.spans[done:]))
		f.spans, f.raw = f.spans[:0], f.raw[:0]
	}
	rows.Keep(d.data, d.records)
	d.data, d.records, d.numbers, d.bad = d.data[:0], d.records[:0], d.numbers[:0], d.bad[:0]
	return rows.Finish(count)
}
