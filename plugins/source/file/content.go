package file

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/starload/starload/plugins/format"
)

// content is an open file, up to the size that it had when it was opened. Its errors do not name it.
type content struct {
	kind
	name     string
	info     fs.FileInfo
	stamp    stamp
	file     *os.File
	unpack   unpacker          // nil unless it is compressed
	encoding encoding.Encoding // nil if its bytes are taken as they are
	closers  []io.Closer

	ctx      context.Context
	progress atomic.Int64 // the bytes read from the file
}

func (s *source) open(ctx context.Context, name string) (c *content, err error) {
	c = &content{name: name, ctx: ctx}
	if c.kind, c.unpack, err = s.kindOf(name); err != nil {
		return nil, err
	}
	if c.file, err = os.Open(s.env.Path(name)); err != nil {
		return nil, err
	}
	if c.info, err = c.file.Stat(); err != nil {
		return nil, errors.Join(err, c.file.Close())
	}
	c.stamp = settledStamp(c.info)
	if c.info.Size() == 0 {
		c.unpack = nil
	}
	if c.shape.isText() {
		c.encoding, _ = s.encoding()
		var first [1]byte
		if _, _ = c.file.ReadAt(first[:], 0); c.encoding == encoding.Nop && c.unpack == nil && startsNoMark(first[0]) {
			c.encoding = nil
		}
	}
	return c, nil
}

func (s shape) isText() bool { return s == lines || s == document }

func (c *content) close() {
	for _, closer := range append(c.closers, c.file) {
		_ = closer.Close() // nothing was written
	}
}

// ReadAt reads the file itself.
func (c *content) ReadAt(p []byte, offset int64) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := c.file.ReadAt(p, offset)
	c.progress.Add(int64(n))
	return n, err
}

// seekable reports whether the content is the file's own bytes.
func (c *content) seekable() bool { return c.unpack == nil && c.encoding == nil }

// from returns a reader of the content past offset. Several can be in use at once.
func (c *content) from(offset int64) (io.Reader, error) {
	size := c.info.Size()
	if c.seekable() {
		return io.NewSectionReader(c, offset, max(size-offset, 0)), nil
	}
	var r io.Reader = bufio.NewReaderSize(io.NewSectionReader(c, 0, size), int(min(size, copySize)))
	if c.unpack != nil {
		unpacked, err := c.unpack(r)
		if err != nil {
			return nil, fmt.Errorf("it is not compressed as its extension says: %w", err)
		}
		r, c.closers = unpacked, append(c.closers, unpacked)
	}
	if c.encoding != nil {
		r = decoded(r, c.encoding)
	}
	return r, drain(io.Discard, io.LimitReader(r, offset))
}

// decoded returns text as UTF-8, without a byte-order mark. A decoder would only copy, a few KiB at a time, where
// there is neither an encoding nor a mark.
func decoded(r io.Reader, e encoding.Encoding) io.Reader {
	peeking := bufio.NewReader(r)
	if first, err := peeking.Peek(1); err == nil && e == encoding.Nop && startsNoMark(first[0]) {
		return peeking
	} else if err != nil {
		return failing{err}
	}
	return transform.NewReader(peeking, unicode.BOMOverride(e.NewDecoder()))
}

// startsNoMark reports whether a file's first byte rules out a byte-order mark.
func startsNoMark(first byte) bool { return first < utf8.RuneSelf }

// failing is a reader that gives only an error, which may be the end.
type failing struct{ error }

func (f failing) Read([]byte) (int, error) { return 0, f.error }

// whole returns the content for reading in any order.
func (c *content) whole() (*io.SectionReader, error) {
	if c.seekable() {
		return io.NewSectionReader(c, 0, c.info.Size()), nil
	}
	var measured digest // first, so that a refusal takes no memory
	if _, err := c.copyTo(&measured, format.MaxUnpacked+1); err != nil {
		return nil, err
	}
	if measured.size > format.MaxUnpacked {
		return nil, fmt.Errorf("it unpacks to more than the limit of %d MiB; unpack it first", format.MaxUnpacked>>20)
	}
	data := bytes.NewBuffer(make([]byte, 0, measured.size+bytes.MinRead))
	_, err := c.copyTo(data, measured.size)
	return io.NewSectionReader(bytes.NewReader(data.Bytes()), 0, int64(data.Len())), err
}

// copyTo writes at most limit bytes of the content to w, and returns a reader of the rest.
func (c *content) copyTo(w io.Writer, limit int64) (io.Reader, error) {
	r, err := c.from(0)
	if err != nil {
		return nil, err
	}
	return r, drain(w, io.LimitReader(r, limit))
}

// startsWith reports whether the content starts with what was fingerprinted.
func (c *content) startsWith(f fingerprint) (bool, error) {
	var d digest
	_, err := c.copyTo(&d, f.size)
	return d.fingerprint() == f, err
}

// modified reports whether the file has been written to since it was opened.
func (c *content) modified() bool {
	now, err := c.file.Stat()
	return err != nil || stampOf(now) != stampOf(c.info)
}

const copySize = 128 << 10

var copyBuffers = sync.Pool{New: func() any { return new([copySize]byte) }}

func drain(w io.Writer, r io.Reader) error {
	buffer := copyBuffers.Get().(*[copySize]byte)
	defer copyBuffers.Put(buffer)
	_, err := io.CopyBuffer(w, r, buffer[:])
	return err
}
