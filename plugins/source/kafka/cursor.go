package kafka

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/kafka/cluster"
	"github.com/starload/starload/plugins/kafka/message"
)

// The attributes of a record batch.
const (
	codecBits        = 0x07
	logAppendTimeBit = 0x08
	transactionalBit = 0x10
	controlBit       = 0x20
)

// cursor walks a partition's record batches by their headers, and picks those that hold committed messages.
type cursor struct {
	plan      *message.Plan
	partition int32
	origin    string

	next    int64
	goal    int64 // the partition is known to have messages before this offset
	limit   int64 // where to stop
	thinned bool  // compaction has removed records from the batch before next
}

// advance moves past the whole batches that a fetch returned. Offsets may have gaps, and a batch may be empty, so the
// next offset comes from each batch's header, not from its records. The chunks stand even with an error.
func (c *cursor) advance(fetched kmsg.FetchResponseTopicPartition) (chunks []*chunk, err error) {
	aborts := newAborts(fetched.AbortedTransactions)
	for data := fetched.RecordBatches; c.next < c.limit; {
		decoded, size, err := cluster.DecodeBatch(data)
		if err != nil {
			return chunks, fmt.Errorf("%s:%d: %w", c.origin, c.next, err)
		}
		if size == 0 {
			break // the fetch's size has cut it
		}
		b := batch{RecordBatch: decoded}
		data = data[size:]
		wanted, end := aborts.admit(&b.RecordBatch), b.FirstOffset+int64(b.LastOffsetDelta)+1
		if end <= c.next {
			continue
		}
		if len(chunks) == 0 || chunks[len(chunks)-1].records+int(b.NumRecords) > format.BatchRows {
			chunks = append(chunks, &chunk{plan: c.plan, partition: c.partition, origin: c.origin, from: c.next})
		}
		last := chunks[len(chunks)-1]
		if b.FirstOffset >= c.limit {
			end, wanted = c.limit, false
		}
		if b.afterGap = c.thinned || b.FirstOffset > c.next; wanted {
			last.batches, last.records = append(last.batches, b), last.records+int(b.NumRecords)
		}
		c.next, last.to, c.thinned = end, end, b.NumRecords <= b.LastOffsetDelta
	}
	return chunks, nil
}

// aborts follows the aborted transactions of one fetch, which the broker sends along with the rest.
type aborts struct {
	ahead []kmsg.FetchResponseTopicPartitionAbortedTransaction
	open  map[int64]bool // by producer
}

func newAborts(listed []kmsg.FetchResponseTopicPartitionAbortedTransaction) aborts {
	slices.SortFunc(listed, func(a, b kmsg.FetchResponseTopicPartitionAbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
	return aborts{listed, map[int64]bool{}}
}

// admit takes each batch in turn, and reports whether it holds messages to load.
func (a *aborts) admit(b *kmsg.RecordBatch) bool {
	for ; len(a.ahead) > 0 && a.ahead[0].FirstOffset <= b.FirstOffset+int64(b.LastOffsetDelta); a.ahead = a.ahead[1:] {
		a.open[a.ahead[0].ProducerID] = true
	}
	if b.Attributes&controlBit == 0 {
		return b.Attributes&transactionalBit == 0 || !a.open[b.ProducerID]
	}
	var marker kmsg.Record
	var key kmsg.ControlRecordKey
	if marker.ReadFrom(b.Records) == nil && key.ReadFrom(marker.Key) == nil && key.Type == kmsg.ControlRecordKeyTypeAbort {
		delete(a.open, b.ProducerID)
	}
	return false
}
