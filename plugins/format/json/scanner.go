// Package json reads JSON Lines and JSON arrays straight into columns, and writes rows as JSON.
//
// A [Scanner] finds values in one record, a [Decoder] makes batches of records, and [Lines] and [Document] read files.
package json

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk/column"
)

// Scanner checks records and finds the values at some paths in them, in one pass and with no allocation.
// It is not safe for concurrent use.
//
// A dot in a path reaches into an object, or matches a dot in a name. Names match as [format.Match] has it. Of a name
// that is repeated, the last value counts.
type Scanner struct {
	paths      []string
	top        *level
	remembered int

	values  []Value
	origins []origin // of the values that are not absent
	rivalry bool     // some origin has had a rival
	err     error
}

type origin struct {
	rank        int
	from, rival *member
}

// NewScanner returns a scanner for the paths, which may repeat and overlap.
func NewScanner(paths ...string) *Scanner {
	s := &Scanner{
		paths: paths, top: &level{known: map[string]*member{}},
		values: make([]Value, len(paths)), origins: make([]origin, len(paths)),
	}
	for i, path := range paths {
		s.top.wants = append(s.top.wants, want{i, strings.Split(path, "."), true})
	}
	return s
}

const byteOrderMark = "\uFEFF"

// Scan returns a value for each path, good until the next call, or says why the record is not one JSON object.
func (s *Scanner) Scan(record []byte) ([]Value, error) {
	if len(record) > format.MaxRecord {
		return nil, format.ErrTooLong
	}
	clear(s.values)
	s.rivalry = false
	at := 0
	if hasPrefix(record, 0, byteOrderMark) {
		at = len(byteOrderMark)
	}
	v, at := s.value(record, skipBlanks(record, at), s.top, 0)
	if at >= 0 && skipBlanks(record, at) < len(record) {
		at = s.expected(record, skipBlanks(record, at), "the end of the record")
	}
	switch {
	case at < 0:
		return nil, s.err
	case v.Kind != Object:
		return nil, errNotObject
	}
	for i := 0; s.rivalry && i < len(s.origins); i++ {
		if o := s.origins[i]; s.values[i].Kind != Absent && o.rival != nil {
			return nil, fmt.Errorf("the names %q and %q both match %s; rename one of them", o.rival.name, o.from.name, s.paths[i])
		}
	}
	return s.values, nil
}

var (
	errNotObject = errors.New("the record is not a JSON object")
	errTooDeep   = fmt.Errorf("the record nests more than %d deep", format.MaxNesting)
)

// The methods below take an offset in b and return the one after what they read, or -1 once they have set s.err.

func (s *Scanner) expected(b []byte, at int, what string) int {
	if at >= len(b) {
		s.err = fmt.Errorf("the record is not JSON: it ends where %s should be", what)
	} else {
		s.err = fmt.Errorf("the record is not JSON: byte %d should be %s, at %s", at+1, what, column.Quote(b[at:]))
	}
	return -1
}

// value reads any value. If it is an object, l is its level, or nil if nothing in it is wanted.
func (s *Scanner) value(b []byte, at int, l *level, depth int) (Value, int) {
	v, next := Value{Start: uint32(at)}, 0
	switch char := peek(b, at); {
	case char == '"':
		v.Kind = String
		next, v.escaped = s.text(b, at+1)
	case isDigit(char) || char == '-':
		v.Kind, next = Number, s.number(b, at)
	case (char == '{' || char == '[') && depth == format.MaxNesting:
		s.err, next = errTooDeep, -1
	case char == '{':
		v.Kind, next = Object, s.object(b, at+1, l, depth+1)
	case char == '[':
		v.Kind, next = Array, s.array(b, at+1, depth+1)
	case hasPrefix(b, at, "null"):
		v.Kind, next = Null, at+len("null")
	case hasPrefix(b, at, "true"):
		v.Kind, next = Boolean, at+len("true")
	case hasPrefix(b, at, "false"):
		v.Kind, next = Boolean, at+len("false")
	default:
		next = s.expected(b, at, "a value")
	}
	v.End = uint32(next)
	return v, next
}

// unwanted stands for each member of an object that no path leads into.
var unwanted member

func (s *Scanner) object(b []byte, at int, l *level, depth int) int {
	if at = skipBlanks(b, at); peek(b, at) == '}' {
		return at + 1
	}
	m := &unwanted
	if l != nil {
		m = &l.start
	}
	for {
		if guess := m.next; guess != nil && hasPrefix(b, at, guess.written) {
			m, at = guess, at+len(guess.written)
		} else if m, at = s.name(b, at, l, m); at < 0 {
			return at
		}
		var v Value
		if v, at = s.value(b, skipBlanks(b, at), m.inside, depth); at < 0 {
			return at
		}
		for _, e := range m.ends {
			s.found(e, m, v)
		}
		if v.Kind == Null && m.inside != nil {
			for _, w := range m.inside.wants {
				s.found(end{w.path, inNull}, m, v)
			}
		}
		switch at = skipBlanks(b, at); peek(b, at) {
		case ',':
			at = skipBlanks(b, at+1)
		case '}':
			return at + 1
		default:
			return s.expected(b, at, "a comma or }")
		}
	}
}

// name reads a name and its colon, and remembers that it followed the previous one.
func (s *Scanner) name(b []byte, at int, l *level, previous *member) (*member, int) {
	if peek(b, at) != '"' {
		return nil, s.expected(b, at, "a name in double quotes")
	}
	next, _ := s.text(b, at+1)
	if next < 0 {
		return nil, next
	}
	m := &unwanted
	if l != nil {
		if m = s.member(l, b, Value{Start: uint32(at), End: uint32(next), Kind: String}); l.known[m.written[:next-at]] == m {
			previous.next = m
		}
	}
	if next = skipBlanks(b, next); peek(b, next) != ':' {
		return nil, s.expected(b, next, "a colon")
	}
	return m, next + 1
}

func (s *Scanner) found(e end, m *member, v Value) {
	o := &s.origins[e.path]
	switch {
	case s.values[e.path].Kind == Absent || e.rank > o.rank:
		if o.from != m || o.rank != e.rank || o.rival != nil {
			*o = origin{rank: e.rank, from: m}
		}
	case e.rank < o.rank:
		return
	case e.rank == loose && o.from.name != m.name:
		o.from, o.rival, s.rivalry = m, o.from, true
	}
	s.values[e.path] = v
}

func (s *Scanner) array(b []byte, at, depth int) int {
	if at = skipBlanks(b, at); peek(b, at) == ']' {
		return at + 1
	}
	for {
		if _, at = s.value(b, at, nil, depth); at < 0 {
			return at
		}
		switch at = skipBlanks(b, at); peek(b, at) {
		case ',':
			at = skipBlanks(b, at+1)
		case ']':
			return at + 1
		default:
			return s.expected(b, at, "a comma or ]")
		}
	}
}

// text reads a string from after its opening quote.
func (s *Scanner) text(b []byte, at int) (next int, escaped bool) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for {
		// Skip ordinary ASCII a word at a time. A borrow can mark a byte wrongly, but only after one that is right.
		for ; at+8 <= len(b); at += 8 {
			w := binary.LittleEndian.Uint64(b[at : at+8])
			if special := (w | (w - ones*' ') | ((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones)) & tops; special != 0 {
				at += bits.TrailingZeros64(special) / 8
				break
			}
		}
		switch char := peek(b, at); {
		case char == '"':
			return at + 1, escaped
		case char == '\\' && strings.IndexByte(escapes, peek(b, at+1)) >= 0:
			at, escaped = at+2, true
		case char == '\\' && codeUnit(b[at:]) >= 0:
			at, escaped = at+unitLength, true
		case char == '\\':
			return s.expected(b, at, "a known escape"), false
		case char < ' ':
			return s.expected(b, at, "text or a closing quote"), false
		case char < utf8.RuneSelf:
			at++
		default:
			for peek(b, at) >= utf8.RuneSelf {
				_, size := utf8.DecodeRune(b[at:])
				if size == 1 {
					return s.expected(b, at, "UTF-8"), false
				}
				at += size
			}
		}
	}
}

func (s *Scanner) number(b []byte, at int) int {
	if b[at] == '-' {
		at++
	}
	if peek(b, at) == '0' {
		at++
	} else if at = s.digits(b, at); at < 0 {
		return at
	}
	if peek(b, at) == '.' {
		if at = s.digits(b, at+1); at < 0 {
			return at
		}
	}
	if peek(b, at)|0x20 != 'e' {
		return at
	}
	if at++; peek(b, at) == '+' || peek(b, at) == '-' {
		at++
	}
	return s.digits(b, at)
}

func (s *Scanner) digits(b []byte, from int) int {
	at := from
	for isDigit(peek(b, at)) {
		at++
	}
	if at == from {
		return s.expected(b, at, "a digit")
	}
	return at
}

// peek returns 0 past the end.
func peek(b []byte, at int) byte {
	if uint(at) < uint(len(b)) {
		return b[at]
	}
	return 0
}

func hasPrefix(b []byte, at int, prefix string) bool {
	return len(b)-at >= len(prefix) && string(b[at:at+len(prefix)]) == prefix
}

func skipBlanks(b []byte, at int) int {
	for isBlank(peek(b, at)) {
		at++
	}
	return at
}

func isBlank(char byte) bool {
	return char <= ' ' && (char == ' ' || char == '\n' || char == '\r' || char == '\t')
}
