package segment

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sort"
	"sync"

	"github.com/starload/starload/sdk/column"
)

// History is a member's versions, by start.
type History []Version

// At returns the index of the last version that began at or before a time, else 0.
func (h History) At(time int64) int {
	return sort.Search(len(h)-1, func(i int) bool { return h[i+1].Start > time })
}

// Buckets that lie this close are read together, since the bytes between them cost less than another call.
const (
	localGap, remoteGap = 2 << 10, 512
	longestRead         = 256 << 10
)

// search is the lookup of one batch. Its keys are sorted as the segments are, so it makes one pass over each.
type search struct {
	naturalKeys *column.Vector
	rows        []hashedRow
	members     []member // runs of rows with one natural key
	probes      []probe
	reads       []read
	hits        []hit
	buffer      []byte
}

type member struct {
	hash       uint32
	first, end int32 // in rows
	hit        int32 // its last one, plus one
}

// probe is a bucket that may hold some of the members from first up to end.
type probe struct {
	from, to   int64
	first, end int32
}

// read is a span that covers the probes from first up to end.
type read struct {
	Span
	layer, first, end int32
}

type hit struct {
	Version
	layer, before int32
}

var searches = sync.Pool{New: func() any { return new(search) }}

// Find calls found for each of some rows whose natural key a stack holds. The history is good only during the call.
// The stack's remote segments, which must all be in one place, share a round trip.
func Find(ctx context.Context, stack []*Segment, naturalKeys *column.Vector, rows []int32, found func(row int, h History)) error {
	if len(stack) == 0 || len(rows) == 0 {
		return nil
	}
	s := searches.Get().(*search)
	defer func() {
		clear(s.reads[:cap(s.reads)])
		s.naturalKeys = nil
		searches.Put(s)
	}()
	s.begin(naturalKeys, rows)
	for layer, segment := range stack {
		if err := s.plan(ctx, int32(layer), segment); err != nil {
			return err
		}
	}
	if err := s.read(ctx); err != nil {
		return err
	}
	s.report(found)
	return nil
}

func (s *search) naturalKey(row int32) []byte { return s.naturalKeys.Bytes(int(s.rows[row].row)) }

func (s *search) begin(naturalKeys *column.Vector, rows []int32) {
	s.naturalKeys, s.rows, s.members, s.probes, s.reads, s.hits = naturalKeys, s.rows[:0], s.members[:0], s.probes[:0], s.reads[:0], s.hits[:0]
	for _, row := range rows {
		s.rows = append(s.rows, hashedRow{hashOf(naturalKeys.Bytes(int(row))), row})
	}
	s.rows = sortByHash(s.rows)
	for i := range int32(len(s.rows)) {
		if i > 0 && s.rows[i].hash == s.rows[i-1].hash && bytes.Equal(s.naturalKey(i), s.naturalKey(i-1)) {
			s.members[len(s.members)-1].end++
		} else {
			s.members = append(s.members, member{hash: s.rows[i].hash, first: i, end: i + 1})
		}
	}
}

// plan adds the reads that a segment needs.
func (s *search) plan(ctx context.Context, layer int32, segment *Segment) error {
	index, err := segment.loadIndex(ctx)
	if err != nil {
		return err
	}
	first, last := int32(len(s.probes)), int64(-1)
	for i := range int32(len(s.members)) {
		hash := s.members[i].hash
		bucket, bits := bucketOf(hash, segment.Buckets), filterBits(hash)
		switch {
		case le.Uint64(index[bucket*entrySize+8:])&bits != bits:
		case bucket == last:
			s.probes[len(s.probes)-1].end = i + 1
		default:
			p := probe{to: int64(le.Uint64(index[bucket*entrySize:])), first: i, end: i + 1}
			if bucket > 0 {
				p.from = int64(le.Uint64(index[(bucket-1)*entrySize:]))
			}
			s.probes, last = append(s.probes, p), bucket
		}
	}
	gap := int64(localGap)
	if !segment.Local() {
		gap = remoteGap
	}
	var open *read
	for i := first; i < int32(len(s.probes)); i++ {
		if p := s.probes[i]; open != nil && p.from-open.To <= gap && p.to-open.From <= longestRead {
			open.To, open.end = p.to, i+1
		} else {
			s.reads = append(s.reads, read{Span{segment, p.from, p.to}, layer, i, i + 1})
			open = &s.reads[len(s.reads)-1]
		}
	}
	return nil
}

func (s *search) read(ctx context.Context) error {
	var spans []Span
	remote := s.reads[:0]
	for _, r := range s.reads {
		if !r.Segment.Local() {
			spans, remote = append(spans, r.Span), append(remote, r)
			continue
		}
		data, err := r.Segment.Read(ctx, r.From, r.To, &s.buffer)
		if err != nil {
			return err
		}
		s.match(r, data)
	}
	if len(spans) == 0 {
		return nil
	}
	parts, err := spans[0].Segment.remote.Read(ctx, spans)
	for i, data := range parts {
		s.match(remote[i], data)
	}
	return err
}

// match walks each bucket that was read beside the members that it may hold.
func (s *search) match(r read, data []byte) {
	for _, p := range s.probes[r.first:r.end] {
		members := s.members[p.first:p.end]
		for hash, body, rest := split(data[p.from-r.From : p.to-r.From]); body != nil && len(members) > 0; hash, body, rest = split(rest) {
			for len(members) > 0 && members[0].hash < hash {
				members = members[1:]
			}
			for i := 0; i < len(members) && members[i].hash == hash; i++ {
				if naturalKey, v := parse(body); bytes.Equal(naturalKey, s.naturalKey(members[i].first)) {
					s.hits = append(s.hits, hit{v, r.layer, members[i].hit})
					members[i].hit = int32(len(s.hits))
				}
			}
		}
	}
}

func (s *search) report(found func(row int, h History)) {
	var hits []hit
	var history History
	for _, m := range s.members {
		hits, history = hits[:0], history[:0]
		for at := m.hit; at > 0; at = s.hits[at-1].before {
			hits = append(hits, s.hits[at-1])
		}
		if len(hits) > 1 {
			slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(b.layer, a.layer)) })
		}
		for i, h := range hits {
			if h.Start != removed && (i == 0 || h.Key != hits[i-1].Key) {
				history = append(history, h.Version)
			}
		}
		if len(history) > 1 {
			slices.SortFunc(history, func(a, b Version) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.Key, b.Key)) })
		}
		for i := m.first; i < m.end && len(history) > 0; i++ {
			found(int(s.rows[i].row), history)
		}
	}
}
