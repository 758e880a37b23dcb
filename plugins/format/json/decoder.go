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

	// The batch:
	rows     *format.Rows
	expected int // rows, as in the batch before
	numbers  []int64
	bad      int               // rows that are not objects
	kept     *column.Converter // the records, if the request asks for them

	// Its last rows, which are still to be converted:
	data    []byte // the records, and the text of strings that had escapes
	records []column.Span
	settled int // the batch's faults that are not in these rows
}

// tileBytes of records are converted together, field by field, while they are in the processor's cache.
const tileBytes = 64 << 10

// cells are the values of one field.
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
	d.begin()
	return d
}

func (d *Decoder) begin() {
	d.expected = max(d.Len(), d.expected/2)
	d.rows, d.numbers, d.bad, d.kept, d.settled = format.NewRows(d.req, d.expected+d.expected/32), d.numbers[:0], 0, nil, 0
}

// Len returns the rows in the batch.
func (d *Decoder) Len() int { return len(d.numbers) }

// Add adds the row of a record, which has a number in its origin. One that is not a JSON object is a bad row.
func (d *Decoder) Add(record []byte, number int64) {
	if values, err := d.scanner.Scan(record); err != nil {
		d.AddBad(record, number, err)
	} else {
		d.AddValues(record, nil, number, values)
	}
}

// AddBad adds a row of nulls with a [sdk.WholeRow] fault.
func (d *Decoder) AddBad(record []byte, number int64, reason error) {
	d.bad++
	d.Fault(sdk.WholeRow, reason)
	d.keep(record, number)
	for i := range d.fields {
		d.fields[i].spans = append(d.fields[i].spans, column.Span{})
	}
	d.endRow()
}

// Fault notes that a value of the next row is bad. That value must be absent.
func (d *Decoder) Fault(field int, reason error) { d.rows.Fault(d.Len(), field, reason) }

// AddValues adds a row whose values, one for each field, the caller has picked from its own scan of the record.
// That is how to read records that come in an envelope. Values of the caller's own making are in more, and are placed
// as if that followed the record.
func (d *Decoder) AddValues(record, more []byte, number int64, values []Value) {
	base := d.keep(record, number)
	if len(more) > 0 {
		d.data = append(d.data, more...)
		record = d.data[base:]
	}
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
	d.endRow()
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

func (d *Decoder) endRow() {
	if len(d.data) >= tileBytes {
		d.convert()
	}
}

// convert takes the waiting rows into the batch.
func (d *Decoder) convert() {
	first := d.Len() - len(d.records)
	for i := range d.fields {
		f, c, done := &d.fields[i], d.rows.Converter(i), 0
		for _, row := range f.raw {
			d.rows.Faults(i, c.ParseCells(d.data, f.spans[done:row]))
			if err := c.ParseJSON(d.data[f.spans[row].Start:f.spans[row].End]); err != nil {
				d.rows.Fault(first+row, i, err)
			}
			done = row + 1
		}
		d.rows.Faults(i, c.ParseCells(d.data, f.spans[done:]))
		f.spans, f.raw = f.spans[:0], f.raw[:0]
	}
	d.keepRecords(first)
	d.data, d.records, d.settled = d.data[:0], d.records[:0], len(d.rows.Batch.Faults)
}

// keepRecords is [format.Rows.Keep] for the waiting rows.
func (d *Decoder) keepRecords(first int) {
	if d.req.Records {
		if d.kept == nil {
			d.kept = column.NewConverter(column.Bytes.Type(), column.Dialect{}, d.expected)
		}
		d.kept.ParseCells(d.data, d.records)
		return
	}
	faults, copies := d.rows.Batch.Faults[d.settled:], map[int][]byte{}
	for i, f := range faults {
		if span := d.records[f.Row-first]; copies[f.Row] == nil {
			copies[f.Row] = bytes.Clone(d.data[span.Start:span.End])
		}
		faults[i].Record = copies[f.Row]
	}
}

// Finish returns the batch, and starts the next. Its error is that of [format.Rows.Finish].
func (d *Decoder) Finish() (*sdk.Batch, error) {
	defer d.begin()
	d.convert()
	if d.rows.Number(d.numbers); d.kept != nil {
		d.rows.Batch.Records = d.kept.Finish()
	}
	return d.rows.Finish(d.Len())
}
