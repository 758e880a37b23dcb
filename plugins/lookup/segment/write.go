package segment

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// writer makes a segment of records that come in the order of their hashes. Of two for one version, the later stays.
// A segment that is not small goes to a file that has no name, so that no crash leaves it behind.
type writer struct {
	dir     string
	segment *Segment
	out     []byte
	index   []byte
	bucket  int64 // the first whose end is not yet known
	err     error

	hash   uint32
	bodies []byte // of the records with that hash
	ends   []int
}

func newWriter(dir string, records, size int64) *writer {
	info := Info{ID: rand.Text(), Buckets: min(records/recordsPerBucket+1, maxBuckets)}
	w := &writer{dir: dir, segment: &Segment{Info: info}, index: make([]byte, info.Buckets*entrySize)}
	w.out = make([]byte, 0, min(size+int64(len(w.index)), Small+4096))
	return w
}

func (w *writer) add(hash uint32, body []byte) {
	if hash != w.hash {
		w.endHash()
	}
	w.hash, w.bodies = hash, append(w.bodies, body...)
	w.ends = append(w.ends, len(w.bodies))
}

func (w *writer) endHash() {
	if len(w.ends) == 0 {
		return
	}
	bucket := bucketOf(w.hash, w.segment.Buckets)
	w.endBuckets(bucket)
	filter := w.index[bucket*entrySize+8:]
	le.PutUint64(filter, le.Uint64(filter)|filterBits(w.hash))
	if len(w.ends) == 1 {
		w.segment.Members++
		w.put(w.bodies)
	} else {
		w.putLatest()
	}
	w.bodies, w.ends = w.bodies[:0], w.ends[:0]
}

func (w *writer) endBuckets(before int64) {
	for ; w.bucket < before; w.bucket++ {
		le.PutUint64(w.index[w.bucket*entrySize:], uint64(w.segment.Size))
	}
}

func (w *writer) putLatest() {
	type record struct {
		body, naturalKey []byte
		key              int64
		arrival          int
	}
	var few [8]record
	records, from := few[:0], 0
	for i, end := range w.ends {
		naturalKey, v := parse(w.bodies[from:end])
		records, from = append(records, record{w.bodies[from:end], naturalKey, v.Key, i}), end
	}
	slices.SortFunc(records, func(a, b record) int {
		return cmp.Or(bytes.Compare(a.naturalKey, b.naturalKey), cmp.Compare(a.key, b.key), b.arrival-a.arrival)
	})
	for i, r := range records {
		if i == 0 || !bytes.Equal(r.naturalKey, records[i-1].naturalKey) {
			w.segment.Members++
		} else if r.key == records[i-1].key {
			continue
		}
		w.put(r.body)
	}
}

func (w *writer) put(body []byte) {
	before := len(w.out)
	w.out = append(binary.AppendUvarint(le.AppendUint32(w.out, w.hash), uint64(len(body))), body...)
	w.segment.Records++
	if w.segment.Size += int64(len(w.out) - before); len(w.out) > Small {
		w.spill(w.out)
		w.out = w.out[:0]
	}
}

func (w *writer) spill(data []byte) {
	s := w.segment
	if s.file == nil && w.err == nil {
		if s.file, w.err = os.CreateTemp(w.dir, "starload-keys-"); w.err == nil {
			w.err = os.Remove(s.file.Name())
		}
	}
	if w.err == nil {
		s.Sum = crc32.Update(s.Sum, castagnoli, data)
		_, w.err = s.file.Write(data)
	}
}

func (w *writer) finish() (*Segment, error) {
	s := w.segment
	w.endHash()
	if w.endBuckets(s.Buckets); s.Length() <= Small {
		w.out = append(w.out, w.index...)
		s.bytes, s.Sum = w.out, crc32.Checksum(w.out, castagnoli)
		return s, nil
	}
	w.spill(w.out)
	if w.spill(w.index); w.err != nil {
		s.Close()
		return nil, NeedsRoom(w.err)
	}
	return s, nil
}

// NeedsRoom explains a failure to write a key map's files.
func NeedsRoom(err error) error {
	return fmt.Errorf("the key map needs a folder with room, which its setting `path` can name: %w", err)
}

// New returns a segment of versions. If it needs a file, that is in dir.
func New(dir string, versions sdk.KeyVersions) (*Segment, error) {
	naturalKeys, keys, starts := column.View(versions.NaturalKeys), column.View(versions.Keys), column.View(versions.Starts)
	order := make([]hashedRow, naturalKeys.Len())
	for row := range order {
		if naturalKeys.IsNull(row) || keys.IsNull(row) || keys.Int(row) <= 0 {
			return nil, errors.New("a version needs a natural key and a positive surrogate key")
		}
		order[row] = hashedRow{hashOf(naturalKeys.Bytes(row)), int32(row)}
	}
	w := newWriter(dir, int64(len(order)), int64(18*len(order)+column.Size(versions.NaturalKeys)))
	var body []byte
	for _, r := range sortByHash(order) {
		row, start := int(r.row), int64(removed)
		if !starts.IsNull(row) {
			start = starts.Int(row)
		}
		body = binary.AppendUvarint(le.AppendUint64(body[:0], uint64(start)), uint64(keys.Int(row)))
		body = append(body, naturalKeys.Bytes(row)...)
		w.add(r.hash, body)
	}
	return w.finish()
}

type hashedRow struct {
	hash uint32
	row  int32
}

// sortByHash is a stable radix sort, which may overwrite its argument.
func sortByHash(rows []hashedRow) []hashedRow {
	sorted := make([]hashedRow, len(rows))
	for shift := 0; shift < 32; shift += 8 {
		var next [256]int32
		for _, r := range rows {
			next[byte(r.hash>>shift)]++
		}
		at := int32(0)
		for digit, count := range next {
			next[digit], at = at, at+count
		}
		for _, r := range rows {
			digit := byte(r.hash >> shift)
			sorted[next[digit]] = r
			next[digit]++
		}
		rows, sorted = sorted, rows
	}
	return rows
}
