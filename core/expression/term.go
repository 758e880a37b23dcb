package expression

import (
	"bytes"
	"cmp"

	"github.com/starload/starload/sdk/column"
)

// kind is a type inside an expression. The comments give the T of its eval[T].
type kind uint8

const (
	open      kind = iota // not settled yet
	boolean               // bool
	exact                 // number: an integer or a decimal
	double                // float64
	text                  // []byte; also a UUID or JSON
	date                  // int64: days since 1970
	timestamp             // int64: microseconds since 1970
	duration              // int64: microseconds
	days                  // int64: the difference of two dates, which serves as an integer and as a duration
	list                  // [][]byte
	integer               // only in signatures: an exact number of scale 0
)

func (k kind) String() string {
	return [...]string{
		"an undeclared field", "a boolean", "a number", "a double", "text", "a date", "a timestamp", "a duration",
		"a number of days", "a list", "an integer",
	}[k]
}

// fieldTypes are the types in which an undeclared field is read.
var fieldTypes = map[kind]column.Type{
	boolean: column.Boolean.Type(), exact: column.DecimalType(column.MaxPrecision, 18), integer: column.BigInt.Type(),
	double: column.Double.Type(), text: column.Text.Type(), date: column.Date.Type(), timestamp: column.Timestamp.Type(),
}

func kindOf(t column.Type) kind {
	switch {
	case t.Kind == column.Decimal || t.Kind.IsInteger():
		return exact
	case t.Kind == column.UUID || t.Kind == column.JSON:
		return text
	}
	return map[column.Kind]kind{
		column.Boolean: boolean, column.Double: double, column.Text: text, column.Date: date, column.Timestamp: timestamp,
	}[t.Kind]
}

// anyScale is the scale of a number whose fraction digits are not known beforehand, such as a quotient.
const anyScale = column.MaxPrecision + 1

// term is a compiled part of an expression.
//
// Some terms take their type from their use: an undeclared field, nil, a quoted literal (which may be a time), and
// what is made of only those. They have settle in place of eval, and kind is what they are if their use says nothing.
type term struct {
	kind   kind
	scale  int // an exact number's fraction digits
	eval   any
	settle func(kind) term

	offset   int    // in the source
	constant bool   // it reads no column
	isNil    bool   // it is the literal
	field    string // it is this undeclared field alone
}

func constant[T any](k kind, value T) term {
	return term{kind: k, constant: true, eval: eval[T](func(*frame) (T, bool) { return value, true })}
}

// widenings are the conversions that need not be asked for.
var widenings = map[[2]kind]overload{
	{exact, double}:   unary(exact, double, func(_ *frame, n number) float64 { return n.float() }),
	{date, timestamp}: unary(date, timestamp, func(f *frame, day int64) int64 { return column.Midnight(day, f.zone) }),
	{days, exact}:     unary(days, exact, func(_ *frame, n int64) number { return fromInt(n) }),
	{days, double}:    unary(days, double, func(_ *frame, n int64) float64 { return float64(n) }),
	{days, duration}:  unary(days, duration, func(_ *frame, n int64) int64 { return n * column.MicrosPerDay }),
}

func widens(from, to kind) bool {
	_, ok := widenings[[2]kind{from, to}]
	return ok || from == to
}

// fits reports whether t can stand where a k belongs.
func (t term) fits(k kind) bool {
	switch {
	case t.kind == open:
		return k != date && k != list // a time is read whole
	case k == integer:
		return widens(t.kind, exact) && t.scale == 0
	case t.settle != nil && (k == duration || t.kind == text && (k == date || k == timestamp)):
		return true
	}
	return widens(t.kind, k)
}

// domain has the operations that are alike for every kind. Its arguments and results are evals of that kind.
type domain interface {
	null() any
	fold(e any, f *frame) any
	isNull(e any) eval[bool]
	coalesce(a, b any) any
	choose(condition eval[bool], a, b any) any
	compare(a, b any, outcomes [3]bool) eval[bool]
	among(e any, items []any) eval[bool]
	extreme(sign int, a, b any) any
}

// order is the domain of the kinds whose values are Ts.
type order[T any] func(a, b T) int

var domains = map[kind]domain{
	boolean: order[bool](compareBools), exact: order[number](number.compare), double: order[float64](cmp.Compare[float64]),
	text: order[[]byte](bytes.Compare), list: order[[][]byte](nil),
	date: times, timestamp: times, duration: times, days: times,
}

var times = order[int64](cmp.Compare[int64])

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

func (order[T]) null() any {
	return eval[T](func(*frame) (value T, ok bool) { return value, false })
}

// fold evaluates a constant once.
func (order[T]) fold(e any, f *frame) any {
	value, ok := e.(eval[T])(f)
	return eval[T](func(*frame) (T, bool) { return value, ok })
}

func (order[T]) isNull(e any) eval[bool] {
	get := e.(eval[T])
	return func(f *frame) (bool, bool) {
		_, ok := get(f)
		return !ok, true
	}
}

func (order[T]) coalesce(a, b any) any {
	first, second := a.(eval[T]), b.(eval[T])
	return eval[T](func(f *frame) (T, bool) {
		if value, ok := first(f); ok {
			return value, true
		}
		return second(f)
	})
}

func (order[T]) choose(condition eval[bool], a, b any) any {
	then, otherwise := a.(eval[T]), b.(eval[T])
	return eval[T](func(f *frame) (value T, ok bool) {
		switch holds, known := condition(f); {
		case !known:
			return value, false
		case holds:
			return then(f)
		}
		return otherwise(f)
	})
}

// compare gives one of the outcomes: for a below, equal to or above b.
func (o order[T]) compare(a, b any, outcomes [3]bool) eval[bool] {
	return strict2(a, b, func(_ *frame, x, y T) bool { return outcomes[o(x, y)+1] })
}

func (o order[T]) extreme(sign int, a, b any) any {
	return strict2(a, b, func(_ *frame, x, y T) T {
		if o(y, x) == sign {
			return y
		}
		return x
	})
}

func (o order[T]) among(e any, items []any) eval[bool] {
	get, candidates := e.(eval[T]), make([]eval[T], len(items))
	for i, item := range items {
		candidates[i] = item.(eval[T])
	}
	return func(f *frame) (bool, bool) {
		value, known := get(f)
		if !known {
			return false, false
		}
		for _, candidate := range candidates {
			if item, ok := candidate(f); !ok {
				known = false
			} else if o(value, item) == 0 {
				return true, true
			}
		}
		return false, known
	}
}
