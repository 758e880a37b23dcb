//go:build cgo

package duckclient

import (
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/starload/starload/sdk/column"
)

// Feed is rows in Go's memory that one statement reads as a relation, with no table in between.
type Feed struct {
	fields        []column.Field
	rows, threads int
	batches       []arrow.RecordBatch
	more          func() []arrow.RecordBatch // or nil
}

// FeedOf returns a feed of the given batches, which a plan may read any number of times.
func FeedOf(fields []column.Field, batches ...arrow.RecordBatch) *Feed {
	f := &Feed{fields: fields, threads: 1, batches: batches}
	for _, batch := range batches {
		f.rows += int(batch.NumRows())
	}
	return f
}

// FeedFrom returns a feed of about so many rows, to be read once. Each thread calls more until it gets no batches.
func FeedFrom(fields []column.Field, rows, threads int, more func() []arrow.RecordBatch) *Feed {
	return &Feed{fields: fields, rows: rows, threads: threads, more: more}
}

var (
	openFeeds sync.Map // by number
	lastFeed  atomic.Int64
)

// Open returns the feed's relation as SQL, for a database that has had [Conn.AcceptFeeds], and the function that
// withdraws it once the statement has ended.
func (f *Feed) Open() (relation string, withdraw func()) {
	number := lastFeed.Add(1)
	openFeeds.Store(number, f)
	return feedFunction + "(" + strconv.FormatInt(number, 10) + ")", func() { openFeeds.Delete(number) }
}

// reader is one thread's place in a feed.
type reader struct {
	feed      *Feed
	batches   []arrow.RecordBatch // those after the present one
	vectors   []*column.Vector
	at, count int
	pinner    runtime.Pinner // a chunk points at long strings where they are
}

// fill puts the next rows in a chunk, or none at the end.
func (r *reader) fill(chunk duck.DataChunk) {
	for r.at == r.count {
		if !r.advance() {
			duck.DataChunkSetSize(chunk, 0)
			return
		}
	}
	to := min(r.at+chunkRows, r.count)
	for i, v := range r.vectors {
		fillVector(duck.DataChunkGetVector(chunk, duck.IdxT(i)), v, r.at, to)
	}
	duck.DataChunkSetSize(chunk, duck.IdxT(to-r.at))
	r.at = to
}

func (r *reader) advance() bool {
	r.pinner.Unpin()
	if len(r.batches) == 0 && r.feed.more != nil {
		r.batches = r.feed.more()
	}
	if len(r.batches) == 0 {
		return false
	}
	r.vectors, r.at, r.count = column.Views(r.batches[0].Columns()), 0, int(r.batches[0].NumRows())
	r.batches = r.batches[1:]
	for _, v := range r.vectors {
		if v.Width == 0 && len(v.Data) > 0 {
			r.pinner.Pin(&v.Data[0])
		}
	}
	return true
}
