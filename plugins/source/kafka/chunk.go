package kafka

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/segmentio/kafka-go/compress"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/kafka/message"
)

// batch is a record batch that holds committed messages.
type batch struct {
	kmsg.RecordBatch
	afterGap bool
}

// chunk is a partition's offsets from and up to, for one core to decode.
type chunk struct {
	plan      *message.Plan
	partition int32
	origin    string
	from, to  int64
	batches   []batch
	records   int
}

// decode emits at least one batch, so that the position moves past what held no rows.
func (c *chunk) decode(ctx context.Context, emit format.Emit) error {
	d := c.plan.Decoder(c.origin, c.partition)
	finish := func(next int64) error {
		rows, err := d.Finish()
		if err != nil {
			return err
		}
		rows.Done = next
		return emit(rows)
	}
	u := unpackers.Get().(*unpacker)
	defer unpackers.Put(u)
	for i := range c.batches {
		err := u.each(&c.batches[i], func(m *message.Message) error {
			if m.Offset < c.from {
				return nil
			}
			if d.Full() {
				if err := finish(m.Offset); err != nil {
					return err
				}
			}
			return d.Add(ctx, m)
		})
		if err != nil {
			return err
		}
	}
	if err := finish(c.to); err != nil {
		return err
	}
	d.Release()
	return nil
}

// unpacker reads a batch's records one at a time, so that one which unpacks to gigabytes takes no more memory than
// its largest message may.
type unpacker struct {
	data    []byte    // ready to read
	more    io.Reader // the rest, or nil
	window  []byte
	err     error
	record  kmsg.Record
	message message.Message
}

var unpackers = sync.Pool{New: func() any { return new(unpacker) }}

var errBroken = errors.New("it is cut short")

// each yields the messages. A batch that breaks off yields one bad message for all that is left of it.
func (u *unpacker) each(b *batch, yield func(*message.Message) error) error {
	u.data, u.more, u.err = b.Records, nil, nil
	if compression := compress.Compression(b.Attributes & codecBits); compression != compress.None {
		if compression.Codec() == nil {
			return fmt.Errorf("messages are compressed with codec %d, which this starload does not know", compression)
		}
		unpacked := compression.Codec().NewReader(bytes.NewReader(b.Records))
		defer unpacked.Close()
		u.data, u.more = nil, unpacked
	}
	expected, m := b.FirstOffset, &u.message
	for i := range b.NumRecords {
		if *m = (message.Message{}); !u.next(m) {
			last := b.FirstOffset + int64(b.LastOffsetDelta)
			*m = message.Message{Offset: last, Millis: -1, Value: []byte{}}
			m.Err = fmt.Errorf("the batch of offsets %d to %d cannot be unpacked: %w", expected, last, u.err)
			return yield(m)
		}
		m.Offset, m.Millis = b.FirstOffset+int64(u.record.OffsetDelta), b.FirstTimestamp+u.record.TimestampDelta64
		if b.Attributes&logAppendTimeBit != 0 {
			m.Millis = b.MaxTimestamp
		}
		m.AfterGap, expected = m.Offset > expected || i == 0 && b.afterGap, m.Offset+1
		if err := yield(m); err != nil {
			return err
		}
	}
	return nil
}

// next reads a record into u.record and its content into m, or sets u.err.
func (u *unpacker) next(m *message.Message) bool {
	u.fill(binary.MaxVarintLen32)
	length, n := binary.Varint(u.data)
	if n <= 0 || length < 0 {
		return u.broken()
	}
	if length > format.MaxRecord {
		return u.skip(m, int64(n)+length)
	}
	size := n + int(length)
	if u.fill(size); len(u.data) < size || u.record.UnsafeReadFrom(u.data[:size]) != nil {
		return u.broken()
	}
	m.Key, m.Value, m.Headers, u.data = u.record.Key, u.record.Value, u.record.Headers, u.data[size:]
	return true
}

// skip passes a record that is too large, and keeps its beginning.
func (u *unpacker) skip(m *message.Message, size int64) bool {
	const kept = 1 << 10
	u.fill(kept)
	m.Value, m.Err = bytes.Clone(u.data[:min(kept, len(u.data))]), format.ErrTooLong
	_ = u.record.ReadFrom(m.Value) // it fails, but only after the offset and the timestamp
	for {
		passed := min(size, int64(len(u.data)))
		if u.data, size = u.data[passed:], size-passed; size == 0 {
			return true
		}
		if u.fill(1); len(u.data) == 0 {
			return u.broken()
		}
	}
}

func (u *unpacker) broken() bool {
	if u.err == nil {
		u.err = errBroken
	}
	return false
}

// fill makes size bytes ready, if there are as many.
func (u *unpacker) fill(size int) {
	if len(u.data) >= size || u.more == nil {
		return
	}
	var ended bool
	u.window, ended, u.err = format.Fill(u.more, append(u.window[:0], u.data...), max(size, 256<<10))
	if u.data = u.window; ended || u.err != nil {
		u.more = nil
	}
}
