package sdk

import (
	"cmp"
	"database/sql/driver"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// finder finds a name or dotted path in plain rows. It remembers what it has matched, since rows are much alike.
type finder struct {
	name, folded string
	splits       []split

	alike    map[string]bool // for each key that maps have had, whether it folds as name does
	searched reflect.Type    // the last struct that was searched,
	index    []int           // and where it has the name, or nil
}

// split is a path, cut at one of its dots.
type split struct {
	outer *finder
	rest  func() *finder
}

func newFinder(path string) *finder {
	f := newMemberFinder(path)
	for i, char := range path {
		if char == '.' {
			f.splits = append(f.splits, split{newMemberFinder(path[:i]), sync.OnceValue(func() *finder { return newFinder(path[i+1:]) })})
		}
	}
	return f
}

func newMemberFinder(name string) *finder {
	return &finder{name: name, folded: FoldName(name), alike: map[string]bool{}}
}

// find returns the value that the path has in a row. A path through a null is found, and null.
func (f *finder) find(row any) (value any, found bool) {
	if value, found = f.member(row); found {
		return unwrap(value), true
	}
	for _, s := range f.splits {
		if inner, ok := s.outer.member(row); ok {
			inner = unwrap(inner)
			if value, found = s.rest().find(inner); found || inner == nil {
				return value, true
			}
		}
	}
	return nil, false
}

// member takes the name whole, dots and all.
func (f *finder) member(row any) (value any, found bool) {
	if plain, ok := row.(map[string]any); ok {
		if value, found = plain[f.name]; found {
			return value, true
		}
		key, found := f.choose(maps.Keys(plain))
		if !found {
			return nil, false
		}
		return plain[key], true
	}
	switch v := reflect.Indirect(reflect.ValueOf(row)); {
	case v.Kind() == reflect.Struct:
		return f.field(v)
	case isRow(row):
		if key, found := f.choose(slices.Values(namesOf(row))); found {
			return v.MapIndex(reflect.ValueOf(key).Convert(v.Type().Key())).Interface(), true
		}
	}
	return nil, false
}

func (f *finder) field(row reflect.Value) (value any, found bool) {
	if f.searched != row.Type() {
		f.searched, f.index = row.Type(), nil
		fields := fieldsOf(f.searched)
		if name, found := f.choose(maps.Keys(fields)); found {
			f.index = fields[name]
		}
	}
	if f.index == nil {
		return nil, false
	}
	field, err := row.FieldByIndexErr(f.index)
	if err != nil { // it is in an embedded struct that is nil
		return nil, true
	}
	return field.Interface(), true
}

// choose prefers the exact name, and then the first in sorted order of those that are like it.
func (f *finder) choose(names iter.Seq[string]) (best string, found bool) {
	const mostRemembered = 4096
	for name := range names {
		if name == f.name {
			return name, true
		}
		alike, known := f.alike[name]
		if !known {
			if alike = FoldName(name) == f.folded; len(f.alike) < mostRemembered {
				f.alike[name] = alike
			}
		}
		if alike && (!found || name < best) {
			best, found = name, true
		}
	}
	return best, found
}

// unwrap returns nil for a nil pointer, and what a type such as sql.NullString holds.
func unwrap(value any) any {
	switch value.(type) {
	case string, int, int64, float64, bool:
		return value
	}
	if v := reflect.ValueOf(value); v.Kind() == reflect.Pointer && v.IsNil() {
		return nil
	}
	if valuer, ok := value.(driver.Valuer); ok {
		if held, err := valuer.Value(); err == nil {
			return held
		}
	}
	return value
}

// byValue copies a struct from behind its pointer, since reflection would otherwise copy each field that it reads.
func byValue(row any) any { return reflect.Indirect(reflect.ValueOf(row)).Interface() }

func isRow(row any) bool {
	v := reflect.Indirect(reflect.ValueOf(row))
	return v.Kind() == reflect.Struct || v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String
}

// namesOf returns the names in a row, sorted.
func namesOf(row any) (names []string) {
	v := reflect.Indirect(reflect.ValueOf(row))
	if v.Kind() == reflect.Struct {
		return slices.Sorted(maps.Keys(fieldsOf(v.Type())))
	}
	for key := range v.Seq() {
		names = append(names, key.String())
	}
	slices.Sort(names)
	return names
}

var structFields sync.Map // a reflect.Type's result of fieldsOf

// fieldsOf returns the indexes of a struct's exported fields, by the names that encoding/json gives them.
func fieldsOf(t reflect.Type) map[string][]int {
	if known, ok := structFields.Load(t); ok {
		return known.(map[string][]int)
	}
	fields := map[string][]int{}
	for _, f := range reflect.VisibleFields(t) {
		tag, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name := cmp.Or(tag, f.Name); f.IsExported() && tag != "-" && fields[name] == nil {
			fields[name] = f.Index
		}
	}
	structFields.Store(t, fields)
	return fields
}
