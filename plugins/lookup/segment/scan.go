package segment

import (
	"context"
	"errors"
	"math"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// exhausted is the hash of a cursor that has passed its last record.
const exhausted = math.MaxUint32 + 1

// cursor reads a segment from its start to its end.
type cursor struct {
	hash uint64
	body []byte

	segment      *Segment
	rest, buffer []byte
	read         int64 // up to the end of rest
}

func (c *cursor) next(ctx context.Context) (err error) {
	for length := int64(512 << 10); ; length *= 2 {
		var hash uint32
		if hash, c.body, c.rest = split(c.rest); c.body != nil {
			c.hash = uint64(hash)
			return nil
		}
		from := c.read - int64(len(c.rest))
		if from == c.segment.Size {
			c.hash = exhausted
			return nil
		} else if c.read == c.segment.Size {
			return errors.New("a segment of the key map ends inside a record")
		} else if err := ctx.Err(); err != nil {
			return err
		}
		c.read = min(from+length, c.segment.Size)
		if c.rest, err = c.segment.Read(ctx, from, c.read, &c.buffer); err != nil {
			return err
		}
	}
}

// Merge returns one segment that stands for a stack. If it needs a file, that is in dir.
func Merge(ctx context.Context, dir string, stack []*Segment) (*Segment, error) {
	var records, size, through int64
	cursors := make([]cursor, len(stack))
	for i, s := range stack {
		records, size, through, cursors[i].segment = records+s.Records, size+s.Size, max(through, s.Through), s
		if err := cursors[i].next(ctx); err != nil {
			return nil, err
		}
	}
	w := newWriter(dir, records, size)
	w.segment.Through = through
	for w.err == nil {
		const cursorBits = 16
		least := uint64(math.MaxUint64)
		for i := range cursors {
			least = min(least, cursors[i].hash<<cursorBits|uint64(i))
		}
		c := &cursors[uint16(least)]
		if c.hash == exhausted {
			break
		}
		w.add(uint32(c.hash), c.body)
		if err := c.next(ctx); err != nil {
			w.segment.Close()
			return nil, err
		}
	}
	return w.finish()
}

// Replay yields all of a segment's versions.
func (s *Segment) Replay(ctx context.Context, yield func(sdk.KeyVersions) error) error {
	batches := Batcher{Yield: yield}
	for c := (cursor{segment: s}); ; {
		if err := c.next(ctx); err != nil {
			return err
		} else if c.hash == exhausted {
			return batches.Flush()
		}
		if err := batches.Add(parse(c.body)); err != nil {
			return err
		}
	}
}

// Batcher gathers versions into batches.
type Batcher struct {
	Yield func(sdk.KeyVersions) error

	naturalKeys, keys, starts *column.Builder
	room                      int
}

// Add adds a version, and yields the batch if that fills it.
func (b *Batcher) Add(naturalKey []byte, v Version) error {
	const full = 32 << 10
	if b.keys == nil {
		b.naturalKeys = column.NewBuilder(column.Bytes.Type(), b.room)
		b.keys, b.starts = column.NewBuilder(column.BigInt.Type(), b.room), column.NewBuilder(column.Timestamp.Type(), b.room)
	}
	b.naturalKeys.AppendBytes(naturalKey)
	if b.keys.AppendInt(v.Key); v.Start == removed {
		b.starts.AppendNull()
	} else {
		b.starts.AppendInt(v.Start)
	}
	if b.keys.Len() < full {
		return nil
	}
	b.room = full
	return b.Flush()
}

// Flush yields what has been added since the last batch.
func (b *Batcher) Flush() error {
	if b.keys == nil {
		return nil
	}
	batch := sdk.KeyVersions{NaturalKeys: b.naturalKeys.Finish(), Keys: b.keys.Finish(), Starts: b.starts.Finish()}
	b.keys = nil
	return b.Yield(batch)
}
