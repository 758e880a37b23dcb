// Package settings turns a block of the pipeline file into a typed struct. The struct is the one declaration of
// its settings: defaults, checks, secret masking, documentation and the JSON Schema all come from it.
//
//	type Settings struct {
//		URL     string        `setting:"url,required,secret" help:"where to connect"`
//		Format  string        `default:"json" oneof:"json avro" help:"how messages are encoded"`
//		Timeout time.Duration `default:"10s" help:"how long to wait for an answer"`
//	}
//
// A field's setting is its name in snake case, unless the tag gives one. Fields are strings, booleans, numbers,
// durations, [encoding.TextUnmarshaler]s, and pointers, slices, string-keyed maps and structs of these. One value may
// stand for a list of one. A struct may add checks of its own with a method Validate() []Problem.
//
// An embedded struct's settings count as the outer one's. A list's default, like oneof, is separated by spaces. The
// tag "-" skips a field. The option "short" marks the setting that a lone value stands for, in place of its whole
// block; "rest" marks a field of type [Values] that takes the settings which no other field names.
package settings

import "strings"

// Values is a block as it was written. Each value is a string, a []any, a map[string]any or nil: numbers and booleans
// stay text until a field gives them a type, so that 01234 is never taken for octal.
type Values = map[string]any

// Spec describes one setting.
type Spec struct {
	Name     string   `json:"name"`
	Type     string   `json:"type"` // text, boolean, integer, number, duration, list, map, block or any
	Help     string   `json:"help,omitempty"`
	Default  string   `json:"default,omitempty"`
	OneOf    []string `json:"one_of,omitempty"`
	Required bool     `json:"required,omitempty"`
	Secret   bool     `json:"secret,omitempty"`
	Item     *Spec    `json:"item,omitempty"`   // of a list or map
	Fields   []Spec   `json:"fields,omitempty"` // of a block
	Short    bool     `json:"short,omitempty"`  // a lone value in place of the enclosing block stands for this setting
	Open     bool     `json:"open,omitempty"`   // a block that takes other settings besides its Fields
}

// The values of [Spec.Type].
const (
	typeText     = "text"
	typeBoolean  = "boolean"
	typeInteger  = "integer"
	typeNumber   = "number"
	typeDuration = "duration"
	typeList     = "list"
	typeMap      = "map"
	typeBlock    = "block"
	typeAny      = "any"
)

// item describes the elements of a list or map, which share its secrecy and its choices.
func (s Spec) item() Spec {
	item := Spec{Type: typeAny}
	if s.Item != nil {
		item = *s.Item
	}
	item.Secret = item.Secret || s.Secret
	if len(item.OneOf) == 0 {
		item.OneOf = s.OneOf
	}
	return item
}

// defaultValue returns the default as a file would give it, or nil.
func (s Spec) defaultValue() any {
	if s.Default == "" {
		return nil
	}
	if s.Type != typeList {
		return s.Default
	}
	var items []any
	for item := range strings.FieldsSeq(s.Default) {
		items = append(items, item)
	}
	return items
}

// Problem is a mistake in a block.
type Problem struct {
	Path    []string // names and list indexes, from the block down to the setting
	Message string   // what is wrong and what to do; never a secret's value
}

// Problems is a list of mistakes as an error.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = strings.TrimPrefix(strings.Join(p.Path, ".")+": "+p.Message, ": ")
	}
	return strings.Join(lines, "\n")
}
