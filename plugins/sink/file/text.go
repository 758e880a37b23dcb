package file

import (
	"bytes"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/plugins/format/json"
	"github.com/starload/starload/sdk/column"
)

// lineWriter writes a format that has a line for each row.
type lineWriter struct {
	out       io.Writer
	appendRow func(dst []byte, columns []*column.Vector, row int) []byte
	buffer    []byte
}

func newJSONWriter(out io.Writer, fields []column.Field) writer {
	return &lineWriter{out: out, appendRow: json.NewEncoder(fields).Append}
}

func newCSVWriter(out io.Writer, fields []column.Field) writer {
	header := make([]*column.Vector, len(fields))
	for i, f := range fields {
		header[i] = column.View(column.Texts(f.Name))
	}
	return &lineWriter{out: out, appendRow: appendCSV, buffer: append(appendCSV(nil, header, 0), '\n')}
}

func (w *lineWriter) Write(batch arrow.RecordBatch) error {
	const full = 256 << 10
	columns := column.Views(batch.Columns())
	for row := range int(batch.NumRows()) {
		if w.buffer = append(w.appendRow(w.buffer, columns, row), '\n'); len(w.buffer) >= full {
			if err := w.drain(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *lineWriter) Close() error { return w.drain() }

func (w *lineWriter) drain() error {
	_, err := w.out.Write(w.buffer)
	w.buffer = w.buffer[:0]
	return err
}

// appendCSV appends a row as RFC 4180 has it. A null is an empty field, and empty text is "".
func appendCSV(dst []byte, columns []*column.Vector, row int) []byte {
	for i, v := range columns {
		if i > 0 {
			dst = append(dst, ',')
		}
		switch {
		case v.IsNull(row):
		case v.Width > 0 || !needsQuotes(v.Bytes(row)):
			dst = v.Format(dst, row)
		default:
			dst = append(dst, '"')
			for part := range bytes.SplitSeq(v.Bytes(row), []byte(`"`)) {
				dst = append(append(dst, part...), `""`...)
			}
			dst = dst[:len(dst)-1]
		}
	}
	return dst
}

// needsQuotes also holds for outer spaces, which some readers trim, and for other separators, which some guess at.
func needsQuotes(text []byte) bool {
	for _, char := range text {
		if quoted[char] {
			return true
		}
	}
	return len(text) == 0 || text[0] == ' ' || text[len(text)-1] == ' '
}

var quoted = [256]bool{',': true, '"': true, '\n': true, '\r': true, ';': true, '\t': true, '|': true}
