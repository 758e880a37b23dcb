// Package segment is the format in which key maps lie on disk and in Redis.
//
// A segment is an immutable list of versions, sorted by the hashes of their natural keys, and then an index that cuts
// the list into buckets. A map is a stack of segments, oldest first, in which a version overrides any earlier one with
// its natural and surrogate keys. So a commit only adds a segment, and nothing that was read can turn out half-written.
package segment

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"sync"

	"github.com/zeebo/xxh3"
)

// Format is part of the name of all that is stored. Raise it when the layout or the hash changes.
const Format = "v1"

// A record is a hash (4 bytes), the length of its body (uvarint), and the body: a start (8 bytes), a surrogate key
// (uvarint) and a natural key. An entry of the index is the end of a bucket (8 bytes) and a Bloom filter of its hashes
// (8 bytes).
const (
	removed   = math.MinInt64 // the start of a superseded version
	entrySize = 16

	recordsPerBucket = 8
	maxBuckets       = 2 << 20 // past which buckets grow instead, so that an index stays within 32 MiB

	// Small is the length up to which a segment is held in memory.
	Small = 1 << 20
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func hashOf(naturalKey []byte) uint32 { return uint32(xxh3.Hash(naturalKey) >> 32) }

func bucketOf(hash uint32, buckets int64) int64 { return int64(hash) * buckets >> 32 }

func filterBits(hash uint32) uint64 {
	mixed := uint64(hash) * 0x9e3779b97f4a7c15
	return 1<<(mixed>>58) | 1<<(mixed>>52&63) | 1<<(mixed>>46&63)
}

// split cuts the first record off data. It returns a nil body if data does not hold all of it.
func split(data []byte) (hash uint32, body, rest []byte) {
	if len(data) < 5 {
		return 0, nil, data
	}
	length, n := uint64(data[4]), 1
	if length >= 0x80 {
		length, n = binary.Uvarint(data[4:])
	}
	if n <= 0 || length > uint64(len(data)-4-n) {
		return 0, nil, data
	}
	end := 4 + n + int(length)
	return le.Uint32(data), data[4+n : end], data[end:]
}

// Version is a member's surrogate key from some time on.
type Version struct{ Start, Key int64 }

func parse(body []byte) (naturalKey []byte, v Version) {
	key, n := binary.Uvarint(body[8:])
	return body[8+n:], Version{int64(le.Uint64(body)), int64(key)}
}

// Info describes a segment.
type Info struct {
	ID      string `json:"id"` // random, so that a name never stands for two contents
	Records int64  `json:"records"`
	Members int64  `json:"members"`
	Size    int64  `json:"size"` // of the records
	Buckets int64  `json:"buckets"`
	Sum     uint32 `json:"sum"`
	// Through is the last change that it holds, or 0 while that is not committed.
	Through int64 `json:"through"`
}

// Length returns the bytes of the records and the index.
func (i Info) Length() int64 { return i.Size + i.Buckets*entrySize }

// Span is a part of a segment.
type Span struct {
	Segment  *Segment
	From, To int64
}

// Remote holds segments on another machine.
type Remote interface {
	// Read returns the bytes of each span, in one round trip. The caller does not change them.
	Read(ctx context.Context, spans []Span) ([][]byte, error)
}

// Segment is a segment in memory, in a file, or in a [Remote]. Reading it is safe for concurrent use.
type Segment struct {
	Info
	bytes  []byte
	file   *os.File
	remote Remote

	mu    sync.Mutex
	index []byte // nil until a lookup needs it
}

// InRemote returns a segment that is read from afar, unless it is small.
func InRemote(ctx context.Context, info Info, remote Remote) (*Segment, error) {
	s := &Segment{Info: info, remote: remote}
	return s, s.holdIfSmall(ctx)
}

// InFile checks a file against its description. The segment owns the file, even after an error.
func InFile(ctx context.Context, info Info, file *os.File) (*Segment, error) {
	s, sum := &Segment{Info: info, file: file}, crc32.New(castagnoli)
	if err := s.CopyTo(sum); err != nil {
		return s, err
	} else if sum.Sum32() != info.Sum {
		return s, fmt.Errorf("%s is damaged", file.Name())
	}
	return s, s.holdIfSmall(ctx)
}

func (s *Segment) holdIfSmall(ctx context.Context) error {
	if s.Length() > Small {
		return nil
	}
	whole, err := s.Read(ctx, 0, s.Length(), new([]byte))
	if err == nil {
		s.Close()
		s.bytes, s.file, s.remote = whole, nil, nil
	}
	return err
}

// Local reports whether the segment can be read whatever becomes of any remote.
func (s *Segment) Local() bool { return s.remote == nil }

// Read returns a part of the segment, which may lie in the buffer.
func (s *Segment) Read(ctx context.Context, from, to int64, buffer *[]byte) ([]byte, error) {
	switch {
	case s.remote != nil:
		parts, err := s.remote.Read(ctx, []Span{{s, from, to}})
		if err != nil {
			return nil, err
		}
		return parts[0], nil
	case s.file == nil:
		return s.bytes[from:to], nil
	case int64(cap(*buffer)) < to-from:
		*buffer = make([]byte, to-from)
	}
	part := (*buffer)[:to-from]
	if _, err := s.file.ReadAt(part, from); err != nil {
		return nil, fmt.Errorf("read %s: %w", s.file.Name(), err)
	}
	return part, nil
}

// CopyTo writes out a local segment.
func (s *Segment) CopyTo(w io.Writer) (err error) {
	if s.file == nil {
		_, err = w.Write(s.bytes)
	} else {
		_, err = io.CopyBuffer(struct{ io.Writer }{w}, io.NewSectionReader(s.file, 0, s.Length()), make([]byte, 256<<10))
	}
	return err
}

// MoveTo writes a local segment to a file, which it owns from then on.
func (s *Segment) MoveTo(file *os.File) error {
	if err := s.CopyTo(file); err != nil {
		_ = file.Close()
		return err
	}
	if s.file != nil {
		file, s.file = s.file, file
	}
	return file.Close()
}

// Memory returns the bytes that the segment holds in memory.
func (s *Segment) Memory() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return int64(max(len(s.bytes), len(s.index)))
}

// Close frees the segment's file.
func (s *Segment) Close() {
	if s.file != nil {
		_ = s.file.Close() // nothing that was written to it is still wanted
	}
}

func (s *Segment) loadIndex(ctx context.Context) (_ []byte, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.index == nil {
		s.index, err = s.Read(ctx, s.Size, s.Length(), new([]byte))
	}
	return s.index, err
}
