package file

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/starload/starload/sdk"
)

// tailed reports whether a file is read while it is written, up to its last whole record.
func (r *run) tailed(c *content) bool {
	return r.Follow && c.shape == lines && c.unpack == nil && r.req.Mode != sdk.Snapshot && r.req.Mode != sdk.DatedSnapshots
}

// openReady opens a file. A followed one that is of use only when finished must first have been still for a poll.
func (r *run) openReady(ctx context.Context, name string) (*content, error) {
	for before := noStamp; ; {
		c, err := r.open(ctx, name)
		if err != nil || !r.Follow || r.tailed(c) {
			return c, err
		}
		still := max(time.Since(changeTime(c.info)), 0)
		if still >= r.PollEvery || stampOf(c.info) == before {
			return c, nil
		}
		before = stampOf(c.info)
		c.close()
		if err := sleep(ctx, r.PollEvery-still); err != nil {
			return nil, err
		}
	}
}

// tail is a bookmark in a long followed file, which saves reading all of it again each time that it grows. It holds
// for as long as the same file gets longer and keeps its last loaded bytes. Other edits show at the next start.
type tail struct {
	bookmark
	info fs.FileInfo
	last []byte
}

const (
	longFile = 1 << 20
	tailSize = 4 << 10
)

func (r *run) keepTail(reading *reading) {
	if c := reading.content; r.tailed(c) && c.seekable() && reading.digest.size >= longFile {
		r.tails[c.name] = &tail{reading.bookmark, c.info, bytesBefore(c, reading.digest.size)}
	}
}

// readingOn returns a reading that is at the file's tail if that holds, else at its start.
func (r *run) readingOn(c *content, loaded position) *reading {
	reading := newReading(c)
	if t := r.tails[c.name]; t != nil && t.digest.size == loaded.size && os.SameFile(t.info, c.info) &&
		c.info.Size() > t.info.Size() && t.last != nil && bytes.Equal(t.last, bytesBefore(c, loaded.size)) {
		reading.bookmark = t.bookmark
	}
	return reading
}

// dropTails forgets about files that are gone.
func (r *run) dropTails(files []entry) {
	maps.DeleteFunc(r.tails, func(name string, _ *tail) bool { return !listed(files, name) })
}

func listed(files []entry, name string) bool {
	_, found := slices.BinarySearchFunc(files, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
	return found
}

// bytesBefore returns nil if they cannot be read.
func bytesBefore(c *content, end int64) []byte {
	data := make([]byte, tailSize)
	if _, err := c.file.ReadAt(data, end-tailSize); err != nil {
		return nil
	}
	return data
}
