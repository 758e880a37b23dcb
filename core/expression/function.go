package expression

import (
	"bytes"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"

	"github.com/starload/starload/sdk/column"
)

// function compiles a call. Those that convert, or take any kind, are here; the rest are in the libraries.
func (c *compiler) function(at int, name string, nodes []ast.Node) term {
	switch name {
	case "now":
		c.fail(at, "now() is not allowed, because loading the same rows again must give the same tables")
	case "min", "max":
		return c.extreme(at, name, c.all(nodes...))
	case "date":
		return c.date(at, c.all(nodes...))
	case "string":
		return c.toText(c.natural(c.only(at, name, nodes)))
	case "float":
		return c.toNumber(c.only(at, name, nodes), double)
	case "decimal":
		return c.toNumber(c.only(at, name, nodes), exact)
	case "int":
		return c.call(at, name, c.toNumber(c.only(at, name, nodes), exact))
	}
	if overloadsOf(name) == nil { // before its arguments, which may make sense only to it
		return c.call(at, name)
	}
	return c.call(at, name, c.all(nodes...)...)
}

func (c *compiler) only(at int, name string, nodes []ast.Node) term {
	if len(nodes) != 1 {
		c.fail(at, "%s takes one value", name)
	}
	return c.compile(nodes[0])
}

func (c *compiler) extreme(at int, name string, args []term) term {
	if len(args) < 2 {
		c.fail(at, "%s takes two or more values", name)
	}
	sign := map[string]int{"min": -1, "max": 1}[name]
	best := args[0]
	for _, arg := range args[1:] {
		best = c.merge(at, best, arg, func(d domain, a, b any) any { return d.extreme(sign, a, b) })
	}
	return best
}

var trimFraction = unary(text, text, func(_ *frame, s []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimRight(s, "0"), []byte("."))
})

func (c *compiler) toText(t term) term {
	switch t.kind {
	case text:
		return t
	case days:
		t = c.as(t, exact)
	case duration, list:
		c.fail(t.offset, "%s does not convert to text", t.kind)
	}
	out := c.convert(t, column.Text.Type(), "")
	if t.scale == anyScale {
		return c.apply(t.offset, trimFraction, out)
	}
	return out
}

// toNumber returns t as a k, which is exact or double.
func (c *compiler) toNumber(t term, k kind) term {
	if t = c.settled(t, k); t.kind == text || t.kind == double && k == exact {
		if t = c.convert(t, fieldTypes[k], ""); k == exact {
			t.scale = anyScale
		}
	}
	return c.as(t, k)
}

// date reads a time from text: in any unambiguous spelling, or by a layout of strftime's or Go's.
func (c *compiler) date(at int, args []term) term {
	switch {
	case len(args) == 0 || len(args) > 2:
		c.fail(at, "date takes text, and optionally its format")
	case len(args) == 2:
		return c.formattedDate(at, c.toText(c.natural(args[0])), c.literalText(args[1], "the format"))
	case args[0].settle == nil && args[0].kind == timestamp:
		c.fail(at, "date() reads a time from text; for a timestamp's day write .Date()")
	}
	t := c.settled(args[0], timestamp)
	if t.kind == date || t.kind == timestamp {
		return t
	}
	return c.convert(c.toText(t), column.Timestamp.Type(), "")
}

func (c *compiler) formattedDate(at int, t term, format string) term {
	if strings.Contains(format, "%") || strings.HasPrefix(format, "epoch_") {
		if err := CheckFormat(format); err != nil {
			c.fail(at, "%v", err)
		}
		return c.convert(t, column.Timestamp.Type(), format)
	}
	return c.apply(at, unary(text, timestamp, func(f *frame, s []byte) int64 {
		parsed, err := time.ParseInLocation(format, string(s), f.zone)
		if err != nil {
			f.fail("%s does not match the format %q", column.Quote(s), format)
		}
		return parsed.UnixMicro()
	}), t)
}
