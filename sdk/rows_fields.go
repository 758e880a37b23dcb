package sdk

import (
	"cmp"
	"database/sql/driver"
	"iter"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// pick returns the value that a name or dotted path has in a plain row. A path through a null is found, and null.
func pick(row any, name string) (value any, found bool) {
	if value, found = member(row, name); found {
		return value, true
	}
	for i, c := range name {
		if c != '.' {
			continue
		}
		if inner, ok := member(row, name[:i]); ok {
			if value, found = pick(inner, name[i+1:]); found || inner == nil {
				return value, true
			}
		}
	}
	return nil, false
}

// member prefers the exact name, and then the first in sorted order of those that are like it.
func member(row any, name string) (any, bool) {
	if plain, ok := row.(map[string]any); ok {
		if value, found := plain[name]; found {
			return unwrap(reflect.ValueOf(value)), true
		}
	}
	var best reflect.Value
	var bestName string
	wanted := loosely(name)
	for candidate, value := range members(row) {
		if candidate == name {
			return unwrap(value), true
		}
		if (!best.IsValid() || candidate < bestName) && loosely(candidate) == wanted {
			best, bestName = value, candidate
		}
	}
	return unwrap(best), best.IsValid()
}

func loosely(name string) string {
	return strings.Map(func(c rune) rune {
		if c == '_' || c == '-' || unicode.IsSpace(c) {
			return -1
		}
		return unicode.ToLower(c)
	}, name)
}

// unwrap returns nil for a nil pointer, and what a type such as sql.NullString holds.
func unwrap(v reflect.Value) any {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil
	}
	if valuer, ok := v.Interface().(driver.Valuer); ok {
		if held, err := valuer.Value(); err == nil {
			return held
		}
	}
	return v.Interface()
}

func isRow(row any) bool {
	v := reflect.Indirect(reflect.ValueOf(row))
	return v.Kind() == reflect.Struct || v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String
}

// members yields the names and values of a row, and nothing for any other value.
func members(row any) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		switch v := reflect.Indirect(reflect.ValueOf(row)); {
		case v.Kind() == reflect.Struct:
			for _, f := range fieldsOf(v.Type()) {
				value, err := v.FieldByIndexErr(f.Index)
				if err != nil { // it is in an embedded struct that is nil
					value = reflect.Zero(reflect.TypeFor[any]())
				}
				if !yield(f.Name, value) {
					return
				}
			}
		case isRow(row):
			for key, value := range v.Seq2() {
				if !yield(key.String(), value) {
					return
				}
			}
		}
	}
}

func namesOf(row any) []string {
	var names []string
	for name := range members(row) {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

var structFields sync.Map // a reflect.Type's result of fieldsOf

// fieldsOf returns a struct's exported fields, under the names that encoding/json gives them.
func fieldsOf(t reflect.Type) []reflect.StructField {
	if known, ok := structFields.Load(t); ok {
		return known.([]reflect.StructField)
	}
	var fields []reflect.StructField
	for _, f := range reflect.VisibleFields(t) {
		if tag, _, _ := strings.Cut(f.Tag.Get("json"), ","); f.IsExported() && tag != "-" {
			f.Name = cmp.Or(tag, f.Name)
			fields = append(fields, f)
		}
	}
	structFields.Store(t, fields)
	return fields
}
