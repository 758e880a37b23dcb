package format

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// ErrTooLong is wrapped by the error for a record of more than MaxRecord bytes.
var ErrTooLong = fmt.Errorf("the record is longer than the limit of %d MiB", MaxRecord>>20)

// ErrEncoding is wrapped by the error for text that is not UTF-8.
var ErrEncoding = errors.New("is not UTF-8; set encoding to the one that the file was saved in, such as windows-1252")

// Chunk is whole records. The last chunk of an input is whatever was left, and may lack its line end.
type Chunk struct {
	Data  []byte // valid UTF-8. It is reused once the chunk is decoded, and may be changed until then.
	Line  int64  // the number of its first line
	Lines int    // the line ends in it
	Last  bool
}

// Chunker decodes a text format whose records can be told apart more cheaply than they can be decoded.
type Chunker struct {
	// Cut returns the length of the whole records at the front of data, which starts with one, or 0.
	// Nil cuts at the last line end.
	Cut func(data []byte) int
	// Decode runs on several chunks at once. It may return no batch.
	Decode func(Chunk) (*sdk.Batch, error)
	// LineEnd is '\n' unless it is set.
	LineEnd byte
}

// Run decodes in.Reader to its end, in chunks of about BatchRows lines, and emits the batches in order.
// It refuses an input that is not UTF-8, or has a record that is too long.
func (c Chunker) Run(ctx context.Context, in Input, origin string, emit Emit) error {
	s := c.splitter(in, origin)
	first := s.next()
	if s.done { // a small input needs no goroutines
		return first(emit)
	}
	return Parallel(ctx, func(yield func(Task) bool) {
		for task := first; yield(task) && !s.done; {
			task = s.next()
		}
	}, emit)
}

// Measure returns the length of the whole records in in.Reader, and decodes nothing.
func (c Chunker) Measure(in Input, origin string) (length int64, err error) {
	s := c.splitter(in, origin)
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	for !s.done {
		chunk, err := s.read(buffer)
		if err != nil {
			return 0, err
		}
		if s.done {
			chunk.Data = chunk.Data[:s.Cut(chunk.Data)]
		}
		length += int64(len(chunk.Data))
	}
	return length, nil
}

const (
	minChunk = 128 << 10
	// A chunk is passed over several times, so it should fit a core's cache. Only one that would have few lines grows.
	cachedChunk, fewLines = 1 << 20, 1024
	maxChunk              = 4 << 20
	maxLines              = 2 * BatchRows
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

type splitter struct {
	Chunker
	reader io.Reader
	origin string
	line   int64  // of the next chunk
	size   int    // of the next chunk
	rest   []byte // read, and past the last cut
	ended  bool   // the reader
	done   bool
}

func (c Chunker) splitter(in Input, origin string) *splitter {
	c.LineEnd = cmp.Or(c.LineEnd, '\n')
	if c.Cut == nil {
		c.Cut = func(data []byte) int { return bytes.LastIndexByte(data, c.LineEnd) + 1 }
	}
	return &splitter{Chunker: c, reader: in.Reader, origin: origin, line: in.Lines + 1, size: minChunk}
}

func (s *splitter) next() Task {
	buffer := buffers.Get().(*[]byte)
	chunk, err := s.read(buffer)
	if err != nil {
		s.done = true
		return Fail(err)
	}
	return func(emit Emit) error {
		batch, err := s.decode(chunk)
		buffers.Put(buffer)
		if err != nil || batch == nil || batch.Rows.NumRows() == 0 {
			return err
		}
		return emit(batch)
	}
}

func (s *splitter) decode(chunk Chunk) (*sdk.Batch, error) {
	if len(chunk.Data) == 0 {
		return nil, nil
	}
	if err := CheckEncoding(s.origin, chunk, s.LineEnd); err != nil {
		return nil, err
	}
	return s.Decode(chunk)
}

// read fills the buffer with the next chunk.
func (s *splitter) read(buffer *[]byte) (Chunk, error) {
	data, end := slices.Grow((*buffer)[:0], s.size+s.size/8), 0 // with room for what a decoder appends
	data = append(data, s.rest...)
	for want := max(len(data), s.size); end == 0; want = min(2*want, MaxRecord+1) {
		if !s.ended {
			var err error
			if data, s.ended, err = Fill(s.reader, data, want); err != nil {
				return Chunk{}, fmt.Errorf("%s: %w", s.origin, err)
			}
		}
		if end = len(data); s.ended {
			break
		}
		if end = s.Cut(data); end == 0 && len(data) > MaxRecord {
			return Chunk{}, fmt.Errorf("%s:%d: %w", s.origin, s.line, ErrTooLong)
		}
	}
	chunk := Chunk{Line: s.line}
	// Short lines after long ones would make a huge batch.
	for ; end > 0; end = s.Cut(data[:end/2]) {
		if chunk.Data, chunk.Lines = data[:end], bytes.Count(data[:end], []byte{s.LineEnd}); chunk.Lines <= maxLines {
			break
		}
	}
	end = len(chunk.Data)
	*buffer, s.rest, s.done = data, append(s.rest[:0], data[end:]...), s.ended && end == len(data)
	s.line, chunk.Last = s.line+int64(chunk.Lines), s.done
	line := end / (chunk.Lines + 1)
	s.size = max(minChunk, min(line*BatchRows, cachedChunk), min(line*fewLines, maxChunk))
	return chunk, nil
}

// Fill reads until data has want bytes or the input ends. Unlike [io.ReadFull], it does not take a compressed stream
// that is cut short for one that has ended.
func Fill(r io.Reader, data []byte, want int) (filled []byte, ended bool, err error) {
	data = slices.Grow(data, max(want-len(data), 0))
	for len(data) < want && err == nil {
		var n int
		n, err = r.Read(data[len(data):want])
		data = data[:len(data)+n]
	}
	if errors.Is(err, io.EOF) {
		return data, true, nil
	}
	return data, false, err
}

// CheckEncoding returns the error that refuses an input if a chunk of it is not UTF-8.
func CheckEncoding(origin string, chunk Chunk, lineEnd byte) error {
	if utf8.Valid(chunk.Data) {
		return nil
	}
	number := chunk.Line
	for line := range bytes.SplitSeq(chunk.Data, []byte{lineEnd}) {
		if !utf8.Valid(line) {
			at := 0
			for r, size := utf8.DecodeRune(line); r != utf8.RuneError || size > 1; r, size = utf8.DecodeRune(line[at:]) {
				at += size
			}
			near := bytes.ToValidUTF8(line[max(at-20, 0):at], nil)
			return fmt.Errorf("%s:%d: %s %w", origin, number, column.Quote(append(near, line[at:min(at+10, len(line))]...)), ErrEncoding)
		}
		number++
	}
	return nil
}
