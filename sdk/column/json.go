package column

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	// MaxNesting is the deepest that arrays and objects may nest in a JSON value.
	MaxNesting = 500
	// maxJSONExponent covers every double, and bounds the zeros that a short number can stand for.
	maxJSONExponent = 400
)

func (c *Converter) parseJSON(text []byte) error {
	canonical, err := canonicalJSON(text)
	if err == nil {
		c.b.AppendBytes(canonical)
	}
	return err
}

// canonicalJSON gives equal values equal text, also after a trip through PostgreSQL's jsonb: no blanks, sorted keys
// of which the last repeat wins, the fewest escapes, and numbers without exponent or trailing zeros.
func canonicalJSON(text []byte) ([]byte, error) {
	if !utf8.Valid(text) {
		return nil, errNotUTF8
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, fmt.Errorf("is not JSON: %w", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("is not JSON: more follows the first value")
	}
	w := jsonWriter{out: make([]byte, 0, len(text))}
	w.value(value, 0)
	return w.out, w.err
}

type jsonWriter struct {
	out []byte
	err error
}

func (w *jsonWriter) value(value any, depth int) {
	if depth > MaxNesting {
		w.err = fmt.Errorf("nests more than %d deep", MaxNesting)
		return
	}
	switch value := value.(type) {
	case nil:
		w.out = append(w.out, "null"...)
	case bool:
		w.out = strconv.AppendBool(w.out, value)
	case string:
		w.text(value)
	case json.Number:
		n, ok := scanNumber(nil, bytesOf(string(value)), pointMarks)
		if !ok || max(n.exponent, -n.exponent-len(n.digits)) > maxJSONExponent {
			w.err = fmt.Errorf("holds a number with an exponent beyond %d", maxJSONExponent)
			return
		}
		w.out = n.appendPlain(w.out)
	case []any:
		w.out = append(w.out, '[')
		for i, item := range value {
			w.comma(i)
			w.value(item, depth+1)
		}
		w.out = append(w.out, ']')
	case map[string]any:
		w.out = append(w.out, '{')
		for i, key := range slices.Sorted(maps.Keys(value)) {
			w.comma(i)
			w.text(key)
			w.out = append(w.out, ':')
			w.value(value[key], depth+1)
		}
		w.out = append(w.out, '}')
	}
}

func (w *jsonWriter) comma(index int) {
	if index > 0 {
		w.out = append(w.out, ',')
	}
}

func (w *jsonWriter) text(text string) {
	const escaped, escapes = "\"\\\b\f\n\r\t", `"\bfnrt`
	w.out = append(w.out, '"')
	for _, char := range bytesOf(text) {
		if char >= ' ' && char != '"' && char != '\\' {
			w.out = append(w.out, char)
		} else if i := strings.IndexByte(escaped, char); i >= 0 {
			w.out = append(w.out, '\\', escapes[i])
		} else if w.out = fmt.Appendf(w.out, `\u%04x`, char); char == 0 {
			w.err = errNUL
		}
	}
	w.out = append(w.out, '"')
}
