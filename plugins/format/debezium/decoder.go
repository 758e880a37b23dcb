// Package debezium reads Debezium's change events in JSON, with or without the {schema, payload} wrapper.
package debezium

import (
	"bytes"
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
	envelope, image *json.Scanner
	keys            *Unwrapper
	outer           []int // by field: its path in the envelope, or -1
	keyed           bool  // the request says which fields are the key
	schemas         schemas
	images          int    // after images that were read, in any batch
	seen            []bool // by field: one of them had it

	// An event's values are rewritten as plain JSON into row, for rows to convert.
	rows      *json.Decoder
	row       []byte
	values    []json.Value
	text, raw []byte // scratch

	times, sequences, deletes *column.Builder
	unchanged                 []sdk.Cell
	faults                    []fault
	data                      []byte // the events
	records                   []column.Span
}

type fault struct {
	sdk.Cell
	err error
}

// NewDecoder returns a decoder of the request's fields: the row's columns, _op, and _source.NAME.
func (c Connector) NewDecoder(req format.Request) *Decoder {
	d := &Decoder{
		Connector: c, req: req, keys: NewUnwrapper(), schemas: schemas{fields: req.Fields},
		seen: make([]bool, len(req.Fields)), values: make([]json.Value, len(req.Fields)),
	}
	outer, inner := slices.Clone(envelopePaths), make([]string, len(req.Fields))
	for i, field := range req.Fields {
		at := -1
		if field.Name == opField || strings.HasPrefix(field.Name, sourcePrefix) {
			at, outer = len(outer), append(outer, field.Name[1:])
		}
		d.outer, inner[i], d.keyed = append(d.outer, at), field.Name, d.keyed || field.Key
	}
	req.Records = false
	d.envelope, d.image, d.rows = json.NewScanner(outer...), json.NewScanner(inner...), json.NewDecoder(req)
	d.begin()
	return d
}

func (d *Decoder) begin() {
	d.times, d.sequences = column.NewBuilder(column.Timestamp.Type(), 0), column.NewBuilder(column.BigInt.Type(), 0)
	d.deletes = column.NewBuilder(column.Boolean.Type(), 0)
	d.unchanged, d.faults, d.data, d.records = nil, nil, d.data[:0], d.records[:0]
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
	var image, schema []byte
	op := string(e.raw(atOp))
	deletes := op == `"d"`
	switch {
	case op == `"m"`:
		return nil
	case op == `"t"`:
		return errTruncate
	case deletes && e.values[atBefore].Kind == json.Object:
		image, schema = e.raw(atBefore), e.schema
	case deletes:
		image, schema = d.keys.Unwrap(key)
	case e.values[atAfter].Kind == json.Object && (op == `"c"` || op == `"u"` || op == `"r"`):
		image, schema = e.raw(atAfter), e.schema
	default:
		return errNoEvent
	}
	if err := d.rewrite(e, image, schema, deletes); err != nil {
		return err
	}
	d.rows.AddValues(d.row, number, d.values)
	d.keep(record, e, deletes)
	return nil
}

// AddTombstone adds a delete of the row that a message's key names. It has no time.
func (d *Decoder) AddTombstone(key []byte, number int64) {
	image, schema := d.keys.Unwrap(key)
	if err := d.rewrite(event{}, image, schema, true); err != nil {
		d.addBad(key, number, err)
		return
	}
	d.rows.AddValues(d.row, number, d.values)
	d.keep(key, event{}, true)
}

func (d *Decoder) addBad(record []byte, number int64, reason error) {
	d.rows.AddBad(nil, number, reason)
	d.keep(record, event{}, false)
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
		e.schema, e.data = e.raw(atSchema), e.raw(atPayload)
		e.values, err = d.envelope.Scan(e.data)
	}
	return e, err
}

// rewrite fills row and values.
func (d *Decoder) rewrite(e event, image, schema []byte, deletes bool) error {
	if len(image) == 0 {
		return errNoKey
	}
	values, err := d.image.Scan(image)
	if err != nil {
		return err
	}
	types, err := d.schemas.types(schema)
	if err != nil {
		return err
	}
	d.row = d.row[:0]
	clear(d.values)
	if !deletes {
		d.images++
	}
	for i, field := range d.req.Fields {
		v, cell := values[i], sdk.Cell{Row: d.Len(), Field: i}
		switch {
		case d.outer[i] >= 0 && e.data != nil:
			v = e.values[d.outer[i]]
			d.values[i] = d.copy(v, e.data)
		case v.Kind == json.Absent || deletes && d.keyed && !field.Key:
		case isUnavailable(v.Raw(image)):
			d.unchanged = append(d.unchanged, cell)
		default:
			if d.values[i], err = d.plain(field, types[i], v, image); err != nil {
				d.faults = append(d.faults, fault{cell, fmt.Errorf("%s %w", column.Quote(v.AppendText(nil, image)), err)})
			}
		}
		d.seen[i] = d.seen[i] || v.Kind != json.Absent
	}
	return nil
}

func (d *Decoder) keep(record []byte, e event, deletes bool) {
	start := len(d.data)
	d.data = append(d.data, record...)
	d.records = append(d.records, column.Span{Start: uint32(start), End: uint32(len(d.data))})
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
	defer d.begin()
	batch, err := d.rows.Finish()
	if err != nil {
		return nil, err
	}
	rows := format.NewRows(d.req, 0)
	rows.Batch = *batch
	for _, f := range d.faults {
		if !d.req.Stream && errors.Is(f.err, column.ErrAmbiguous) {
			return nil, fmt.Errorf("%s: column %s: %w", batch.Position(f.Row), d.req.Fields[f.Field].Name, f.err)
		}
		rows.Fault(f.Row, f.Field, f.err)
	}
	for i := range rows.Batch.Faults {
		rows.Batch.Faults[i].Record = nil // it is the rewritten row
	}
	rows.Keep(d.data, d.records)
	*batch = rows.Batch
	batch.Times, batch.Sequences, batch.Deletes, batch.Unchanged = d.times.Finish(), d.sequences.Finish(), d.deletes.Finish(), d.unchanged
	return batch, nil
}

// Unwrapper takes message keys out of their {schema, payload} wrappers. It is not safe for concurrent use.
type Unwrapper struct{ scanner *json.Scanner }

// NewUnwrapper returns an Unwrapper.
func NewUnwrapper() *Unwrapper { return &Unwrapper{json.NewScanner(envelopePaths[:atOp]...)} }

// Unwrap returns a key that has no wrapper as it is.
func (u *Unwrapper) Unwrap(key []byte) (payload, schema []byte) {
	if !bytes.HasPrefix(key, []byte("{")) {
		return key, nil
	}
	values, err := u.scanner.Scan(key)
	if err != nil || values[atSchema].Kind != json.Object || values[atPayload].Kind == json.Absent {
		return key, nil
	}
	return values[atPayload].Raw(key), values[atSchema].Raw(key)
}
