package wire

import (
	"errors"
	"fmt"

	flatbuffers "github.com/google/flatbuffers/go"
)

// Where Arrow's Message.fbs and Schema.fbs put what checkMetadata reads.
const (
	messageHeaderType, messageHeader, messageBodyLength, messageMetadata = 1, 2, 3, 4
	schemaFields, schemaMetadata                                         = 1, 2
	fieldName, fieldType, fieldDictionary, fieldChildren, fieldMetadata  = 0, 2, 4, 5, 6
	batchCompression                                                     = 3

	headerSchema, headerRecordBatch = 1, 3

	// The flat types: Null to Interval, FixedSizeBinary, and Duration to LargeUtf8.
	flatTypes = 0b1_1100_1000_1111_1111_1110
)

const maxColumns, maxMetadata = 1 << 14, 64

// checkMetadata returns the size of an IPC message's body. Arrow's reader allocates as much, and recurses as deep, as
// a message tells it to, and no recover survives running out of memory or stack. So those numbers are bounded first.
func checkMetadata(meta []byte) (bodySize int64, err error) {
	message := table{flatbuffers.Table{Bytes: meta, Pos: flatbuffers.GetUOffsetT(meta)}}
	header := message.table(message.field(messageHeader))
	switch kind := message.GetByteSlot(slot(messageHeaderType), 0); {
	case message.length(messageMetadata) > maxMetadata:
		err = errors.New("a message has too much metadata")
	case kind == headerSchema:
		err = checkSchema(header)
	case kind != headerRecordBatch:
		err = errors.New("a message is neither a schema nor a record batch")
	case header.field(batchCompression) != 0:
		err = errors.New("a batch is compressed")
	}
	return message.GetInt64Slot(slot(messageBodyLength), 0), err
}

func checkSchema(schema table) error {
	if schema.length(schemaFields) > maxColumns || schema.length(schemaMetadata) > maxMetadata {
		return errors.New("the schema is too large")
	}
	for i := range flatbuffers.UOffsetT(schema.length(schemaFields)) {
		f := schema.table(schema.Vector(schema.field(schemaFields)) + 4*i - schema.Pos)
		flat := uint32(flatTypes)>>f.GetByteSlot(slot(fieldType), 0)&1 == 1
		if !flat || f.length(fieldChildren) > 0 || f.field(fieldDictionary) != 0 {
			return fmt.Errorf("column %q has a nested, dictionary or view type; send plain values", f.ByteVector(f.Pos+f.field(fieldName)))
		}
		if f.length(fieldMetadata) > maxMetadata {
			return errors.New("a column has too much metadata")
		}
	}
	return nil
}

type table struct{ flatbuffers.Table }

func slot(index int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*index) }

// field returns the offset of a field in the table, or 0 if it is absent.
func (t table) field(index int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(slot(index)))
}

func (t table) table(offset flatbuffers.UOffsetT) table {
	return table{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(t.Pos + offset)}}
}

func (t table) length(index int) int {
	if offset := t.field(index); offset != 0 {
		return t.VectorLen(offset)
	}
	return 0
}
