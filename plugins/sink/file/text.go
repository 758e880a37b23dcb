package file

import (
	"bytes"
	"io"
	"runtime"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/plugins/format/json"
	"github.com/starload/starload/sdk/column"
)

// lineWriter writes a format that has a line for each row.
type lineWriter struct {
	out       io.Writer
	appendRow func(dst []byte, columns []*column.Vector, row int) []byte
	head      []byte // still to be written
	parts     [][]byte
}

func newJSONWriter(out io.Writer, fields []column.Field) writer {
	return &lineWriter{out: out, appendRow: json.NewEncoder(fields).Append}
}

func newCSVWriter(out io.Writer, fields []column.Field) writer {
	header := make([]*column.Vector, len(fields))
	for i, f := range fields {
		header[i] = column.View(column.Texts(f.Name))
	}
	return &lineWriter{out: out, appendRow: appendCSV, head: append(appendCSV(nil, header, 0), '\n')}
}

// Write spells parts of the batch side by side.
func (w *lineWriter) Write(batch arrow.RecordBatch) error {
	const fewestRows = 1024 // that are worth a goroutine
	columns, rows := column.Views(batch.Columns()), int(batch.NumRows())
	count := min(rows/fewestRows+1, runtime.GOMAXPROCS(0))
	w.parts = append(w.parts, make([][]byte, max(count-len(w.parts), 0))...)
	spell := func(i int, text []byte) {
		for row := rows * i / count; row < rows*(i+1)/count; row++ {
			text = append(w.appendRow(text, columns, row), '\n')
		}
		w.parts[i] = text
	}
	var others sync.WaitGroup
	for i := 1; i < count; i++ {
		others.Go(func() { spell(i, w.parts[i][:0]) })
	}
	spell(0, append(w.parts[0][:0], w.head...))
	others.Wait()
	w.head = nil
	for _, part := range w.parts[:count] {
		if _, err := w.out.Write(part); err != nil {
			return err
		}
	}
	return nil
}

func (*lineWriter) Close() error { return nil }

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
