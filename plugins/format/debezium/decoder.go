// Package debezium reads Debezium's change events in JSON, with or without the {schema, payload} wrapper.
package debezium

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/format/json"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// The fields that come from the envelope, and not from the row.
const (
	opField      = "_op"
	sourcePrefix = "_source."
)

// The paths that are read from every envelope.
const (
	atSchema = iota
	atPayload
	atOp
	atBefore
	atAfter
	atTime
	atLSN
	atFile
	atPos
	atRow
)

var envelopePaths = []string{
	"schema", "payload", "op", "before", "after", "source.ts_ms", "source.lsn", "source.file", "source.pos", "source.row",
}

// Decoder makes batches of events, with their times, sequences, deletes and unchanged values. It copies what it is
// given. It is not safe for concurrent use.
//
// A delete gives only the fields of the key. The rest of its before image is at best the old row, whose time is not
// the delete's, and at worst filler that PostgreSQL's connector puts in place of what it was not told.
type Decoder struct {
	Connector
	req             format.Request
	envelope, image *json.Scanner // the first also finds the fields of the after image
	keys            *Unwrapper
	outer           []int // by field: its path in the envelope, or -1
	keyed           bool  // the request says which fields are the key
	schemas         schemas
	images          bool   // an after image has been read, in any batch
	seen            []bool // by field: one of them had it

	// Values that are not plain JSON are rewritten into more, which follows the record, for rows to convert.
	rows      *json.Decoder
	more      []byte
	moreAt    int
	values    []json.Value
	text, raw []byte // scratch

	times, sequences, deletes *column.Builder
	unchanged                 []sdk.Cell
}

// NewDecoder returns a decoder of the request's fields: the row's columns, _op, and _source.NAME.
func (c Connector) NewDecoder(req format.Request) *Decoder {
	d := &Decoder{
		Connector: c, req: req, keys: NewUnwrapper(), schemas: schemas{fields: req.Fields},
		seen: make([]bool, len(req.Fields)), values: make([]json.Value, len(req.Fields)),
	}
	outer, inner := slices.Clone(envelopePaths), make([]string, len(req.Fields))
	for i, field := range req.Fields {
		inner[i], outer, d.keyed = field.Name, append(outer, "after."+field.Name), d.keyed || field.Key
	}
	for _, field := range req.Fields {
		at := -1
		if field.Name == opField || strings.HasPrefix(field.Name, sourcePrefix) {
			at, outer = len(outer), append(outer, field.Name[1:])
		}
		d.outer = append(d.outer, at)
	}
	d.envelope, d.image, d.rows = json.NewScanner(outer...), json.NewScanner(inner...), json.NewDecoder(req)
	d.begin(0)
	return d
}

func (d *Decoder) begin(rows int) {
	d.times, d.sequences = column.NewBuilder(column.Timestamp.Type(), rows), column.NewBuilder(column.BigInt.Type(), rows)
	d.deletes, d.unchanged = column.NewBuilder(column.Boolean.Type(), rows), nil
}

// Len returns the rows in the batch.
func (d *Decoder) Len() int { return d.rows.Len() }

var (
	errNoEvent = errors.New("the record is not a Debezium change event, which has op, and before or after; " +
		"if the connector flattens its events, read them as JSON")
	errNoKey = errors.New("the delete names no row: it has no before image and no message key; " +
		"give the table a primary key, or on PostgreSQL REPLICA IDENTITY FULL")
	errTruncate = errors.New("the source table was truncated, which names no rows, so none was deleted here")
)

// Add adds the row of an event, given its message's key if it has one. A tombstone or a logical message adds none.
func (d *Decoder) Add(record, key []byte, number int64) {
	if len(record) == 0 || string(record) == "null" {
		return
	}
	if err := d.add(record, key, number); err != nil {
		d.addBad(record, number, err)
	}
}

func (d *Decoder) add(record, key []byte, number int64) error {
	e, err := d.open(record)
	if err != nil || e.data == nil {
		return err
	}
	switch op := string(e.raw(atOp)); {
	case op == `"m"`:
		return nil
	case op == `"t"`:
		return errTruncate
	case op == `"d"` && e.values[atBefore].Kind == json.Object:
		return d.addDelete(record, number, e, e.raw(atBefore), e.schema)
	case op == `"d"`:
		named, schema := d.keys.Unwrap(key)
		return d.addDelete(record, number, e, named, schema)
	case e.values[atAfter].Kind == json.Object && (op == `"c"` || op == `"u"` || op == `"r"`):
		d.more = d.more[:0]
		return d.addRow(record, number, e, image{data: e.data, at: e.at, values: e.values[len(envelopePaths):], schema: e.schema})
	}
	return errNoEvent
}

// AddTombstone adds a delete of the row that a message's key names. It has no time.
func (d *Decoder) AddTombstone(key []byte, number int64) {
	named, schema := d.keys.Unwrap(key)
	if err := d.addDelete(key, number, event{}, named, schema); err != nil {
		d.addBad(key, number, err)
	}
}

func (d *Decoder) addBad(record []byte, number int64, reason error) {
	d.rows.AddBad(record, number, reason)
	d.stamp(event{}, false)
}

// open returns a record's envelope, which has no data if the record is a wrapped tombstone.
func (d *Decoder) open(record []byte) (e event, err error) {
	e.data = record
	if e.values, err = d.envelope.Scan(record); err != nil || e.values[atOp].Kind != json.Absent {
		return e, err
	}
	switch e.values[atPayload].Kind {
	case json.Null:
		return event{}, nil
	case json.Object:
		e.schema, e.data, e.at = e.raw(atSchema), e.raw(atPayload), e.values[atPayload].Start
		e.values, err = d.envelope.Scan(e.data)
	}
	return e, err
}

// image is the values of a row, by field.
type image struct {
	data    []byte
	at      uint32 // where data is, in the record or past it
	values  []json.Value
	schema  []byte
	deletes bool
}

// addDelete takes the row's key from an object that need not be in the record.
func (d *Decoder) addDelete(record []byte, number int64, e event, object, schema []byte) error {
	if len(object) == 0 {
		return errNoKey
	}
	values, err := d.image.Scan(object)
	if err != nil {
		return err
	}
	d.more = append(d.more[:0], object...)
	return d.addRow(record, number, e, image{data: object, at: uint32(len(record)), values: values, schema: schema, deletes: true})
}

func (d *Decoder) addRow(record []byte, number int64, e event, row image) error {
	types, err := d.schemas.types(row.schema)
	if err != nil {
		return err
	}
	d.moreAt, d.images = len(record), d.images || !row.deletes
	for i := range d.values {
		field, v := &d.req.Fields[i], row.values[i]
		switch d.values[i] = (json.Value{}); {
		case d.outer[i] >= 0 && e.data != nil:
			v = e.values[d.outer[i]]
			d.values[i] = v.Moved(e.at)
		case v.Kind == json.Absent || row.deletes && d.keyed && !field.Key:
		case isUnavailable(v.Raw(row.data)):
			d.unchanged = append(d.unchanged, sdk.Cell{Row: d.Len(), Field: i})
		case isPlain(types[i], field.Type.Kind, v.Kind):
			d.values[i] = v.Moved(row.at)
		default:
			if d.values[i], err = d.rewrite(field, types[i], v, &row); err != nil {
				d.rows.Fault(i, fmt.Errorf("%s %w", column.Quote(v.AppendText(nil, row.data)), err))
			}
		}
		d.seen[i] = d.seen[i] || v.Kind != json.Absent
	}
	d.rows.AddValues(record, d.more, number, d.values)
	d.stamp(e, row.deletes)
	return nil
}

// stamp adds what a row has besides its fields.
func (d *Decoder) stamp(e event, deletes bool) {
	d.deletes.AppendBool(deletes)
	if micros, ok := e.time(); ok {
		d.times.AppendInt(micros)
	} else {
		d.times.AppendNull()
	}
	if sequence, ok := e.sequence(); ok {
		d.sequences.AppendInt(sequence)
	} else {
		d.sequences.AppendNull()
	}
}

// Finish returns the batch, and starts the next. Its error refuses a file that has an ambiguous value.
func (d *Decoder) Finish() (*sdk.Batch, error) {
	defer d.begin(d.Len())
	batch, err := d.rows.Finish()
	if err != nil {
		return nil, err
	}
	batch.Times, batch.Sequences, batch.Deletes, batch.Unchanged = d.times.Finish(), d.sequences.Finish(), d.deletes.Finish(), d.unchanged
	return batch, nil
}
