package json

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/starload/starload/plugins/format"
)

// Document is a [format.Func] that reads a file saved as .json: an array of objects, objects one after another, or
// JSON Lines. Rows are numbered from 1, or in JSON Lines by their lines.
func Document(ctx context.Context, in format.Input, req format.Request, emit format.Emit) error {
	s := splitter{reader: in.Reader, origin: req.Origin, line: 1}
	if err := s.fill(); err != nil {
		return err
	}
	s.data = bytes.TrimPrefix(s.data, []byte(byteOrderMark))
	if isLines(s.data) {
		in.Reader = io.MultiReader(bytes.NewReader(s.data), in.Reader)
		return readLines(ctx, in, req, emit)
	}
	f := &file{req: req}
	err := format.Parallel(ctx, func(yield func(format.Task) bool) {
		for !s.done {
			first := s.count + 1
			records, err := s.next()
			task := func(emit format.Emit) error {
				batch, err := f.batch(func(d *Decoder) {
					for i, record := range records {
						d.Add(record, first+int64(i))
					}
				})
				if err != nil {
					return err
				}
				return emit(batch)
			}
			if err != nil {
				yield(format.Fail(err))
				return
			}
			if len(records) > 0 && !yield(task) {
				return
			}
		}
	}, emit)
	if err != nil {
		return err
	}
	return f.checkFields()
}

// isLines reports whether the first line of data is one whole object.
func isLines(data []byte) bool {
	line, _, _ := bytes.Cut(data[skipBlanks(data, 0):], []byte("\n"))
	end := recordEnd(line)
	return peek(line, 0) == '{' && end > 0 && skipBlanks(line, end) == len(line)
}

// place is where a splitter is in a document.
type place int

const (
	outside   place = iota // of any array
	arrayHead              // after [
	afterComma
	afterRecord
)

// splitter cuts a document into records by its brackets and quotes, and checks only what lies between them.
type splitter struct {
	reader io.Reader
	origin string

	data        []byte // read, and not yet cut
	ended, done bool   // the reader, and the splitter
	place       place
	line, count int64 // where data starts, and the records before it
}

// fill reads more. The records that were cut keep the old buffer.
func (s *splitter) fill() (err error) {
	const step = 1 << 20
	if len(s.data) > format.MaxRecord {
		return fmt.Errorf("%s:%d: %w", s.origin, s.line, format.ErrTooLong)
	}
	want := min(2*len(s.data)+step, format.MaxRecord+1)
	if s.data, s.ended, err = format.Fill(s.reader, s.data[:len(s.data):len(s.data)], want); err != nil {
		return fmt.Errorf("%s: %w", s.origin, err)
	}
	return nil
}

func (s *splitter) next() ([][]byte, error) {
	records, at, syntax := s.cut()
	cut := format.Chunk{Data: s.data[:at], Line: s.line}
	if err := format.CheckEncoding(s.origin, cut, '\n'); err != nil {
		return nil, err
	}
	s.line += int64(bytes.Count(cut.Data, []byte("\n")))
	s.data, s.count = s.data[at:], s.count+int64(len(records))
	switch {
	case syntax != nil:
		return nil, fmt.Errorf("%s:%d: the file is not JSON after record %d: %w", s.origin, s.line, s.count, syntax)
	case len(records) == format.BatchRows:
	case !s.ended:
		return records, s.fill()
	case len(s.data) > 0 || s.place != outside:
		return nil, fmt.Errorf("%s:%d: the file ends inside its JSON, after record %d; it may be cut short", s.origin, s.line, s.count)
	default:
		s.done = true
	}
	return records, nil
}

// cut returns up to a batch of whole records, and the bytes that it has dealt with.
func (s *splitter) cut() (records [][]byte, at int, err error) {
	for at = skipBlanks(s.data, 0); at < len(s.data) && len(records) < format.BatchRows; at = skipBlanks(s.data, at) {
		switch char := s.data[at]; {
		case char == '[' && s.place == outside:
			s.place, at = arrayHead, at+1
		case char == ']' && (s.place == arrayHead || s.place == afterRecord):
			s.place, at = outside, at+1
		case char == ',' && s.place == afterRecord:
			s.place, at = afterComma, at+1
		case s.place == afterRecord:
			return records, at, errors.New("a comma or ] should follow")
		case char == ',' || char == ']' || char == '}' || s.place == outside && char != '{':
			return records, at, errors.New("an object should follow")
		default:
			end := recordEnd(s.data[at:])
			if end < 0 {
				return records, at, nil
			}
			records, at = append(records, s.data[at:at+end]), at+end
			if s.place != outside {
				s.place = afterRecord
			}
		}
	}
	return records, at, nil
}

var structural = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true, ',': true}

// recordEnd returns the length of the value that data starts with, or -1 if it goes on past the end.
func recordEnd(data []byte) int {
	depth := 0
	for at := 0; at < len(data); at++ {
		char := data[at]
		switch {
		case !structural[char]:
		case char == '"':
			for at++; at < len(data) && data[at] != '"'; at++ {
				if data[at] == '\\' {
					at++
				}
			}
		case char == '{' || char == '[':
			depth++
		case depth == 0:
			return at
		case char != ',':
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
	return -1
}
