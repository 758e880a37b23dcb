// Package csv reads delimited text with a header: RFC 4180, and what spreadsheets make of it.
package csv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/starload/starload/plugins/format"
)

// Format is a [format.Format]. The zero Format finds the delimiter from the header.
type Format struct {
	Delimiter byte // an ASCII character, or 0 for whichever of , ; tab and | the header uses
	Usual     byte // the delimiter if the header has only one column; 0 for a comma
	NoQuotes  bool // a quote is a character like any other
}

// Decode implements [format.Format].
func (f Format) Decode(ctx context.Context, in format.Input, req format.Request, emit format.Emit) error {
	t, _, err := f.open(&in, req)
	if t == nil {
		return err
	}
	return explain(t.chunker().Run(ctx, in, req.Origin, emit))
}

// Measure implements [format.Measurer].
func (f Format) Measure(in format.Input, req format.Request) (int64, error) {
	t, header, err := f.open(&in, req)
	if t == nil {
		return 0, err
	}
	length, err := t.chunker().Measure(in, req.Origin)
	return int64(header) + length, explain(err)
}

func explain(err error) error {
	if errors.Is(err, format.ErrTooLong) {
		return fmt.Errorf("%w; look there for a quote that is never closed", err)
	}
	return err
}

// open reads the header, moves the input past it, and says how far that was. An empty input has no table.
func (f Format) open(in *format.Input, req format.Request) (t *table, skipped int, err error) {
	from := in.Reader
	if in.Head != nil {
		from = in.Head
	}
	h, data, err := f.readHeader(from, req)
	if err != nil {
		return nil, 0, err
	}
	t = &table{syntax: h.syntax, req: req, width: uint32(len(h.names)), lineEnd: '\n'}
	if after := bytes.TrimLeft(data[h.end:], "\r"); h.end > 0 && data[h.end-1] == '\r' && !bytes.HasPrefix(after, []byte{'\n'}) {
		t.lineEnd = '\r'
	}
	if err := format.CheckEncoding(req.Origin, format.Chunk{Data: data[:h.end], Line: 1}, t.lineEnd); err != nil {
		return nil, 0, err
	}
	if t.columns, err = h.locate(req, data[h.start:]); err != nil {
		return nil, 0, fmt.Errorf("%s:%d: %w", req.Origin, 1+bytes.Count(data[:h.start], []byte{t.lineEnd}), err)
	}
	if h.names == nil {
		return nil, 0, nil
	}
	if t.header = bytes.Clone(bytes.Trim(data[h.start:h.end], "\r\n")); in.Head != nil {
		return t, 0, nil
	}
	in.Reader = io.MultiReader(bytes.NewReader(data[h.end:]), in.Reader)
	in.Lines = int64(bytes.Count(data[:h.end], []byte{t.lineEnd}))
	return t, h.end, nil
}

// locate returns the column of each field, given the data from the header on.
func (h header) locate(req format.Request, data []byte) ([]int, error) {
	switch {
	case h.names == nil && h.final || len(h.names) > format.MaxColumns:
		return nil, errTooWide
	case h.names == nil && len(data) > 0:
		return nil, errUnclosed
	case h.names == nil:
		return nil, nil
	case slices.ContainsFunc(h.names, func(name string) bool { return strings.Contains(name, "\x00") }):
		return nil, errors.New("the header holds NUL characters; if the file is text, set encoding, for example to utf-16le")
	}
	columns, err := req.Locate(h.names)
	if err != nil && len(h.names) == 1 {
		err = fmt.Errorf("%w; if that is several columns, set delimiter", err)
	}
	return columns, err
}
