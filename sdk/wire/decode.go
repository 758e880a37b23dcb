package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/starload/starload/sdk/column"
)

// MaxRows is the most rows in one batch.
const MaxRows = 1 << 24

// Decode reads the field arrow, and aliases it. Whatever the bytes are, every value of the result can be read;
// whether it suits a column type is left to the caller.
func Decode(field [][]byte) (batch arrow.RecordBatch, err error) {
	defer func() {
		if p := recover(); p != nil { // flatbuffers are read without checks
			err = fmt.Errorf("%v", p)
		}
		if err != nil {
			batch, err = nil, fmt.Errorf("malformed Arrow: %w", err)
		}
	}()
	if len(field) != 1 {
		field = [][]byte{bytes.Join(field, nil)}
	}
	stream := &messages{rest: field[0]}
	reader, err := ipc.NewReaderFromMessageReader(stream)
	if err != nil {
		return nil, err
	}
	if !reader.Next() {
		return nil, errors.Join(errors.New("no record batch can be read"), reader.Err())
	}
	batch = reader.RecordBatch()
	if _, err := stream.Message(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows the record batch")
	}
	if batch.NumRows() < 0 || batch.NumRows() > MaxRows {
		return nil, fmt.Errorf("a batch has %d rows, and %d is the most", batch.NumRows(), MaxRows)
	}
	for i, c := range batch.Columns() {
		if err := checkArray(c, int(batch.NumRows())); err != nil {
			return nil, fmt.Errorf("column %q: %w", batch.ColumnName(i), err)
		}
	}
	return batch, nil
}

// Split takes the named extra columns off the end of a batch. Those that it lacks are nil.
func Split(batch arrow.RecordBatch, extras ...column.Field) (arrow.RecordBatch, []arrow.Array) {
	found := make([]arrow.Array, len(extras))
	own := int(batch.NumCols())
	for ; own > 0; own-- {
		i := slices.IndexFunc(extras, func(f column.Field) bool { return f.Name == batch.ColumnName(own-1) })
		if i < 0 || found[i] != nil {
			break
		}
		found[i] = batch.Column(own - 1)
	}
	schema := arrow.NewSchema(batch.Schema().Fields()[:own], nil)
	return array.NewRecordBatch(schema, batch.Columns()[:own], batch.NumRows()), found
}

// checkArray does what array.ValidateFull does for a flat array, but leaves text alone: a bad value spoils only its row.
func checkArray(a arrow.Array, rows int) error {
	if a.Len() != rows {
		return fmt.Errorf("it has %d values for %d rows", a.Len(), rows)
	}
	if a.DataType().ID() == arrow.NULL {
		return nil
	}
	if err := array.Validate(a); err != nil || rows == 0 {
		return err
	}
	if valid := a.NullBitmapBytes(); a.NullN() != 0 && rows-bitutil.CountSetBits(valid, 0, rows) != a.NullN() {
		return errors.New("its count of nulls is wrong")
	}
	switch buffers := a.Data().Buffers(); a.DataType().ID() {
	case arrow.STRING, arrow.BINARY:
		return checkOffsets(arrow.GetData[int32](buffers[1].Bytes())[:rows+1], buffers[2].Len())
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		return checkOffsets(arrow.GetData[int64](buffers[1].Bytes())[:rows+1], buffers[2].Len())
	}
	return nil
}

func checkOffsets[T int32 | int64](offsets []T, size int) error {
	if offsets[0] < 0 || int(offsets[len(offsets)-1]) > size || !slices.IsSorted(offsets) {
		return errors.New("its offsets are out of order or range")
	}
	return nil
}

// messages cuts an IPC stream into messages without copying them, which ipc.NewMessageReader would.
type messages struct{ rest []byte }

func (m *messages) Message() (*ipc.Message, error) {
	const continuation = 0xFFFFFFFF
	if len(m.rest) == 0 {
		return nil, io.EOF
	}
	if len(m.rest) < 8 || binary.LittleEndian.Uint32(m.rest) != continuation {
		return nil, errors.New("it is not an IPC stream")
	}
	size := int64(binary.LittleEndian.Uint32(m.rest[4:]))
	if m.rest = m.rest[8:]; size == 0 && len(m.rest) == 0 {
		return nil, io.EOF
	}
	meta, err := m.take(size)
	if err != nil {
		return nil, err
	}
	if size, err = checkMetadata(meta.Bytes()); err != nil {
		return nil, err
	}
	body, err := m.take(size)
	if err != nil {
		return nil, err
	}
	return ipc.NewMessage(meta, body), nil
}

func (m *messages) take(size int64) (*memory.Buffer, error) {
	if size < 0 || size > int64(len(m.rest)) {
		return nil, errors.New("it is cut short")
	}
	taken := m.rest[:size:size]
	m.rest = m.rest[size:]
	return memory.NewBufferBytes(taken), nil
}

func (*messages) Retain()  {}
func (*messages) Release() {}
