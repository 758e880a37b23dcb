package kafka

import (
	"fmt"
	"slices"

	"github.com/starload/starload/plugins/format/json"
	"github.com/starload/starload/plugins/sink/rowid"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// message is a row as Kafka holds it. A nil key or value is null.
type message struct{ key, value, id []byte }

// encoder makes the messages of some rows.
type encoder struct {
	ids           rowid.IDs
	columns, keys []*column.Vector
	value, key    *json.Encoder
	deletes       *column.Vector
	scratch       message
}

func newEncoder(env sdk.Env, rows sdk.SinkRows) (*encoder, error) {
	fields, err := column.Fields(rows.Rows.Schema())
	if err != nil {
		return nil, err
	}
	e := &encoder{
		ids: rowid.Of(env, rows), columns: column.Views(rows.Rows.Columns()), value: json.NewEncoder(fields),
		scratch: message{key: []byte{}}, // an empty key is not a null one
	}
	var keyFields []column.Field
	for _, name := range rows.Key {
		i := slices.IndexFunc(fields, func(f column.Field) bool { return f.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("the rows lack %s, which is in their key", name)
		}
		keyFields, e.keys = append(keyFields, fields[i]), append(e.keys, e.columns[i])
	}
	if e.key = json.NewEncoder(keyFields); rows.Deletes != nil {
		e.deletes = column.View(rows.Deletes)
	}
	return e, nil
}

// message returns a row's message, good until the next call. A key of one column is its text, as Java's string
// serializer writes it, and one of several is a JSON object. A delete is a tombstone.
func (e *encoder) message(row int) (m message) {
	s := &e.scratch
	if len(e.keys) == 1 {
		s.key = e.keys[0].Format(s.key[:0], row)
		m.key = s.key
	} else if len(e.keys) > 1 {
		s.key = e.key.Append(s.key[:0], e.keys, row)
		m.key = s.key
	}
	if e.deletes == nil || !e.deletes.True(row) {
		s.value = e.value.Append(s.value[:0], e.columns, row)
		m.value = s.value
	}
	s.id = e.ids.Append(s.id[:0], row)
	m.id = s.id
	return m
}
