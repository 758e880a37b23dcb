package expression

import (
	"regexp"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// comparisons give each operator's outcome for a left side below, equal to and above the right.
var comparisons = map[string][3]bool{
	"<": {true, false, false}, "<=": {true, true, false}, "==": {false, true, false},
	">": {false, false, true}, ">=": {false, true, true}, "!=": {true, false, true},
}

var negation = unary(boolean, boolean, func(_ *frame, b bool) bool { return !b })

func (c *compiler) unary(at int, operator string, operand term) term {
	if operator == "not" || operator == "!" {
		return c.apply(at, negation, operand)
	}
	return c.call(at, operator, operand)
}

func (c *compiler) binary(at int, n *ast.BinaryNode) term {
	a := c.compile(n.Left)
	if n.Operator == "in" {
		return c.in(at, a, n.Right)
	}
	b := c.compile(n.Right)
	switch operator := n.Operator; operator {
	case "<", "<=", "==", "!=", ">=", ">":
		return c.compare(at, operator, a, b)
	case "and", "&&":
		return c.logical(false, a, b)
	case "or", "||":
		return c.logical(true, a, b)
	case "??":
		return c.merge(at, a, b, domain.coalesce)
	case "matches":
		return c.matches(at, a, b)
	case "+", "-":
		return c.additive(at, operator, a, b)
	case "^":
		return c.call(at, "**", a, b)
	case "..":
		c.fail(at, "a range goes after in")
	}
	return c.call(at, n.Operator, a, b)
}

// additive leaves open what two undeclared fields are: texts to join, times to subtract, or numbers.
func (c *compiler) additive(at int, operator string, a, b term) term {
	if a.kind != open || b.kind != open {
		return c.call(at, operator, a, b)
	}
	t := term{settle: func(k kind) term {
		operands := exact
		switch {
		case k == double, k == integer, k == text && operator == "+":
			operands = k
		case k == duration:
			operands = timestamp
		}
		return c.call(at, operator, c.as(a, operands), c.as(b, operands))
	}}
	if operator == "-" {
		t.kind = exact
	}
	return t
}

// logical is SQL's and, or with decisive true its or. The right side is not evaluated if the left decides.
func (c *compiler) logical(decisive bool, a, b term) term {
	left, right := c.as(a, boolean).eval.(eval[bool]), c.as(b, boolean).eval.(eval[bool])
	return term{kind: boolean, eval: eval[bool](func(f *frame) (bool, bool) {
		x, xKnown := left(f)
		if xKnown && x == decisive {
			return x, true
		}
		y, yKnown := right(f)
		return y, yKnown && (xKnown || y == decisive)
	})}
}

// common returns the kind that all of the terms can be. Those that have a type of their own decide.
func (c *compiler) common(at int, terms ...term) kind {
	anyFixed := slices.ContainsFunc(terms, func(t term) bool { return t.settle == nil })
	k := open
	for _, t := range terms {
		switch {
		case t.kind == list:
			c.fail(at, "a list cannot be compared or chosen; pick a part of it first")
		case t.kind == open, anyFixed && t.settle != nil, widens(t.kind, k):
		case k == open || widens(k, t.kind):
			k = t.kind
		default:
			c.fail(at, "%s and %s do not go together; %s", k, t.kind, conversionHint)
		}
	}
	return k
}

// unify returns the terms in one kind, settling those that are open as k.
func (c *compiler) unify(at int, k kind, terms ...term) []term {
	if k == days {
		k = exact
	}
	out := make([]term, len(terms))
	for i, t := range terms {
		out[i] = c.settled(t, k)
	}
	k = c.common(at, out...)
	for i, t := range out {
		out[i] = c.as(t, k)
	}
	return out
}

// merge makes a term that is one of two others. It is open for as long as both of them are.
func (c *compiler) merge(at int, a, b term, pick func(d domain, a, b any) any) term {
	settle := func(k kind) term {
		both := c.unify(at, k, a, b)
		k = both[0].kind
		return term{kind: k, scale: max(both[0].scale, both[1].scale), eval: pick(domains[k], both[0].eval, both[1].eval)}
	}
	k := c.common(at, a, b)
	if a.settle != nil && b.settle != nil {
		return term{kind: k, settle: settle}
	}
	return settle(k)
}

func (c *compiler) conditional(condition, a, b term) term {
	test := c.as(condition, boolean).eval.(eval[bool])
	return c.merge(b.offset, a, b, func(d domain, a, b any) any { return d.choose(test, a, b) })
}

// comparable returns the terms in the kind in which they compare.
func (c *compiler) comparable(at int, terms ...term) []term {
	switch k := c.common(at, terms...); {
	case k == date && slices.ContainsFunc(terms, func(t term) bool { return t.kind == open }):
		return c.unify(at, timestamp, terms...)
	case k != open:
		return c.unify(at, k, terms...)
	}
	return c.unify(at, text, terms...)
}

func (c *compiler) compare(at int, operator string, a, b term) term {
	equality := operator == "==" || operator == "!="
	if a.isNil && equality {
		a, b = b, a
	}
	if b.isNil && equality {
		a = c.natural(a)
		test := term{kind: boolean, eval: domains[a.kind].isNull(a.eval)}
		if operator == "!=" {
			return c.apply(at, negation, test)
		}
		return test
	}
	if !equality && a.kind == open && b.kind == open { // as text, 10 would come before 9
		c.fail(at, "neither side has a type to order by; declare one as a column, or wrap it in decimal(), date() or string()")
	}
	both := c.comparable(at, a, b)
	return term{kind: boolean, eval: domains[both[0].kind].compare(both[0].eval, both[1].eval, comparisons[operator])}
}

// natural settles a term whose use implies no type.
func (c *compiler) natural(t term) term {
	if t.kind == open {
		return c.settled(t, text)
	}
	return c.settled(t, t.kind)
}

func (c *compiler) in(at int, a term, right ast.Node) term {
	if span, ok := right.(*ast.BinaryNode); ok && span.Operator == ".." {
		return c.logical(false, c.compare(at, ">=", a, c.compile(span.Left)), c.compare(at, "<=", a, c.compile(span.Right)))
	}
	array, ok := right.(*ast.ArrayNode)
	if !ok {
		return c.call(at, "in", a, c.compile(right))
	}
	items := c.all(array.Nodes...)
	if i := slices.IndexFunc(items, func(t term) bool { return t.isNil }); i >= 0 {
		c.fail(items[i].offset, "nothing equals nil in a list; add a test with == nil")
	}
	terms := c.comparable(at, append(items, a)...)
	evals := make([]any, len(items))
	for i := range items {
		evals[i] = terms[i].eval
	}
	a = terms[len(items)]
	return term{kind: boolean, eval: domains[a.kind].among(a.eval, evals)}
}

// literalText returns an argument that must be known before any row is.
func (c *compiler) literalText(t term, what string) string {
	value, ok := valueOf[[]byte](c.as(t, text))
	if !ok {
		c.fail(t.offset, "%s must be written out, in quotes", what)
	}
	return string(value)
}

func (c *compiler) matches(at int, a, b term) term {
	pattern, err := regexp.Compile(c.literalText(b, "the pattern"))
	if err != nil {
		c.fail(b.offset, "%v", err)
	}
	return c.apply(at, unary(text, boolean, func(_ *frame, s []byte) bool { return pattern.Match(s) }), a)
}

func (c *compiler) index(at int, n *ast.MemberNode) term {
	table, ok := n.Node.(*ast.MapNode)
	if !ok {
		return c.call(at, "[]", c.compile(n.Node), c.compile(n.Property))
	}
	key, found := c.natural(c.compile(n.Property)), null()
	key = c.toText(key)
	for _, node := range slices.Backward(table.Pairs) {
		pair := node.(*ast.PairNode)
		found = c.conditional(c.compare(at, "==", key, c.compile(pair.Key)), c.compile(pair.Value), found)
	}
	return found
}

func (c *compiler) slice(at int, n *ast.SliceNode) term {
	from, to := constant(exact, fromInt(0)), constant(exact, fromInt(farIndex))
	if n.From != nil {
		from = c.compile(n.From)
	}
	if n.To != nil {
		to = c.compile(n.To)
	}
	return c.call(at, "[:]", c.compile(n.Node), from, to)
}
