package settings

import (
	"encoding"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Describe lists a struct's settings. It panics if a field has a type that no setting can fill.
func Describe[S any]() []Spec { return describe(reflect.TypeFor[S]()).Fields }

func describe(t reflect.Type) Spec {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return describe(t.Elem())
	case t == reflect.TypeFor[time.Duration]():
		return Spec{Type: typeDuration}
	case kind == reflect.String || readsText(t):
		return Spec{Type: typeText}
	case kind == reflect.Bool:
		return Spec{Type: typeBoolean}
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return Spec{Type: typeInteger}
	case kind == reflect.Float32 || kind == reflect.Float64:
		return Spec{Type: typeNumber}
	case kind == reflect.Slice:
		return Spec{Type: typeList, Item: new(describe(t.Elem()))}
	case kind == reflect.Map && t.Key().Kind() == reflect.String:
		return Spec{Type: typeMap, Item: new(describe(t.Elem()))}
	case kind == reflect.Struct:
		return describeBlock(t)
	case t == reflect.TypeFor[any]():
		return Spec{Type: typeAny}
	}
	panic("settings: no setting can fill a field of type " + t.String())
}

func readsText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func describeBlock(t reflect.Type) Spec {
	fields, rest := fieldsOf(t)
	block := Spec{Type: typeBlock, Open: rest != nil}
	for _, f := range fields {
		s := describe(f.Type)
		if s.Name, _, _ = strings.Cut(f.Tag.Get("setting"), ","); s.Name == "" {
			s.Name = snakeCase(f.Name)
		}
		s.Help, s.Default = f.Tag.Get("help"), f.Tag.Get("default")
		s.Required, s.Secret, s.Short = hasOption(f, "required"), hasOption(f, "secret"), hasOption(f, "short")
		s.OneOf = slices.Collect(strings.FieldsSeq(f.Tag.Get("oneof")))
		block.Fields = append(block.Fields, s)
	}
	return block
}

// fieldsOf returns the fields that hold a struct's settings, and the index of the one that takes the rest.
func fieldsOf(t reflect.Type) (fields []reflect.StructField, rest []int) {
	for f := range t.Fields() {
		switch {
		case f.Tag.Get("setting") == "-":
		case f.Anonymous && f.Type.Kind() == reflect.Struct:
			inner, innerRest := fieldsOf(f.Type)
			for _, g := range inner {
				g.Index = slices.Concat(f.Index, g.Index)
				fields = append(fields, g)
			}
			if innerRest != nil {
				rest = slices.Concat(f.Index, innerRest)
			}
		case hasOption(f, "rest"):
			rest = f.Index
		case f.IsExported():
			fields = append(fields, f)
		}
	}
	return fields, rest
}

func hasOption(f reflect.StructField, option string) bool {
	return slices.Contains(strings.Split(f.Tag.Get("setting"), ",")[1:], option)
}

// wordStart matches where a word follows another (maxWait) or an acronym (CAFile, but not URLs).
var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z](?:[a-z]{2}|[a-rt-z]))`)

func snakeCase(name string) string {
	return strings.ToLower(wordStart.ReplaceAllString(name, "${1}${3}_${2}${4}"))
}

// typeOf is the inverse of describe: it makes a type that a setting can be decoded into.
func typeOf(s Spec) reflect.Type {
	switch s.Type {
	case typeText:
		return reflect.TypeFor[string]()
	case typeBoolean:
		return reflect.TypeFor[bool]()
	case typeInteger:
		return reflect.TypeFor[int64]()
	case typeNumber:
		return reflect.TypeFor[float64]()
	case typeDuration:
		return reflect.TypeFor[time.Duration]()
	case typeList:
		return reflect.SliceOf(typeOf(s.item()))
	case typeMap:
		return reflect.MapOf(reflect.TypeFor[string](), typeOf(s.item()))
	case typeBlock:
		var fields []reflect.StructField
		for i, f := range s.Fields {
			fields = append(fields, reflect.StructField{Name: "F" + strconv.Itoa(i), Type: typeOf(f)})
		}
		if s.Open {
			fields = append(fields, reflect.StructField{Name: "Rest", Type: reflect.TypeFor[Values](), Tag: `setting:",rest"`})
		}
		return reflect.StructOf(fields)
	}
	return reflect.TypeFor[any]()
}
