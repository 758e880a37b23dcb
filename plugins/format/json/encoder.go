package json

import (
	"math"
	"strings"

	"github.com/starload/starload/sdk/column"
)

// Encoder writes rows as JSON objects. Numbers keep every digit. NaN and the infinities, which JSON lacks, are strings.
type Encoder struct {
	fields []column.Field
	names  [][]byte // each with the punctuation around it
}

// NewEncoder returns an encoder of rows that have the given fields, at least one.
func NewEncoder(fields []column.Field) *Encoder {
	e, before := &Encoder{fields: fields}, byte('{')
	for _, f := range fields {
		e.names, before = append(e.names, append(AppendString([]byte{before}, []byte(f.Name)), ':')), ','
	}
	return e
}

// Append appends one row of the columns, with no line end.
func (e *Encoder) Append(dst []byte, columns []*column.Vector, row int) []byte {
	for i, v := range columns {
		dst = append(dst, e.names[i]...)
		switch kind := e.fields[i].Type.Kind; {
		case v.IsNull(row):
			dst = append(dst, "null"...)
		case kind == column.Text || kind == column.Bytes:
			dst = AppendString(dst, v.Bytes(row))
		case kind.IsTime() || kind == column.UUID || kind == column.Double && !finite(v.Float(row)):
			dst = append(v.Format(append(dst, '"'), row), '"')
		default:
			dst = v.Format(dst, row)
		}
	}
	return append(dst, '}')
}

func finite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

// AppendString appends text as a JSON string. Bytes that are not UTF-8 stay as they are, for the reader to refuse.
func AppendString(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	from := 0
	for i, char := range text {
		if char >= ' ' && char != '"' && char != '\\' {
			continue
		}
		dst, from = append(append(dst, text[from:i]...), '\\'), i+1
		if short := strings.IndexByte(unescaped, char); short >= 0 {
			dst = append(dst, escapes[short])
		} else {
			dst = append(dst, 'u', '0', '0', hex[char>>4], hex[char&15])
		}
	}
	return append(append(dst, text[from:]...), '"')
}
