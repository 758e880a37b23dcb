// Package avro reads Avro records straight into columns: from container files with [Decode], or one at a time, as
// messages bring them, with a [Decoder].
package avro

import (
	"bytes"
	"errors"
	"slices"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Decoder makes batches of records that have one writer schema. It copies what it is given. It is not safe for
// concurrent use.
//
// A union is the value of its branch. Records, arrays and maps are JSON, unless a dotted path reaches into a record.
type Decoder struct {
	req    format.Request
	schema *node
	plan   *plan
	fields []collector

	expected int // rows in a batch
	cells    []cell
	scratch  []byte
	data     []byte // the records, for those that turn out to be bad
	records  []column.Span
	numbers  []int64
	bad      []column.Fault
}

// collector holds the values of one field until the batch ends.
type collector struct {
	only   *node // the one columnar type that they have; if nil, they are held as JSON
	values *column.Builder
}

// NewDecoder returns a decoder for a schema, given as JSON. It is an error if a field that is not optional is not in
// the schema. The error does not name the input.
func NewDecoder(schema string, req format.Request) (*Decoder, error) {
	root, err := parseSchema(schema)
	if err != nil {
		return nil, err
	}
	d := &Decoder{req: req, schema: root, plan: new(plan), fields: make([]collector, len(req.Fields))}
	for i, f := range req.Fields {
		types, err := want(d.plan, root, i, f)
		if err != nil {
			return nil, err
		}
		types = slices.DeleteFunc(types, func(n *node) bool { return n.kind == null })
		if len(types) == 1 && types[0].isColumnar() {
			d.fields[i].only = types[0]
		}
	}
	return d.fork(), nil
}

// fork returns an empty decoder that shares d's plan.
func (d *Decoder) fork() *Decoder {
	return &Decoder{req: d.req, schema: d.schema, plan: d.plan, fields: slices.Clone(d.fields), cells: make([]cell, len(d.fields))}
}

// begin readies the collectors for a batch.
func (d *Decoder) begin() {
	for i, f := range d.fields {
		t := column.Bytes.Type()
		if f.only != nil {
			t = f.only.built
		}
		d.fields[i].values = column.NewBuilder(t, d.expected)
	}
	d.records, d.numbers = slices.Grow(d.records, d.expected), slices.Grow(d.numbers, d.expected)
}

// Len returns the rows in the batch.
func (d *Decoder) Len() int { return len(d.records) }

// Add adds the row of one datum, without any framing, which has a number in its origin. One that does not fit the
// schema is a bad row.
func (d *Decoder) Add(datum []byte, number int64) {
	c := newCursor(datum)
	d.scan(&c)
	switch {
	case c.err != nil:
		d.addBad(datum, number, c.err)
	case c.at < len(datum):
		d.addBad(datum, number, errors.New("the record goes on past the end of its schema"))
	default:
		d.addScanned(datum, 0, number)
	}
}

// addBad adds a row of nulls with a [sdk.WholeRow] fault.
func (d *Decoder) addBad(record []byte, number int64, reason error) {
	d.bad = append(d.bad, column.Fault{Row: d.Len(), Err: reason})
	clear(d.cells)
	d.addScanned(record, 0, number)
}

// scan checks the next record, and finds its cells.
func (d *Decoder) scan(c *cursor) {
	clear(d.cells)
	from := c.at
	if c.walk(d.schema, d.plan, d.cells, 0); c.at-from > format.MaxRecord {
		c.fail(format.ErrTooLong)
	}
}

// addScanned adds the record that ends data.
func (d *Decoder) addScanned(data []byte, from int, number int64) {
	if d.Len() == 0 {
		d.begin()
	}
	for i := range d.cells {
		switch f, cell := &d.fields[i], &d.cells[i]; {
		case cell.node == nil:
			f.values.AppendNull()
		case f.only != nil:
			cell.appendTo(f.values, cell.node, data)
		default:
			c := newCursor(data)
			c.at = cell.at
			if d.scratch = c.appendJSON(d.scratch[:0], cell.node); c.err != nil {
				d.bad, d.scratch = append(d.bad, column.Fault{Row: d.Len(), Err: c.err}), nil
			}
			f.values.AppendBytes(d.scratch)
		}
	}
	start := len(d.data)
	d.data = append(d.data, data[from:]...)
	d.records, d.numbers = append(d.records, column.Span{Start: uint32(start), End: uint32(len(d.data))}), append(d.numbers, number)
}

// Finish returns the batch, and starts the next. Its error is that of [format.Rows.Finish].
func (d *Decoder) Finish() (*sdk.Batch, error) {
	count := d.Len()
	if count == 0 {
		d.begin()
	}
	defer func() {
		d.expected, d.data, d.records, d.numbers, d.bad = count, d.data[:0], d.records[:0], d.numbers[:0], nil
	}()
	rows := format.NewRows(d.req, count)
	rows.Number(d.numbers)
	for i, f := range d.fields {
		if f.only != nil {
			rows.Cast(i, d.req.ApplyNullValues(f.only.finish(f.values)))
			continue
		}
		c, values := rows.Converter(i), column.View(f.values.Finish())
		for row := range count {
			if err := c.ParseJSON(values.Bytes(row)); err != nil {
				rows.Fault(row, i, err)
			}
		}
	}
	rows.Faults(sdk.WholeRow, d.bad)
	for i, fault := range rows.Batch.Faults {
		span := d.records[fault.Row]
		record := d.data[span.Start:span.End]
		if c := newCursor(record); fault.Field == sdk.WholeRow {
			rows.Batch.Faults[i].Record = bytes.Clone(record)
		} else {
			c.textBytes = true
			rows.Batch.Faults[i].Record = c.appendJSON(nil, d.schema)
		}
	}
	return rows.Finish(count)
}
