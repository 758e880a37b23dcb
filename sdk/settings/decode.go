package settings

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
)

// Decode fills a struct from values, and returns every problem with them. Whatever was right is filled in regardless.
//
// A setting with no value takes its default, as does empty text where a list, number or the like belongs. A block
// with no value is an empty one, so a pointer to a struct is nil only if the block is not named at all.
func Decode[S any](values Values) (s S, problems []Problem) {
	var d decoder
	d.value(describe(reflect.TypeFor[S]()), values, reflect.ValueOf(&s).Elem(), nil)
	return s, d.problems
}

// Check returns the problems that [Decode] would find, for a plugin that has specs and no struct.
func Check(specs []Spec, values Values) []Problem {
	var d decoder
	block := Spec{Type: typeBlock, Fields: specs}
	d.value(block, values, reflect.New(typeOf(block)).Elem(), nil)
	return d.problems
}

// UnknownSetting starts the message of a problem whose path ends in a name that is no setting.
const UnknownSetting = "unknown setting"

type decoder struct {
	problems []Problem
	broken   [][]string // settings that lack the value which their writer meant
}

func (d *decoder) fail(path []string, format string, args ...any) {
	d.problems = append(d.problems, Problem{path, fmt.Sprintf(format, args...)})
	d.broken = append(d.broken, path)
}

func under(path []string, names ...string) []string { return slices.Concat(path, names) }

func (d *decoder) value(s Spec, raw any, to reflect.Value, path []string) {
	if to.Kind() == reflect.Pointer {
		to.Set(reflect.New(to.Type().Elem()))
		d.value(s, raw, to.Elem(), path)
		return
	}
	switch s.Type {
	case typeBlock:
		d.block(s, raw, to, path)
	case typeList:
		d.list(s, raw, to, path)
	case typeMap:
		d.entries(s, raw, to, path)
	case typeText, typeBoolean, typeInteger, typeNumber, typeDuration:
		if err := setScalar(s, raw, to); err != nil {
			d.fail(path, "%v", err)
		}
	default:
		if raw != nil {
			to.Set(reflect.ValueOf(raw))
		}
	}
}

func (d *decoder) list(s Spec, raw any, to reflect.Value, path []string) {
	items, isList := raw.([]any)
	if !isList {
		items = []any{raw}
	}
	to.Set(reflect.MakeSlice(to.Type(), len(items), len(items)))
	for i, item := range items {
		at := path
		if isList {
			at = under(path, strconv.Itoa(i))
		}
		d.value(s.item(), item, to.Index(i), at)
	}
}

func (d *decoder) entries(s Spec, raw any, to reflect.Value, path []string) {
	values, ok := raw.(Values)
	if !ok {
		d.fail(path, "must be a map, as in {name: value}, not %s", shape(raw))
		return
	}
	to.Set(reflect.MakeMap(to.Type()))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		item := reflect.New(to.Type().Elem()).Elem()
		d.value(s.item(), values[name], item, under(path, name))
		to.SetMapIndex(reflect.ValueOf(name).Convert(to.Type().Key()), item)
	}
}

// asBlock reads raw as a block's settings.
func asBlock(s Spec, raw any) (Values, bool) {
	if text, ok := raw.(string); ok {
		for _, f := range s.Fields {
			if f.Short {
				return Values{f.Name: text}, true
			}
		}
	}
	values, ok := raw.(Values)
	return values, ok || raw == nil
}

func (d *decoder) block(s Spec, raw any, to reflect.Value, path []string) {
	values, ok := asBlock(s, raw)
	if !ok {
		d.fail(path, "must be a block of settings, as in {name: value}, not %s", shape(raw))
		return
	}
	fields, restAt := fieldsOf(to.Type())
	rest := Values{}
	maps.Copy(rest, values)
	var names []string
	for _, f := range s.Fields {
		names = append(names, f.Name)
		delete(rest, f.Name)
	}
	if s.Open {
		to.FieldByIndex(restAt).Set(reflect.ValueOf(rest))
	} else {
		d.unknown(rest, names, path)
	}
	for i, f := range s.Fields {
		f.Secret = f.Secret || s.Secret
		d.setting(f, values, to.FieldByIndex(fields[i].Index), path)
	}
	d.validate(to, path)
}

func (d *decoder) unknown(values Values, known, path []string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		d.fail(under(path, name), "%s%s", UnknownSetting, Hint(name, known))
		if meant := Likely(name, known); meant != "" {
			d.broken = append(d.broken, under(path, meant))
		}
	}
}

func (d *decoder) setting(s Spec, block Values, to reflect.Value, path []string) {
	path = under(path, s.Name)
	raw, named := block[s.Name]
	list, isList := raw.([]any)
	switch {
	case s.Required && (raw == nil || raw == "" || isList && len(list) == 0):
		message := "is required"
		if named {
			message = "must not be empty"
		}
		if s.Help != "" {
			message += ": " + s.Help
		}
		d.failUnlessBroken(path, message)
	case raw != nil && (raw != "" || takesEmptyText(s, to.Type())), named && s.Type == typeBlock:
		d.value(s, raw, to, path)
	case s.Default != "":
		d.value(s, s.defaultValue(), to, path)
	case s.Type == typeBlock && to.Kind() == reflect.Struct:
		new(decoder).block(s, nil, to, path) // it takes its defaults, and nothing is required of it
	}
}

func takesEmptyText(s Spec, t reflect.Type) bool {
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	return s.Type == typeAny || t.Kind() == reflect.String && len(s.OneOf) == 0
}

// validate runs a struct's own checks, and those of the structs that it embeds.
func (d *decoder) validate(block reflect.Value, path []string) {
	for f, value := range block.Fields() {
		if f.Anonymous && f.Type.Kind() == reflect.Struct && f.IsExported() {
			d.validate(value, path)
		}
	}
	checker, ok := block.Addr().Interface().(interface{ Validate() []Problem })
	if !ok {
		return
	}
	for _, p := range checker.Validate() {
		d.failUnlessBroken(under(path, p.Path...), p.Message)
	}
}

// failUnlessBroken drops a problem that is a repeat, or may only follow from an earlier one.
func (d *decoder) failUnlessBroken(path []string, message string) {
	for _, broken := range d.broken {
		if n := min(len(path), len(broken)); slices.Equal(path[:n], broken[:n]) {
			return
		}
	}
	d.fail(path, "%s", message)
}

func shape(raw any) string {
	switch raw.(type) {
	case nil:
		return "nothing"
	case string:
		return "a single value"
	case []any:
		return "a list"
	case Values:
		return "a map"
	}
	return fmt.Sprintf("a Go %T", raw)
}
