package pipeline

import (
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/knadh/koanf/v2"

	"github.com/starload/starload/sdk/settings"
)

// overrideFile stands for the file in the position of a setting that an override gave.
const overrideFile = "--set"

type position struct {
	file         string
	line, column int
}

// place is what koanf's maps lose of a setting.
type place struct {
	name  position
	text  position // where a value begins that stands in the file on one line, character for character
	order int
	null  bool // the value was the word null
}

// document is a pipeline file as plain values, with the place of each.
type document struct {
	values settings.Values
	places map[string]place
}

// place returns where a setting is written, or else where its nearest block is.
func (d *document) place(at path) place {
	p, ok := d.places[at.id()]
	if !ok {
		return place{name: d.place(at[:len(at)-1]).name}
	}
	return p
}

// get returns a setting as it was written, or nil.
func (d *document) get(at path) any {
	var value any = d.values
	for _, name := range at {
		value = child(value, name)
	}
	return value
}

func child(parent any, name string) any {
	if list, ok := parent.([]any); ok {
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(list) {
			return list[i]
		}
	}
	values, _ := parent.(settings.Values)
	return values[name]
}

func (d *document) has(at path) bool {
	value := d.get(at)
	return value != nil && value != ""
}

// item returns the path of a list's element, which is the list's own if one value stands for it.
func (d *document) item(list path, i int) path {
	if _, ok := d.get(list).([]any); ok {
		return list.to(strconv.Itoa(i))
	}
	return list
}

// names returns the names in a map, in the file's order.
func (d *document) names(at path) []string {
	values, _ := d.get(at).(settings.Values)
	return slices.SortedFunc(maps.Keys(values), func(a, b string) int {
		return d.place(at.to(a)).order - d.place(at.to(b)).order
	})
}

// content is a koanf provider of bytes that are at hand.
type content []byte

func (c content) ReadBytes() ([]byte, error) { return c, nil }

func (content) Read() (map[string]any, error) { return nil, errors.ErrUnsupported }

// read parses a file, lays the overrides on it and expands variables. The error is for text that is not YAML.
func read(file string, data []byte, overrides []string) (*report, error) {
	r := &report{document: &document{places: map[string]place{"": {name: position{file: file}}}}}
	k := koanf.New(".")
	if err := k.Load(content(data), &yamlParser{report: r, file: file}); err != nil {
		return nil, err
	}
	for _, override := range overrides {
		name, value, ok := strings.Cut(override, "=")
		if !ok || slices.Contains(strings.Split(name, "."), "") {
			return nil, Problems{{File: overrideFile, Message: "write a setting and its value, as in warehouse.path=test.duckdb"}}
		}
		parser := &overrideParser{yamlParser{report: r, file: overrideFile}, locate(k.Raw(), name)}
		if err := k.Load(content(value), parser, koanf.WithMergeFunc(parser.merge)); err != nil {
			return nil, err
		}
	}
	r.values = k.Raw()
	maps.DeleteFunc(r.values, func(name string, _ any) bool { return strings.HasPrefix(name, "x-") }) // homes for anchors
	r.expand(nil, r.values)
	return r, nil
}

// variable matches an escaped ${, a variable with its default, or a ${ that starts neither.
var variable = regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_]\w*)(:-[^{}]*)?\})?`)

func (r *report) expand(at path, value any) any {
	switch value := value.(type) {
	case settings.Values:
		for name, item := range value {
			value[name] = r.expand(at.to(name), item)
		}
	case []any:
		for i, item := range value {
			value[i] = r.expand(at.to(strconv.Itoa(i)), item)
		}
	case string:
		return variable.ReplaceAllStringFunc(value, func(match string) string { return r.substitute(at, match) })
	}
	return value
}

func (r *report) substitute(at path, match string) string {
	parts := variable.FindStringSubmatch(match)
	name, fallback := parts[1], parts[2]
	value, isSet := os.LookupEnv(name)
	switch {
	case match == "$${":
		return "${"
	case value == "" && fallback != "":
		return strings.TrimPrefix(fallback, ":-")
	case isSet:
		return value
	case name == "":
		r.note(at, "a variable is written ${NAME} or ${NAME:-default}; for the characters ${ write $${")
	default:
		r.note(at, "the environment variable %s is not set; set it, or give a default as in ${%[1]s:-value}", name)
	}
	r.broken = append(r.broken, at)
	return match
}
