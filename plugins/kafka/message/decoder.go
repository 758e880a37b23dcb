package message

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/format/debezium"
	"github.com/starload/starload/plugins/format/json"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Decoder makes batches of one partition's messages. It copies what it is given. It is not safe for concurrent use.
type Decoder struct {
	*Plan
	origin    string
	partition int32

	// Tiles are made when first needed, and kept for later batches.
	values, envelopes *tile
	keyTiles          map[keyShape]*tile
	avroTiles         map[avroUse]avroTile
	scanner           *json.Scanner
	unwrapper         *debezium.Unwrapper
	scratch           []byte

	used    []*tile
	size    int // of the messages in the batch
	offsets []int64
	times   []int64
	deleted []int32
	faults  []sdk.Fault
	records *column.Builder // nil if the tiles' own records will do
}

// Decoder lends a decoder for messages from the partition that origin names.
func (p *Plan) Decoder(origin string, partition int32) *Decoder {
	d, _ := p.decoders.Get().(*Decoder)
	if d == nil {
		d = &Decoder{Plan: p, keyTiles: map[keyShape]*tile{}, avroTiles: map[avroUse]avroTile{}, unwrapper: debezium.NewUnwrapper()}
		d.prepareValues()
	}
	d.origin, d.partition = origin, partition
	return d
}

func (d *Decoder) prepareValues() {
	req := d.request(d.value)
	switch d.Format {
	case JSON:
		paths := make([]string, len(req.Fields))
		for i, f := range req.Fields {
			paths[i] = f.Name
		}
		d.scanner, d.values = json.NewScanner(paths...), &tile{decoder: json.NewDecoder(req), fields: d.value}
	case Debezium:
		d.values = &tile{decoder: d.NewDecoder(req), fields: d.value}
	}
	d.envelopes = &tile{decoder: newEnvelopes(d.request(d.envelope)), fields: d.envelope}
}

// Release gives back a decoder whose batch is finished.
func (d *Decoder) Release() { d.decoders.Put(d) }

// Len returns the rows in the batch.
func (d *Decoder) Len() int { return len(d.offsets) }

// Full reports whether it is time to finish the batch.
func (d *Decoder) Full() bool { return d.Len() >= format.BatchRows || d.size >= 8<<20 }

// Add adds a message's row, if it has one. A message that cannot be read is a bad row: the error is the registry's,
// and after it the decoder is of no more use.
func (d *Decoder) Add(ctx context.Context, m *Message) error {
	var err error
	switch tombstone := m.Value == nil; {
	case m.Err != nil:
		err = unreadable{m.Err}
	case tombstone && d.req.Mode == sdk.Append:
		return nil // there is nothing for it to delete
	case d.Format == Debezium:
		if !d.addEvent(m) {
			return nil
		}
	case tombstone:
		err = d.addTombstone(ctx, m)
	case len(m.Value) == 0:
		err = errEmpty
	case d.Format == Avro:
		err = d.addAvro(ctx, m)
	default:
		err = d.addJSON(m)
	}
	if err == nil && len(d.key) > 0 {
		err = d.addKey(ctx, m, false)
	}
	if err != nil {
		if _, ok := errors.AsType[unreadable](err); !ok {
			return err
		}
		d.faults = append(d.faults, sdk.Fault{Row: d.Len(), Field: sdk.WholeRow, Reason: err.Error(), Record: bytes.Clone(record(m))})
	}
	if len(d.envelope) > 0 {
		d.cover(d.envelopes).(*envelopes).add(m, d.partition)
	}
	d.keep(m)
	return nil
}

var (
	errEmpty    error = unreadable{errors.New("the message is empty")}
	errNoFields error = unreadable{errors.New("the message has none of the fields that the pipeline reads; check the format and the names")}
)

// record returns what stands for a message among the bad rows.
func record(m *Message) []byte {
	if m.Value == nil {
		return m.Key
	}
	return m.Value
}

// cover gives the next row to a tile.
func (d *Decoder) cover(t *tile) recordDecoder {
	if len(t.rows) == 0 {
		d.used = append(d.used, t)
	}
	t.rows = append(t.rows, int32(d.Len()))
	return t.decoder
}

func (d *Decoder) addJSON(m *Message) error {
	_, text := frame(m.Value, nil) // as the serializer for JSON Schema writes it
	values, err := d.scanner.Scan(text)
	if err != nil {
		return unreadable{err}
	}
	if len(values) > 0 && !slices.ContainsFunc(values, func(v json.Value) bool { return v.Kind != json.Absent }) {
		return errNoFields
	}
	d.cover(d.values).(*json.Decoder).AddValues(text, nil, m.Offset, values)
	return nil
}

// addEvent reports whether the message has a row. A tombstone follows its delete and adds nothing to it, but compaction
// removes the delete first, and then the tombstone must stand in.
func (d *Decoder) addEvent(m *Message) bool {
	events := d.values.decoder.(*debezium.Decoder)
	before := events.Len()
	if m.Value != nil {
		events.Add(m.Value, m.Key, m.Offset)
	} else if m.AfterGap {
		events.AddTombstone(m.Key, m.Offset)
	}
	if events.Len() > before {
		d.cover(d.values)
	}
	return events.Len() > before
}

func (d *Decoder) keep(m *Message) {
	if d.Len() == 0 && d.Format != Avro && (d.req.Records || len(d.value) < len(d.columns)) {
		d.records = column.NewBuilder(column.Bytes.Type(), 0)
	}
	if d.records != nil {
		d.records.AppendBytes(record(m))
	}
	d.offsets, d.times, d.size = append(d.offsets, m.Offset), append(d.times, m.Millis), d.size+len(m.Key)+len(m.Value)
	for _, h := range m.Headers {
		d.size += len(h.Value)
	}
}

// Finish returns the batch, and starts the next.
func (d *Decoder) Finish() (*sdk.Batch, error) {
	count := d.Len()
	numbered := format.NewRows(format.Request{Origin: d.origin}, 0)
	numbered.Number(d.offsets)
	batch := &numbered.Batch
	times := column.NewBuilder(column.Timestamp.Type(), count)
	for _, millis := range d.times {
		if hasTime(millis) {
			times.AppendInt(millis * 1000)
		} else {
			times.AppendNull()
		}
	}
	batch.Times, batch.Faults = times.Finish(), d.faults
	if len(d.deleted) > 0 {
		deletes := column.NewBuilder(column.Boolean.Type(), count)
		for row := range int32(count) {
			_, deleted := slices.BinarySearch(d.deleted, row)
			deletes.AppendBool(deleted)
		}
		batch.Deletes = deletes.Finish()
	}
	if err := assemble(batch, d.columns, d.used, count); err != nil {
		return nil, err
	}
	if d.records != nil {
		batch.Records = d.records.Finish()
		for i := range batch.Faults {
			batch.Faults[i].Record = nil // it may be only a tile's part
		}
	}
	d.note(batch)
	d.reset()
	return batch, nil
}

func (d *Decoder) reset() {
	for _, t := range d.used {
		t.rows = t.rows[:0]
	}
	d.used, d.offsets, d.times, d.deleted = d.used[:0], d.offsets[:0], d.times[:0], d.deleted[:0]
	d.size, d.faults, d.records = 0, nil, nil
	d.forgetSchemas()
}

// hasTime reports whether a timestamp is set, and before the year 10000.
func hasTime(millis int64) bool { return millis >= 0 && millis < 253_402_300_800_000 }
