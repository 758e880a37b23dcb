package kafka

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/segmentio/kafka-go"
	"github.com/zeebo/xxh3"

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
	id := strconv.AppendInt(append(e.block, e.id...), e.Numbers[row], 10)
	e.headers[row] = kafka.Header{Key: idHeader, Value: e.take(strconv.AppendUint(append(id, '#'), digest(m), 16))}
	m.Headers = e.headers[row : row+1]
	return m
}

// digest tells apart rows that come from one position, as those of a rewritten file or of a table's polls do. It
// leaves out the last column, load_id, which is new each time that a row is sent.
func digest(m kafka.Message) uint64 {
	content := m.Value
	if end := bytes.LastIndex(content, []byte(`,"load_id":`)); end >= 0 {
		content = content[:end]
	}
	return xxh3.HashSeed(content, xxh3.Hash(m.Key))
}

// take keeps what was appended to the block.
func (e *encoder) take(filled []byte) []byte {
	e.block = filled[len(filled):]
	return filled
}
