package message

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/starload/starload/plugins/format/avro"
	"github.com/starload/starload/sdk"
)

// avroUse is a schema, and what it is read for.
type avroUse struct {
	reference      [guidSize]byte
	key, tombstone bool
}

func referenceOf(framed []byte) (reference [guidSize]byte) {
	copy(reference[:], framed)
	return reference
}

// avroTile is a use's tile, or why its messages are bad.
type avroTile struct {
	*tile
	err error
}

var errNotFramed error = unreadable{errors.New("the message does not name its Avro schema, with a zero byte and an id or in a header")}

func (d *Decoder) addAvro(ctx context.Context, m *Message) error {
	reference, datum := frame(m.Value, m.header("__value_schema_id"))
	if reference == nil {
		return errNotFramed
	}
	return d.addDatum(ctx, avroUse{reference: referenceOf(reference)}, datum, m.Offset)
}

func (d *Decoder) addDatum(ctx context.Context, use avroUse, datum []byte, offset int64) error {
	t, known := d.avroTiles[use]
	if !known {
		t.tile, t.err = d.newAvroTile(ctx, use)
		d.avroTiles[use] = t
	}
	if t.err == nil {
		d.cover(t.tile).(*avro.Decoder).Add(datum, offset)
	}
	return t.err
}

func (d *Decoder) newAvroTile(ctx context.Context, use avroUse) (*tile, error) {
	reference := use.reference[:]
	if reference[0] == 0 {
		reference = reference[:idSize]
	}
	schema, err := d.registry.schema(ctx, reference)
	if err != nil {
		return nil, err
	}
	fields, req := d.value, d.request(d.value)
	has := func(f sdk.Field) bool {
		one := req
		one.Fields = []sdk.Field{{Name: f.Name, Type: f.Type}}
		_, err := avro.NewDecoder(schema, one)
		return err == nil
	}
	if use.key {
		var root struct{ Type any }
		_ = json.Unmarshal([]byte(schema), &root) // a primitive's or a union's schema is no object
		if fields, req, err = d.keyRequest(shapeOf(use.tombstone, root.Type == "record")); err != nil {
			return nil, err
		}
		// A record of one field is encoded as that field is.
		schema = `{"type":"record","name":"StarloadKey","fields":[{"name":"` + keyField + `","type":` + schema + `}]}`
	}
	decoder, err := avro.NewDecoder(schema, req)
	if err != nil {
		return nil, unreadable{err}
	}
	if !use.key && len(fields) > 0 && !slices.ContainsFunc(req.Fields, has) {
		return nil, errNoFields
	}
	return &tile{decoder: decoder, fields: fields}, nil
}

// forgetSchemas runs between batches. It bounds the tiles, and lets a schema that was missing be asked for again.
func (d *Decoder) forgetSchemas() {
	const most = 32
	crowded := len(d.avroTiles) > most
	maps.DeleteFunc(d.avroTiles, func(_ avroUse, t avroTile) bool { return crowded || t.err != nil })
}
