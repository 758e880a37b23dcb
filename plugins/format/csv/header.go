package csv

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk/column"
)

// header is a row that may be the header, as read with one syntax.
type header struct {
	syntax
	names  []string
	rating format.Rating
	start  int
	end    int  // past its line end
	final  bool // more data could not give this syntax a better one
}

// readHeader finds the header and the syntax. It returns all that it read.
func (f Format) readHeader(r io.Reader, req format.Request) (h header, data []byte, err error) {
	for want, ended := 4<<10, false; ; want *= 4 {
		if data, ended, err = format.Fill(r, data, min(want, format.MaxRecord+1)); err != nil {
			return h, nil, fmt.Errorf("%s: %w", req.Origin, err)
		}
		searched := data
		if ended {
			searched = append(searched, '\n')
		}
		h = f.bestHeader(searched, req)
		// The byte after the header tells CR from CRLF.
		if ended || h.final && h.end < len(data) {
			h.start, h.end = min(h.start, len(data)), min(h.end, len(data))
			return h, data, nil
		}
		if len(data) > format.MaxRecord {
			if h.names == nil {
				err = fmt.Errorf("%s:1: %w", req.Origin, format.ErrTooLong)
			}
			return h, data, err
		}
	}
}

// syntaxes lists the ways in which data may be written, the usual one first, and the records to skip before a header.
func (f Format) syntaxes(data []byte, dialect column.Dialect) (all []syntax, skip int) {
	s := syntax{quote: '"'}
	if f.NoQuotes {
		s.quote = noQuote
	}
	usual := cmp.Or(f.Usual, ',')
	if usual == ',' && dialect.DecimalComma {
		usual = ';'
	}
	delimiters, skip := append([]byte{usual}, strings.ReplaceAll(",;\t|", string(usual), "")...), 0
	if len(data) > 5 && bytes.EqualFold(data[:4], []byte("sep=")) && isLineEnd(data[5]) { // Excel's hint
		delimiters, skip = data[4:5], 1
	}
	if f.Delimiter != 0 {
		delimiters = []byte{f.Delimiter}
	}
	for i, delimiter := range delimiters {
		if s.delimiter = delimiter; i == 0 || bytes.IndexByte(data, delimiter) >= 0 {
			all = append(all, s)
		}
	}
	return all, skip
}

func (f Format) bestHeader(data []byte, req format.Request) (best header) {
	syntaxes, skip := f.syntaxes(data, req.Dialect)
	for i, s := range syntaxes {
		if h := s.findHeader(data, skip, req); i == 0 || h.beats(best) {
			best = h
		}
		if best.rating.Complete {
			data = data[:best.end] // a header further down could not beat it
		}
	}
	return best
}

// beats compares the headers that two delimiters give.
func (h header) beats(other header) bool {
	switch {
	case h.rating.Complete && other.rating.Complete && h.start != other.start:
		return h.start < other.start
	case h.rating != other.rating:
		return h.rating.Beats(other.rating)
	}
	return h.start < other.start || h.start == other.start && len(h.names) > len(other.names)
}

// findHeader rates the first records of data, after skipping some.
func (s syntax) findHeader(data []byte, skip int, req format.Request) header {
	work := workspaces.Get().(*workspace)
	defer workspaces.Put(work)
	x := &work.index
	s.padded = s.delimiter != ' ' // until a header says otherwise
	x.fill(s, data)

	best, rows := header{syntax: s}, 0
	for i, last := range x.records {
		var first uint32
		if i > 0 {
			first = x.records[i-1]
		}
		h := header{syntax: s, start: int(x.breaks[first] + 1), end: int(x.breaks[last] + 1)}
		if i < skip || h.start+1 == h.end {
			continue
		}
		h.padded = s.padded && last-first > 1 && len(x.field(data, first+1)) > 0
		for j := first; j < last; j++ {
			field := x.field(data, j)
			h.padded = h.padded && (j == first || len(field) == 0 || field[0] == ' ')
			h.names = append(h.names, string(s.appendValue(nil, field)))
		}
		if h.rating = req.Rate(h.names); h.rating.Beats(best.rating) {
			best = h
		}
		if !h.rating.Blank() {
			rows++
		}
		if best.final = best.rating.Complete || rows > format.MaxTitleRows; best.final {
			return best
		}
	}
	if rest := int(x.breaks[x.unfinished()] + 1); best.names == nil {
		best.start, best.end, best.final = rest, rest, x.tooWide
	}
	return best
}

func isLineEnd(char byte) bool { return char == '\n' || char == '\r' }
