package main

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

// layout is a way to write records as lines of text.
type layout struct {
	header      bool
	open, close string
	// write appends one field's value.
	write func(line []byte, f field, value []byte) []byte
}

var (
	asPlainCSV = layout{header: true, write: func(line []byte, _ field, value []byte) []byte {
		if bytes.ContainsAny(value, `,"`) {
			return appendQuoted(line, value)
		}
		return append(line, value...)
	}}
	asQuotedCSV = layout{header: true, write: func(line []byte, _ field, value []byte) []byte { return appendQuoted(line, value) }}
	asJSON      = layout{open: "{", close: "}", write: func(line []byte, f field, value []byte) []byte {
		line = append(append(append(line, '"'), f.Name...), `":`...)
		switch {
		case len(value) == 0:
			return append(line, "null"...)
		case slices.Contains([]string{"text", "uuid", "timestamp"}, f.Type):
			return strconv.AppendQuote(line, string(value))
		}
		return append(line, value...)
	}}
)

func appendQuoted(line, value []byte) []byte {
	return append(append(append(line, '"'), bytes.ReplaceAll(value, []byte(`"`), []byte(`""`))...), '"')
}

func (l layout) file(name string, rows int, fields []field) file {
	f := file{name: name, rows: rows, row: func(line []byte, i int) []byte {
		line, value := append(line, l.open...), make([]byte, 0, 128)
		for n, f := range fields {
			if n > 0 {
				line = append(line, ',')
			}
			line = l.write(line, f, f.value(value, i))
		}
		return append(line, l.close...)
	}}
	if l.header {
		var names []string
		for _, f := range fields {
			names = append(names, f.Name)
		}
		f.header = strings.Join(names, ",")
	}
	return f
}
