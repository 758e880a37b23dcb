package expression

import (
	"maps"
	"slices"
	"strings"

	"github.com/starload/starload/sdk/settings"
)

// overload is one signature of an operator, function or method. Each gives null if an argument is null.
type overload struct {
	params []kind
	result kind
	scale  func(args []term) int // of an exact result; nil for an integer
	build  func(args []term) any
}

// library has each name's overloads, in order of preference. A method's name starts with a dot.
type library map[string][]overload

var libraries = []library{numberLibrary, textLibrary, timeLibrary}

func overloadsOf(name string) (found []overload) {
	for _, l := range libraries {
		found = append(found, l[name]...)
	}
	return found
}

func (o overload) scaled(scale func(args []term) int) overload {
	o.scale = scale
	return o
}

func unary[A, R any](a, result kind, do func(*frame, A) R) overload {
	return overload{params: []kind{a}, result: result, build: func(args []term) any {
		first := args[0].eval.(eval[A])
		return eval[R](func(f *frame) (value R, ok bool) {
			if x, ok := first(f); ok {
				return do(f, x), f.fault == ""
			}
			return value, false
		})
	}}
}

func binary[A, B, R any](a, b, result kind, do func(*frame, A, B) R) overload {
	return overload{params: []kind{a, b}, result: result, build: func(args []term) any {
		return strict2(args[0].eval, args[1].eval, do)
	}}
}

func ternary[A, B, C, R any](a, b, c, result kind, do func(*frame, A, B, C) R) overload {
	type pair struct {
		x A
		y B
	}
	return overload{params: []kind{a, b, c}, result: result, build: func(args []term) any {
		both := strict2(args[0].eval, args[1].eval, func(_ *frame, x A, y B) pair { return pair{x, y} })
		return strict2(both, args[2].eval, func(f *frame, p pair, z C) R { return do(f, p.x, p.y, z) })
	}}
}

func strict2[A, B, R any](a, b any, do func(*frame, A, B) R) eval[R] {
	first, second := a.(eval[A]), b.(eval[B])
	return func(f *frame) (value R, ok bool) {
		if x, ok := first(f); ok {
			if y, ok := second(f); ok {
				value = do(f, x, y)
				return value, f.fault == ""
			}
		}
		return value, false
	}
}

// call applies the first overload of a name that takes the arguments.
func (c *compiler) call(offset int, name string, args ...term) term {
	overloads := overloadsOf(name)
	for _, o := range overloads {
		if slices.EqualFunc(args, o.params, term.fits) {
			return c.apply(offset, o, args...)
		}
	}
	if overloads == nil {
		c.fail(offset, "there is no function %s%s", name, settings.Hint(name, functionNames(name[0] == '.')))
	}
	var given []kind
	for _, arg := range args {
		given = append(given, arg.kind)
	}
	wanted := overloads[max(slices.IndexFunc(overloads, func(o overload) bool { return len(o.params) == len(args) }), 0)].params
	hint := ""
	if len(given) == len(wanted) && slices.Contains(given, text) != slices.Contains(wanted, text) {
		hint = "; " + conversionHint
	}
	c.fail(offset, "%s takes %s, not %s%s", name, signature(wanted), signature(given), hint)
	return term{}
}

const conversionHint = "convert with string(), decimal() or date()"

func signature(kinds []kind) string {
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = k.String()
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func (c *compiler) apply(offset int, o overload, given ...term) term {
	args := make([]term, len(given))
	for i, arg := range given {
		args[i] = c.as(arg, o.params[i])
	}
	out := term{kind: o.result, eval: o.build(args), offset: offset}
	if o.scale != nil {
		out.scale = min(o.scale(args), anyScale)
	}
	if slices.ContainsFunc(args, func(t term) bool { return !t.constant }) {
		return out
	}
	return c.fold(out, &frame{zone: c.zone})
}

// fold evaluates a constant term now, so that its fault is a mistake in the expression.
func (c *compiler) fold(t term, f *frame) term {
	t.eval, t.constant = domains[t.kind].fold(t.eval, f), true
	if f.fault != "" {
		c.fail(t.offset, "%s", f.fault)
	}
	return t
}

func functionNames(methods bool) (names []string) {
	if !methods {
		names = []string{"date", "decimal", "float", "max", "min", "string"}
	}
	for _, l := range libraries {
		names = slices.AppendSeq(names, maps.Keys(l))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return name[0] == '.' != methods || !methods && (name[0] < 'a' || slices.Contains(wordOperators, name))
	})
}

var wordOperators = []string{"contains", "endsWith", "in", "startsWith"}
