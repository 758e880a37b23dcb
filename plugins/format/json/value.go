package json

import (
	"bytes"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Kind is what a JSON value is.
type Kind uint8

// The kinds.
const (
	Absent Kind = iota
	Null        // also of a path that leads into a null
	Boolean
	Number
	String
	Array
	Object
)

// Value is the place of a value in its record.
type Value struct {
	Start, End uint32
	Kind       Kind
	escaped    bool // a string with a backslash in it
}

// Raw returns the value as it is written.
func (v Value) Raw(record []byte) []byte { return record[v.Start:v.End] }

// Moved returns the place of the value once its record stands so far into a longer one.
func (v Value) Moved(by uint32) Value {
	v.Start, v.End = v.Start+by, v.End+by
	return v
}

// The short escapes, and what they stand for.
const escapes, unescaped = `"\/bfnrt`, "\"\\/\b\f\n\r\t"

// AppendText appends a string's text, or any other value as it is written. Half a surrogate pair becomes U+FFFD.
func (v Value) AppendText(dst, record []byte) []byte {
	if v.Kind != String {
		return append(dst, v.Raw(record)...)
	}
	text := record[v.Start+1 : v.End-1]
	for {
		at := bytes.IndexByte(text, '\\')
		if at < 0 {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:at]...), text[at:]
		r := codeUnit(text)
		if r < 0 {
			dst, text = append(dst, unescaped[strings.IndexByte(escapes, text[1])]), text[2:]
			continue
		}
		if text = text[unitLength:]; utf16.IsSurrogate(r) {
			if r = utf16.DecodeRune(r, codeUnit(text)); r != utf8.RuneError {
				text = text[unitLength:]
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
}

const unitLength = len(`\u0000`)

// codeUnit returns the value of the \u escape that text starts with, or -1.
func codeUnit(text []byte) (r rune) {
	if len(text) < unitLength || text[0] != '\\' || text[1] != 'u' {
		return -1
	}
	for _, digit := range text[2:unitLength] {
		switch letter := digit | 0x20; {
		case isDigit(digit):
			r = r<<4 | rune(digit-'0')
		case 'a' <= letter && letter <= 'f':
			r = r<<4 | rune(letter-'a'+10)
		default:
			return -1
		}
	}
	return r
}

func isDigit(char byte) bool { return char-'0' < 10 }
