package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/starload/starload/core/expression"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// fileFields are the source fields that have a type of their own, whatever their use implies.
var fileFields = map[string]column.Type{"_file": column.Text.Type(), "_file_date": column.Date.Type()}

// streamLoader resolves the values of one dimension or fact.
type streamLoader struct {
	*loader
	at      path
	stream  *Stream
	given   streamSettings
	named   bool // the stream's own name is good, so those made from it are worth checking
	columns namespace

	declared  map[string]*Value
	computing []*Value // the columns whose expressions are being resolved, outermost first
}

func (l *loader) newStream(at path, noun string, stream *Stream, given streamSettings) *streamLoader {
	stream.Name, stream.MaxRejects = at.last(), float64(given.MaxRejects)
	s := &streamLoader{loader: l, at: at, stream: stream, given: given, columns: namespace{}, declared: map[string]*Value{}}
	s.named = l.claim(l.streams, at, stream.Name, fmt.Sprintf("the %s %q", noun, stream.Name), "choose another")
	return s
}

func (s *streamLoader) table(given, prefix string, suffixes ...string) {
	s.stream.Table = cmp.Or(given, prefix+s.stream.Name)
	if s.named || given != "" {
		owner := fmt.Sprintf("the table of %q", s.stream.Name)
		s.claim(s.tables, s.at.to("table"), s.stream.Table, owner, "set table to another name", suffixes...)
	}
}

func (s *streamLoader) reserve(names ...string) {
	for _, name := range names {
		s.columns[name] = "a column that the engine adds"
	}
}

func (s *streamLoader) columnPath(name string) path { return s.at.to("columns", name) }

// declare adds the declared columns to the stream's values, each after its inputs.
func (s *streamLoader) declare() {
	names := s.names(s.at.to("columns"))
	for _, name := range names {
		c, at := s.given.Columns[name], s.columnPath(name)
		v := &Value{Field: column.Field{Name: name, Type: c.Type.Type}, Index: -1, Format: c.Format, Lenient: c.Lenient, Stored: c.Store}
		s.declared[name] = v
		if v.Stored {
			s.stream.Columns = append(s.stream.Columns, v)
		}
		if c.Expr != "" {
			s.refuse(at, "is for a column that is read, and this one has an expr", "from", "format")
			continue
		}
		v.From = cmp.Or(c.From, name)
		if c.Format == "" || !s.typed(v) {
			continue
		}
		if !v.Type.Kind.IsTime() {
			s.fail(at.to("format"), "is for dates and timestamps, not for %s", v.Type)
		} else if err := expression.CheckFormat(c.Format); err != nil {
			s.fail(at.to("format"), "%v", err)
		}
	}
	for _, name := range names {
		s.resolve(s.declared[name])
	}
}

// typed reports whether a value has the type that its writer meant.
func (s *streamLoader) typed(v *Value) bool {
	return s.declared[v.Name] != v || s.sound(s.columnPath(v.Name).to("type"))
}

func (s *streamLoader) resolve(v *Value) {
	if v.Index >= 0 {
		return
	}
	at := s.columnPath(v.Name).to("expr")
	if i := slices.Index(s.computing, v); i >= 0 {
		var names []string
		for _, w := range s.computing[i:] {
			names = append(names, w.Name)
		}
		s.fail(at, "needs its own value: %s → %s", strings.Join(names, " → "), v.Name)
		return
	}
	if source := s.given.Columns[v.Name].Expr; source != "" && s.typed(v) {
		s.computing = append(s.computing, v)
		s.compile(at, source, v)
		s.computing = s.computing[:len(s.computing)-1]
	}
	s.add(v)
}

func (s *streamLoader) add(v *Value) *Value {
	v.Index = len(s.stream.Values)
	s.stream.Values = append(s.stream.Values, v)
	return v
}

// compile gives v its expression and inputs. There v's own name means the source field.
func (s *streamLoader) compile(at path, source string, v *Value) {
	certain := s.given.Columns != nil || s.sound(s.at.to("columns"))
	program, err := expression.Compile(source, v.Type, s.pipeline.Timezone, func(name string) (column.Type, bool) {
		input := s.declared[name]
		if input == nil || input == v {
			t, ok := fileFields[name]
			return t, ok
		}
		certain = certain && s.typed(input)
		return input.Type, true
	})
	if mistake, ok := errors.AsType[*expression.Error](err); ok {
		if where := s.place(at).text; !certain {
			s.broken = append(s.broken, at)
		} else if where.line > 0 {
			where.column += mistake.Offset
			s.failAt(at, where, "%s", mistake.Message)
		} else {
			s.fail(at, "%v", mistake)
		}
		return
	}
	v.Expr = program
	for _, f := range program.Inputs() {
		input := s.declared[f.Name]
		if input == nil || input == v {
			input = s.field(f, v.Lenient)
		}
		s.resolve(input)
		v.Inputs = append(v.Inputs, input)
	}
}

// condition returns the value of a setting that is a boolean expression, or nil.
func (s *streamLoader) condition(setting, source string) *Value {
	if source == "" {
		return nil
	}
	v := &Value{Field: column.Field{Name: setting, Type: column.Boolean.Type()}}
	s.compile(s.at.to(setting), source, v)
	return s.add(v)
}

// undeclared returns the value that is no column and that matches, or nil.
func (s *streamLoader) undeclared(f column.Field, matches func(*Value) bool) *Value {
	for _, v := range s.stream.Values {
		if v.Field == f && s.declared[v.Name] != v && matches(v) {
			return v
		}
	}
	return nil
}

// field returns the value that reads a source field in a type.
func (s *streamLoader) field(f column.Field, lenient bool) *Value {
	if v := s.undeclared(f, func(v *Value) bool { return v.From != "" && v.Lenient == lenient }); v != nil {
		return v
	}
	return s.add(&Value{Field: f, From: f.Name, Lenient: lenient})
}

// columnOrField returns the value that a setting names.
func (s *streamLoader) columnOrField(name string, implied column.Type) *Value {
	if v := s.declared[name]; v != nil {
		return v
	}
	if own, ok := fileFields[name]; ok {
		implied = own
	}
	return s.field(column.Field{Name: name, Type: implied}, false)
}

// converted returns a value that is v in type t.
func (s *streamLoader) converted(at path, v *Value, t column.Type) *Value {
	if v.Type == t || !s.typed(v) {
		return v
	}
	f := column.Field{Name: v.Name, Type: t}
	if known := s.undeclared(f, func(w *Value) bool { return slices.Equal(w.Inputs, []*Value{v}) }); known != nil {
		return known
	}
	program, ok := expression.Convert(v.Field, t, s.pipeline.Timezone)
	if !ok {
		s.fail(at, "%q has the type %s, which does not convert to %s", v.Name, v.Type, t)
	}
	return s.add(&Value{Field: f, Expr: program, Inputs: []*Value{v}})
}

// use is what a setting asks of the value that it names.
type use struct {
	what  string
	suits func(column.Kind) bool
}

var (
	asTime    = use{"a date or timestamp", column.Kind.IsTime}
	asInteger = use{"an integer", column.Kind.IsInteger}
	asOrder   = use{"an integer or timestamp", func(k column.Kind) bool { return k.IsInteger() || k == column.Timestamp }}
	asKey     = use{"of a type that can be a key", func(k column.Kind) bool { return k != column.Double && k != column.JSON }}
)

func (s *streamLoader) check(at path, v *Value, u use) *Value {
	if s.typed(v) && !u.suits(v.Type.Kind) {
		s.fail(at, "%q must be %s, not %s", v.Name, u.what, v.Type)
	}
	return v
}

// stored returns the stored column that a setting names, or nil.
func (s *streamLoader) stored(at path, name string, u use) *Value {
	v := s.declared[name]
	switch {
	case name == "" && !s.has(at), v == nil && s.given.Columns == nil && !s.sound(s.at.to("columns")):
	case v == nil:
		s.fail(at, "%q is not under columns%s", name, settings.Hint(name, s.names(s.at.to("columns"))))
	case !v.Stored && s.sound(s.columnPath(name).to("store")):
		s.fail(at, "%q must be stored, but has store: false", name)
	default:
		return s.check(at, v, u)
	}
	return nil
}

func (s *streamLoader) key(names []string) {
	for i, name := range names {
		at := s.item(s.at.to("key"), i)
		if name == "" {
			s.fail(at, "needs a column's name")
		} else if slices.Contains(names[:i], name) {
			s.fail(at, "%q is listed twice", name)
		} else if v := s.stored(at, name, asKey); v != nil {
			s.stream.Key = append(s.stream.Key, v)
		}
	}
}

var scdSuffixes = map[int][]string{3: {"_previous"}, 6: {"_current"}}

func (s *streamLoader) claimColumns() {
	for _, v := range s.stream.Columns {
		remedy := fmt.Sprintf("choose another, and read the field with from: %s", v.Name)
		s.claim(s.columns, s.columnPath(v.Name), v.Name, fmt.Sprintf("the column %q", v.Name), remedy, scdSuffixes[v.SCD]...)
	}
}
