package expression

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/starload/starload/sdk/column"
)

// compiler turns expr-lang's tree into terms. It leaves at the first mistake, by a panic that Compile recovers.
type compiler struct {
	*Program
	source    []rune
	types     Types
	variables map[string]term
}

func (c *compiler) fail(offset int, format string, args ...any) {
	panic(&Error{offset, fmt.Sprintf(format, args...)})
}

func (c *compiler) compile(node ast.Node) term {
	t := c.node(node, node.Location().From)
	t.offset = node.Location().From
	if conditional, ok := node.(*ast.ConditionalNode); ok { // the parser gives it no place of its own
		t.offset = conditional.Cond.Location().From
	}
	return t
}

func (c *compiler) all(nodes ...ast.Node) []term {
	terms := make([]term, len(nodes))
	for i, node := range nodes {
		terms[i] = c.compile(node)
	}
	return terms
}

func (c *compiler) node(node ast.Node, at int) term {
	if name, ok := c.name(node); ok {
		return c.named(at, name)
	}
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return c.variables[n.Value]
	case *ast.NilNode:
		return null()
	case *ast.BoolNode:
		return constant(boolean, n.Value)
	case *ast.IntegerNode:
		return constant(exact, fromInt(int64(n.Value)))
	case *ast.FloatNode:
		return c.decimalLiteral(at, string(c.source[at:n.Location().To]))
	case *ast.StringNode:
		return c.quoted(at, n.Value)
	case *ast.ChainNode:
		return c.compile(n.Node)
	case *ast.UnaryNode:
		return c.unary(at, n.Operator, c.compile(n.Node))
	case *ast.BinaryNode:
		return c.binary(at, n)
	case *ast.ConditionalNode:
		return c.conditional(c.compile(n.Cond), c.compile(n.Exp1), c.compile(n.Exp2))
	case *ast.VariableDeclaratorNode:
		return c.let(n)
	case *ast.MemberNode:
		return c.index(at, n)
	case *ast.SliceNode:
		return c.slice(at, n)
	case *ast.BuiltinNode:
		return c.function(at, n.Name, n.Arguments)
	case *ast.CallNode:
		switch callee := n.Callee.(type) {
		case *ast.IdentifierNode:
			return c.function(at, callee.Value, n.Arguments)
		case *ast.MemberNode:
			return c.function(at, "."+callee.Property.(*ast.StringNode).Value, append([]ast.Node{callee.Node}, n.Arguments...))
		}
	}
	c.fail(at, "this is not a single value; a list […] goes after in, and a map {…} before [key]")
	return term{}
}

// name returns the column or field that a node names, as in amount, order.channel or $env["Order No"].
func (c *compiler) name(node ast.Node) (string, bool) {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		_, isVariable := c.variables[n.Value]
		return n.Value, !isVariable
	case *ast.MemberNode:
		outer, isName := c.name(n.Node)
		if inner, ok := n.Property.(*ast.StringNode); ok && isName {
			return strings.TrimPrefix(outer+"."+inner.Value, "$env."), true
		}
	}
	return "", false
}

func (c *compiler) named(at int, name string) term {
	if t, ok := c.types(name); ok {
		return c.input(name, t)
	}
	if strings.EqualFold(name, "null") {
		return null()
	}
	return term{field: name, settle: func(k kind) term {
		t, ok := fieldTypes[k]
		if !ok {
			c.fail(at, "the field %s cannot be read as %s", name, k)
		}
		field := c.input(name, t)
		if k == exact {
			field.scale = anyScale
		}
		return field
	}}
}

func (c *compiler) input(name string, t column.Type) term {
	field := column.Field{Name: name, Type: t}
	if !slices.Contains(c.inputs, field) {
		c.inputs = append(c.inputs, field)
	}
	return read(origin{index: slices.Index(c.inputs, field)}, t)
}

func null() term {
	return term{isNil: true, settle: func(k kind) term {
		if k == integer {
			k = exact
		}
		return term{kind: k, eval: domains[k].null()}
	}}
}

// decimalLiteral reads a number from its own digits, since the parser has made it a float.
func (c *compiler) decimalLiteral(at int, digits string) term {
	digits = strings.ReplaceAll(digits, "_", "")
	value, ok := new(big.Rat).SetString(digits)
	if !ok {
		c.fail(at, "%s is not a number", digits)
	}
	t := constant(exact, fromRat(value))
	if t.scale, _ = value.FloatPrec(); !strings.ContainsAny(digits, "eE") {
		t.scale = len(digits) - strings.Index(digits, ".") - 1
	}
	t.scale = min(t.scale, anyScale)
	return t
}

// quoted is text, unless it is used as a time or a duration.
func (c *compiler) quoted(at int, value string) term {
	literal := constant(text, []byte(value))
	literal.offset = at
	return term{kind: text, settle: func(k kind) term {
		switch k {
		case date, timestamp:
			instant := c.convert(literal, column.Timestamp.Type(), "")
			micros, _ := valueOf[int64](instant)
			if day := column.DayOf(micros, c.zone); value != "" && column.Midnight(day, c.zone) == micros {
				return constant(date, day)
			}
			return instant
		case duration:
			return c.call(at, "duration", literal)
		}
		return literal
	}}
}

// valueOf returns a term's value if it is constant.
func valueOf[T any](t term) (value T, ok bool) {
	if !t.constant {
		return value, false
	}
	return t.eval.(eval[T])(&frame{})
}

func (c *compiler) let(n *ast.VariableDeclaratorNode) term {
	outer := c.variables
	inner := map[string]term{}
	maps.Copy(inner, outer)
	inner[n.Name] = c.compile(n.Value)
	c.variables = inner
	defer func() { c.variables = outer }()
	return c.compile(n.Expr)
}

// settled gives t a type: k, if t can take its type from its use.
func (c *compiler) settled(t term, k kind) term {
	if t.settle == nil {
		return t
	}
	out := t.settle(k)
	out.offset = t.offset
	return out
}

// as returns t as a k.
func (c *compiler) as(t term, k kind) term {
	if t = c.settled(t, k); !t.fits(k) {
		c.fail(t.offset, "this is %s, where %s belongs", t.kind, k)
	}
	if k == integer {
		k = exact
	}
	if t.kind == k {
		return t
	}
	return c.apply(t.offset, widenings[[2]kind{t.kind, k}], t)
}

// convert returns t in another type, converted as a source would convert it.
func (c *compiler) convert(t term, to column.Type, format string) term {
	s := newStage(t, to)
	s.format = format
	if t.constant {
		f := &frame{zone: c.zone}
		f.staged = []staged{newStaged(s.run(f, 1))}
		out := read(origin{isStaged: true}, to)
		out.offset = t.offset
		return c.fold(out, f)
	}
	c.stages = append(c.stages, s)
	return read(origin{len(c.stages) - 1, true}, to)
}

// result adds the last stage, which gives t in the program's type.
func (c *compiler) result(t term, to column.Type) {
	if t.field != "" {
		c.inputs, c.stages = []column.Field{{Name: t.field, Type: to}}, []stage{{to: to}}
		return
	}
	want := kindOf(to)
	t = c.settled(t, want)
	switch {
	case t.kind == duration:
		c.fail(t.offset, "the result is a duration; give it a unit, as in (a - b).Hours() or (a - b).Days()")
	case t.kind == list:
		c.fail(t.offset, "the result is a list; pick a part, as in split(a, \",\")[0]")
	case want == text:
		t = c.toText(t)
	case t.kind == text && want != boolean, t.kind == timestamp && want == date:
	case t.kind == double && want == exact:
		if to.Kind.IsInteger() {
			t = c.call(t.offset, "round", t)
		}
	case t.fits(want):
		t = c.as(t, want)
	default:
		c.fail(t.offset, "the result is %s, which does not convert to %s", t.kind, to)
	}
	c.stages = append(c.stages, newStage(t, to))
}
