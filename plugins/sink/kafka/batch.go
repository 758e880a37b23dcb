package kafka

import (
	"bytes"
	"encoding/binary"
	"errors"
	"sync"
	"time"

	"github.com/segmentio/kafka-go/compress"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/starload/starload/plugins/kafka/cluster"
)

// framing is more than Kafka adds to a message's key, value and id, alone in a batch.
const framing = 200

func (m message) size() int { return len(m.key) + len(m.value) + len(m.id) + framing }

// batch is messages for one partition, laid out as the brokers store them.
type batch struct {
	records []byte
	count   int32
}

var batches = sync.Pool{New: func() any { return new(batch) }}

func (b *batch) release() {
	b.records, b.count = b.records[:0], 0
	batches.Put(b)
}

func (b *batch) add(m message) {
	const fixed = 3 // a byte each for the attributes, the time since the batch's, and the number of headers
	size := fixed + varintSize(int(b.count)) + sizedSize(m.key) + sizedSize(m.value) + sizedSize(idName) + sizedSize(m.id)
	out := append(binary.AppendVarint(b.records, int64(size)), 0, 0)
	out = appendSized(appendSized(binary.AppendVarint(out, int64(b.count)), m.key), m.value)
	b.records, b.count = appendSized(appendSized(binary.AppendVarint(out, 1), idName), m.id), b.count+1
}

// idName names the header that is the same each time that a row is sent.
var idName = []byte("starload-id")

func appendSized(dst, data []byte) []byte {
	if data == nil {
		return binary.AppendVarint(dst, -1)
	}
	return append(binary.AppendVarint(dst, int64(len(data))), data...)
}

func sizedSize(data []byte) int { return varintSize(len(data)) + len(data) }

func varintSize(n int) int {
	var scratch [binary.MaxVarintLen64]byte
	return binary.PutVarint(scratch[:], int64(n))
}

// seal returns the batch with its header. It is compressed if there is a codec, and that makes it smaller.
func (b *batch) seal(codec compress.Codec) ([]byte, error) {
	now := time.Now().UnixMilli()
	sealed := kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
		FirstTimestamp: now, MaxTimestamp: now, NumRecords: b.count, LastOffsetDelta: b.count - 1, Records: b.records,
	}
	if codec != nil {
		packed := bytes.NewBuffer(make([]byte, 0, len(b.records)/2))
		w := codec.NewWriter(packed)
		_, err := w.Write(b.records)
		if err = errors.Join(err, w.Close()); err != nil {
			return nil, err
		}
		if packed.Len() < len(b.records) {
			sealed.Attributes, sealed.Records = int16(codec.Code()), packed.Bytes()
		}
	}
	return cluster.EncodeBatch(sealed), nil
}
