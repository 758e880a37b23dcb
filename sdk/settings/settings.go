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
package settings

import "strings"

// Values is a block as it was written. Each value is a string, a []any, a map[string]any or nil: numbers and booleans
// stay text until a field gives them a type, so that 01234 is never taken for octal.
type Values = map[string]any

// Spec describes one setting.
type Spec struct {
	Name     string   `json:"name"`
	Type     string   `json:"type"` // text, boolean, integer, number, duration, list, map or block
	Help     string   `json:"help,omitempty"`
	Default  string   `json:"default,omitempty"`
	OneOf    []string `json:"one_of,omitempty"`
	Required bool     `json:"required,omitempty"`
	Secret   bool     `json:"secret,omitempty"`
	Item     *Spec    `json:"item,omitempty"`   // of a list or map
	Fields   []Spec   `json:"fields,omitempty"` // of a block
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
