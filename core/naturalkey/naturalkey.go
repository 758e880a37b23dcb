// Package naturalkey turns the parts of a natural key into the bytes by which members are told apart.
//
// The encoding is part of the stored format: a change log finds a member by the [ID] of these bytes.
package naturalkey

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/text/cases"

	"github.com/starload/starload/sdk/column"
)

// Trim removes white space from the ends of a text part; what is then empty becomes null.
// Parts of other types, and parts that need nothing, are returned as they are.
func Trim(part arrow.Array) arrow.Array {
	if part.DataType().ID() != arrow.STRING {
		return part
	}
	v := column.View(part)
	if !padded(v) {
		return part
	}
	return rewrite(v, func(_, text []byte) []byte { return bytes.TrimSpace(text) })
}

// padded reports whether any value may be empty or have white space at an end.
func padded(v *column.Vector) bool {
	plain := func(c byte) bool { return c-'!' < utf8.RuneSelf-'!' }
	for i := range v.Len() {
		from, to := v.Offsets[i], v.Offsets[i+1]
		if from < to && plain(v.Data[from]) && plain(v.Data[to-1]) || v.IsNull(i) {
			continue
		}
		if from == to || len(bytes.TrimSpace(v.Data[from:to])) < int(to-from) {
			return true
		}
	}
	return false
}

func fold(part arrow.Array) arrow.Array {
	if part.DataType().ID() != arrow.STRING {
		return part
	}
	folder := cases.Fold()
	return rewrite(column.View(part), func(scratch, text []byte) []byte {
		for _, c := range text {
			if c >= utf8.RuneSelf {
				return folder.Bytes(text)
			}
			if c-'A' < 26 {
				c += 'a' - 'A'
			}
			scratch = append(scratch, c)
		}
		return scratch
	})
}

func rewrite(v *column.Vector, edit func(scratch, text []byte) []byte) arrow.Array {
	b := column.NewBuilder(v.Type, v.Len())
	scratch := make([]byte, 0, 256)
	for i := range v.Len() {
		if text := edit(scratch, v.Bytes(i)); len(text) == 0 || v.IsNull(i) {
			b.AppendNull()
		} else {
			b.AppendBytes(text)
		}
	}
	return b.Finish()
}

// Normalize returns parts in the form in which they are compared: trimmed, and folded if case is ignored.
func Normalize(parts []arrow.Array, ignoreCase bool) []arrow.Array {
	out := make([]arrow.Array, len(parts))
	for i, part := range parts {
		if out[i] = Trim(part); ignoreCase {
			out[i] = fold(out[i])
		}
	}
	return out
}

// Describe writes row i of parts for a message.
func Describe(parts []arrow.Array, i int) string {
	texts := make([]string, len(parts))
	for p, v := range column.Views(parts) {
		if texts[p] = "null"; !v.IsNull(i) {
			texts[p] = `"` + string(v.Format(nil, i)) + `"`
		}
	}
	return strings.Join(texts, ", ")
}
