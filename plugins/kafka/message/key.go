package message

import (
	"bytes"
	"context"
	"encoding/binary"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/format/json"
)

// Keys of every encoding are decoded as a record with the one field _key, so that the paths of the request reach them.

// keyShape says which fields a key fills.
type keyShape uint8

const (
	ownFields    keyShape = iota // _key, and the paths under it
	recordFields                 // a tombstone's key that is a record: the value's fields of the same names
	loneField                    // any other tombstone's key: the one field of the stream's key
)

var errNoKey error = unreadable{errors.New("the tombstone has no key, so it names nothing to delete")}

func (d *Decoder) addTombstone(ctx context.Context, m *Message) error {
	if len(m.Key) == 0 {
		return errNoKey
	}
	d.deleted = append(d.deleted, int32(d.Len()))
	return d.addKey(ctx, m, true)
}

// keyRequest returns the fields that a shape of key fills, and a request for them by their paths under _key.
func (d *Decoder) keyRequest(shape keyShape) ([]int, format.Request, error) {
	fields := d.key
	switch shape {
	case recordFields:
		fields = d.value
	case loneField:
		fields = slices.DeleteFunc(slices.Clone(d.value), func(i int) bool { return !d.req.Fields[i].Key })
	}
	req := d.request(fields)
	for i, f := range req.Fields {
		switch first := d.req.Fields[fields[0]].Name; {
		case shape == recordFields:
			req.Fields[i].Name = keyField + "." + f.Name
		case shape == loneField && f.Name != first:
			return nil, req, unreadable{fmt.Errorf("the tombstone's key is one value, which cannot be both %s and %s", first, f.Name)}
		case shape == loneField:
			req.Fields[i].Name = keyField
		}
	}
	return fields, req, nil
}

func shapeOf(tombstone, record bool) keyShape {
	switch {
	case !tombstone:
		return ownFields
	case record:
		return recordFields
	}
	return loneField
}

// addKey fills the fields of the key, or for a tombstone those of the value.
func (d *Decoder) addKey(ctx context.Context, m *Message, tombstone bool) error {
	if m.Key == nil {
		return nil
	}
	if reference, datum := frame(m.Key, m.header("__key_schema_id")); reference != nil && d.registry != nil && d.KeyFormat == "" {
		return d.addDatum(ctx, avroUse{reference: referenceOf(reference), key: true, tombstone: tombstone}, datum, m.Offset)
	}
	const prefix = `{"` + keyField + `":`
	text, err := d.appendKey(append(d.scratch[:0], prefix...), m.Key)
	if err != nil {
		return err
	}
	text = append(text, '}')
	d.scratch = text
	shape := shapeOf(tombstone, text[len(prefix)] == '{')
	t := d.keyTiles[shape]
	if t == nil {
		fields, req, err := d.keyRequest(shape)
		if err != nil {
			return err
		}
		t = &tile{decoder: json.NewDecoder(req), fields: fields}
		d.keyTiles[shape] = t
	}
	d.cover(t).(*json.Decoder).Add(d.scratch, m.Offset)
	return nil
}

// appendKey appends a key as JSON. One that is not a JSON object or string is text.
func (d *Decoder) appendKey(dst, key []byte) ([]byte, error) {
	if d.Format == Debezium {
		key, _ = d.unwrapper.Unwrap(key)
	}
	switch {
	case d.KeyFormat == "integer" && len(key) == 8:
		return strconv.AppendInt(dst, int64(binary.BigEndian.Uint64(key)), 10), nil
	case d.KeyFormat == "integer" && len(key) == 4:
		return strconv.AppendInt(dst, int64(int32(binary.BigEndian.Uint32(key))), 10), nil
	case d.KeyFormat == "integer":
		return nil, unreadable{fmt.Errorf("the key has %d bytes, and an integer has 4 or 8", len(key))}
	case bytes.IndexByte(key, 0) >= 0:
		return nil, unreadable{errors.New("the key is not text; set key_format: integer, or registry if it is Avro")}
	case d.KeyFormat == "" && len(key) > 0 && (key[0] == '{' || key[0] == '"') && stdjson.Valid(key):
		return append(dst, key...), nil
	}
	return json.AppendString(dst, key), nil
}
