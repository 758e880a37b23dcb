package expression

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"
	"unsafe"
)

// Positions in text count characters from 0, or back from the end if they are negative.
var textLibrary = library{
	"+": {binary(text, text, text, func(f *frame, a, b []byte) []byte { return f.keep(append(append(f.text, a...), b...)) })},

	"contains":   {test(bytes.Contains)},
	"startsWith": {test(bytes.HasPrefix)},
	"endsWith":   {test(bytes.HasSuffix)},
	"hasPrefix":  {test(bytes.HasPrefix)},
	"hasSuffix":  {test(bytes.HasSuffix)},

	"upper":      {mapping(unicode.ToUpper)},
	"lower":      {mapping(unicode.ToLower)},
	"trimPrefix": {cutting(bytes.TrimPrefix)},
	"trimSuffix": {cutting(bytes.TrimSuffix)},
	"trim": {
		unary(text, text, func(_ *frame, s []byte) []byte { return bytes.TrimSpace(s) }),
		cutting(func(s, characters []byte) []byte { return bytes.Trim(s, view(characters)) }),
	},
	"replace": {ternary(text, text, text, text, func(f *frame, s, old, with []byte) []byte {
		if len(old) == 0 {
			return s
		}
		return join(f, split(f, s, old), with)
	})},
	"repeat": {binary(text, integer, text, repeat)},

	"indexOf":     {finding(bytes.Index)},
	"lastIndexOf": {finding(bytes.LastIndex)},
	"len": {
		unary(text, exact, func(_ *frame, s []byte) number { return fromInt(int64(utf8.RuneCount(s))) }),
		unary(list, exact, func(_ *frame, parts [][]byte) number { return fromInt(int64(len(parts))) }),
	},

	"split": {binary(text, text, list, split)},
	"join":  {binary(list, text, text, join)},
	"first": {present(unary(list, text, func(_ *frame, parts [][]byte) []byte { return part(parts, 0) }))},
	"last":  {present(unary(list, text, func(_ *frame, parts [][]byte) []byte { return part(parts, -1) }))},
	"in": {binary(text, list, boolean, func(_ *frame, s []byte, parts [][]byte) bool {
		return slices.ContainsFunc(parts, func(p []byte) bool { return bytes.Equal(p, s) })
	})},
	"[]": {
		present(binary(text, integer, text, func(_ *frame, s []byte, at number) []byte {
			i := at.clamp(farIndex)
			if i == -1 {
				return characters(s, i, farIndex)
			}
			return characters(s, i, i+1)
		})),
		present(binary(list, integer, text, func(_ *frame, parts [][]byte, at number) []byte { return part(parts, at.clamp(farIndex)) })),
	},
	"[:]": {
		ternary(text, integer, integer, text, func(_ *frame, s []byte, from, to number) []byte {
			return characters(s, from.clamp(farIndex), to.clamp(farIndex))
		}),
		ternary(list, integer, integer, list, func(_ *frame, parts [][]byte, from, to number) [][]byte {
			start, end := bounds(len(parts), from.clamp(farIndex), to.clamp(farIndex))
			return parts[start:end]
		}),
	},
}

// farIndex is past the end of any text or list.
const farIndex = 1 << 40

// keep takes over a grown f.text, and returns what was added to it.
func (f *frame) keep(grown []byte) []byte {
	added := grown[len(f.text):]
	f.text = grown
	return added
}

// view passes text to a function that takes a string and does not keep it.
func view(s []byte) string { return unsafe.String(unsafe.SliceData(s), len(s)) }

func test(holds func(s, part []byte) bool) overload {
	return binary(text, text, boolean, func(_ *frame, s, part []byte) bool { return holds(s, part) })
}

func cutting(cut func(s, part []byte) []byte) overload {
	return binary(text, text, text, func(_ *frame, s, part []byte) []byte { return cut(s, part) })
}

func finding(find func(s, part []byte) int) overload {
	return binary(text, text, exact, func(_ *frame, s, part []byte) number {
		i := find(s, part)
		if i > 0 {
			i = utf8.RuneCount(s[:i])
		}
		return fromInt(int64(i))
	})
}

func mapping(change func(rune) rune) overload {
	var ascii [utf8.RuneSelf]byte
	for r := range ascii {
		ascii[r] = byte(change(rune(r)))
	}
	return unary(text, text, func(f *frame, s []byte) []byte {
		out := f.text
		for _, r := range view(s) {
			if r < utf8.RuneSelf {
				out = append(out, ascii[r])
			} else {
				out = utf8.AppendRune(out, change(r))
			}
		}
		return f.keep(out)
	})
}

// present makes an overload give null for empty text, as a source does for an empty field.
func present(o overload) overload {
	build := o.build
	o.build = func(args []term) any {
		get := build(args).(eval[[]byte])
		return eval[[]byte](func(f *frame) ([]byte, bool) {
			s, ok := get(f)
			return s, ok && len(s) > 0
		})
	}
	return o
}

func split(f *frame, s, separator []byte) [][]byte {
	start := len(f.parts)
	for piece := range bytes.SplitSeq(s, separator) {
		f.parts = append(f.parts, piece)
	}
	return f.parts[start:]
}

func join(f *frame, parts [][]byte, separator []byte) []byte {
	out := f.text
	for i, piece := range parts {
		if i > 0 {
			out = append(out, separator...)
		}
		out = append(out, piece...)
	}
	return f.keep(out)
}

// repeat is for padding. Its limit keeps a count that comes from the data from filling memory.
func repeat(f *frame, s []byte, count number) []byte {
	const most = 1024
	times := count.clamp(most + 1)
	if times*int64(len(s)) > most {
		f.fail("repeat gives over %d bytes", most)
		return nil
	}
	out := f.text
	for range times {
		out = append(out, s...)
	}
	return f.keep(out)
}

func part(parts [][]byte, i int64) []byte {
	if i < 0 {
		i += int64(len(parts))
	}
	if i < 0 || i >= int64(len(parts)) {
		return nil
	}
	return parts[i]
}

func bounds(length int, from, to int64) (start, end int) {
	place := func(i int64) int {
		if i < 0 {
			i += int64(length)
		}
		return int(min(max(i, 0), int64(length)))
	}
	return place(from), max(place(from), place(to))
}

func characters(s []byte, from, to int64) []byte {
	count := utf8.RuneCount(s)
	start, end := bounds(count, from, to)
	if count == len(s) {
		return s[start:end]
	}
	for range start {
		_, size := utf8.DecodeRune(s)
		s = s[size:]
	}
	for range count - end {
		_, size := utf8.DecodeLastRune(s)
		s = s[:len(s)-size]
	}
	return s
}
