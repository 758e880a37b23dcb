package avro

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/flate"
	"context"
	varint "encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/twmb/avro/ocf"

	"github.com/starload/starload/plugins/format"
)

const (
	magic      = "Obj\x01"
	markerSize = 16
	batchBytes = 4 << 20
	maxBlock   = 4 * format.MaxRecord // packed or not
)

// Decode is a [format.Func] that reads a container file from in.Reader, several blocks at once. Rows are numbered from 1.
func Decode(ctx context.Context, in format.Input, req format.Request, emit format.Emit) error {
	f := container{reader: bufio.NewReader(in.Reader), origin: req.Origin, next: 1}
	header, err := f.readHeader()
	if err != nil {
		return f.damaged(err)
	}
	decoder, err := NewDecoder(header["avro.schema"], req)
	if err != nil {
		return fmt.Errorf("%s: %w", req.Origin, err)
	}
	f.decoders.New = func() any { return decoder.fork() }
	if f.codec, err = openCodec(header["avro.codec"]); err != nil {
		return fmt.Errorf("%s: %w", req.Origin, err)
	}
	if f.codec != nil {
		defer f.codec.Close()
	}
	return format.Parallel(ctx, func(yield func(format.Task) bool) {
		for {
			blocks, err := f.readBlocks()
			if err != nil {
				yield(format.Fail(f.damaged(err)))
				return
			}
			if len(blocks) == 0 || !yield(func(emit format.Emit) error { return f.decodeBlocks(blocks, emit) }) {
				return
			}
		}
	}, emit)
}

// container reads the frame of a file. The library's reader offers only whole records as Go values.
type container struct {
	reader   *bufio.Reader
	origin   string
	marker   []byte
	codec    codec     // nil if blocks are not compressed
	decoders sync.Pool // of empty ones
	next     int64     // the number of the next block's first record
}

type block struct {
	first, count int64
	data         []byte
}

type codec interface {
	ocf.BoundedDecompressor
	io.Closer
}

func openCodec(name string) (codec, error) {
	switch name {
	case "", "null":
		return nil, nil
	case "deflate":
		return ocf.DeflateCodec(flate.DefaultCompression).(codec), nil
	case "snappy":
		return ocf.SnappyCodec().(codec), nil
	case "zstandard":
		c, err := ocf.ZstdCodec(nil, []zstd.DOption{zstd.WithDecoderConcurrency(0)})
		if err != nil {
			return nil, err
		}
		return c.(codec), nil
	}
	return nil, fmt.Errorf("the Avro codec %q is not supported; write the file with deflate, snappy or zstandard", name)
}

func (f *container) damaged(cause error) error {
	return fmt.Errorf("%s cannot be read as Avro, and may be damaged or cut short: %w", f.origin, cause)
}

// read takes memory only as the bytes come, since size may be wrong.
func (f *container) read(size int64) ([]byte, error) {
	if size < 0 || size > maxBlock {
		return nil, fmt.Errorf("a block is larger than the limit of %d MiB", maxBlock>>20)
	}
	data := bytes.NewBuffer(make([]byte, 0, min(size, batchBytes)+bytes.MinRead))
	_, err := io.CopyN(data, f.reader, size)
	return data.Bytes(), err
}

func (f *container) readSized() ([]byte, error) {
	size, err := varint.ReadVarint(f.reader)
	if err != nil {
		return nil, err
	}
	return f.read(size)
}

func (f *container) readHeader() (map[string]string, error) {
	if start, err := f.read(int64(len(magic))); string(start) != magic {
		return nil, cmp.Or(err, errors.New("it does not start as a container file does"))
	}
	header, size := map[string]string{}, 0
	for {
		count, err := varint.ReadVarint(f.reader)
		if count < 0 && err == nil {
			count = -count
			_, err = varint.ReadVarint(f.reader) // the bytes in these entries
		}
		if err != nil {
			return nil, err
		}
		if count == 0 {
			f.marker, err = f.read(markerSize)
			return header, err
		}
		for range count {
			key, err := f.readSized()
			if err != nil {
				return nil, err
			}
			value, err := f.readSized()
			if err != nil {
				return nil, err
			}
			if size += bytes.MinRead + len(key) + len(value); size > format.MaxRecord { // empty entries count too
				return nil, fmt.Errorf("its header is larger than the limit of %d MiB", format.MaxRecord>>20)
			}
			if name := string(key); name == "avro.schema" || name == "avro.codec" {
				header[name] = string(value)
			}
		}
	}
}

// readBlocks returns about a batch of records, or no blocks at the end.
func (f *container) readBlocks() (blocks []block, err error) {
	for first, size := f.next, 0; f.next-first < format.BatchRows && size < batchBytes; {
		if _, err := f.reader.Peek(1); errors.Is(err, io.EOF) {
			break
		}
		b := block{first: f.next}
		if b.count, err = varint.ReadVarint(f.reader); err != nil {
			return nil, err
		}
		if b.data, err = f.readSized(); err != nil {
			return nil, err
		}
		if marker, err := f.read(markerSize); !bytes.Equal(marker, f.marker) || b.count < 0 {
			return nil, cmp.Or(err, fmt.Errorf("the block at record %d is not framed as it should be", b.first))
		}
		blocks, size, f.next = append(blocks, b), size+cap(b.data), f.next+b.count
	}
	return blocks, nil
}

func (f *container) decodeBlocks(blocks []block, emit format.Emit) error {
	d := f.decoders.Get().(*Decoder)
	d.expected = 0
	for _, b := range blocks {
		d.expected += int(min(b.count, format.BatchRows))
	}
	flush := func() error {
		if d.Len() == 0 {
			return nil
		}
		batch, err := d.Finish()
		if err != nil {
			return err
		}
		return emit(batch)
	}
	for _, b := range blocks {
		if f.codec != nil {
			var err error
			if b.data, err = f.codec.DecompressBounded(b.data, maxBlock); err != nil {
				return f.damaged(err)
			}
		}
		c := newCursor(b.data)
		for i := range b.count {
			if d.Len() >= 2*format.BatchRows || len(d.data) >= 2*batchBytes {
				if err := flush(); err != nil {
					return err
				}
			}
			from := c.at
			if d.scan(&c); !c.enter(0) {
				return f.damaged(fmt.Errorf("record %d: %w", b.first+i, c.err))
			}
			d.addScanned(b.data[:c.at], from, b.first+i)
		}
		if c.at < len(b.data) {
			return f.damaged(fmt.Errorf("the block at record %d holds more than its records", b.first))
		}
	}
	defer f.decoders.Put(d)
	return flush()
}
