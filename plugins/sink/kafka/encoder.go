package kafka

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/segmentio/kafka-go"

	"github.com/starload/starload/plugins/format/json"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// encoder makes the messages of one batch, out of a few large blocks of memory.
type encoder struct {
	sdk.SinkRows
	id            string
	columns, keys []*column.Vector
	value, key    *json.Encoder
	deletes       *column.Vector
	headers       []kafka.Header
	block         []byte
}

func newEncoder(rows sdk.SinkRows, stream string) (*encoder, error) {
	fields, err := column.Fields(rows.Rows.Schema())
	if err != nil {
		return nil, err
	}
	e := &encoder{
		SinkRows: rows, id: stream + rows.Origin + ":", columns: column.Views(rows.Rows.Columns()),
		value: json.NewEncoder(fields), headers: make([]kafka.Header, rows.Rows.NumRows()),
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

// message returns a row's message. A key of one column is its text, as Java's string serializer writes it, and one
// of several is a JSON object. A delete is a tombstone.
func (e *encoder) message(row int) (m kafka.Message) {
	const blockSize, roomy = 256 << 10, 4 << 10
	if cap(e.block) < roomy {
		e.block = make([]byte, 0, blockSize)
	}
	if len(e.keys) == 1 {
		m.Key = e.take(e.keys[0].Format(e.block, row))
	} else if len(e.keys) > 1 {
		m.Key = e.take(e.key.Append(e.block, e.keys, row))
	}
	if e.deletes == nil || !e.deletes.True(row) {
		m.Value = e.take(e.value.Append(e.block, e.columns, row))
	}
	e.headers[row] = kafka.Header{Key: idHeader, Value: e.take(strconv.AppendInt(append(e.block, e.id...), e.Numbers[row], 10))}
	m.Headers = e.headers[row : row+1]
	return m
}

// take keeps what was appended to the block.
func (e *encoder) take(filled []byte) []byte {
	e.block = filled[len(filled):]
	return filled
}
