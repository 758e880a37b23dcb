package cluster

import (
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/starload/starload/sdk"
)

// The layout of a record batch.
const (
	lengthEnd  = 12 // its first offset, and the length of the rest
	magicAt    = 16
	checkedAt  = 21 // the checksum comes just before, and covers all from here
	headerSize = 61
	batchMagic = 2
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// EncodeBatch fills in a record batch's version, length and checksum.
func EncodeBatch(b kmsg.RecordBatch) []byte {
	b.Magic, b.Length = batchMagic, int32(headerSize-lengthEnd+len(b.Records))
	data := b.AppendTo(make([]byte, 0, headerSize+len(b.Records)))
	binary.BigEndian.PutUint32(data[checkedAt-4:], crc32.Checksum(data[checkedAt:], castagnoli))
	return data
}

// DecodeBatch reads the record batch at the front of data, and returns its size: 0 if data holds only a part of it.
func DecodeBatch(data []byte) (b kmsg.RecordBatch, size int, err error) {
	if len(data) <= magicAt {
		return b, 0, nil
	}
	switch size = lengthEnd + int(binary.BigEndian.Uint32(data[lengthEnd-4:])); {
	case size > len(data):
		return b, 0, nil
	case data[magicAt] != batchMagic:
		return b, 0, errors.New("the messages are in a format from before Kafka 0.11; copy them to a new topic")
	case b.ReadFrom(data[:size]) != nil || crc32.Checksum(data[checkedAt:size], castagnoli) != uint32(b.CRC):
		return b, 0, sdk.Retry(errors.New("the broker sent a damaged batch of messages"))
	}
	return b, size, nil
}
