package expression

import (
	"math"
	"math/big"

	"github.com/starload/starload/sdk/column"
)

var numberLibrary = library{
	"+": {
		exactly(func(_ *frame, a, b number) number { return a.add(b) }).scaled(widestScale),
		floating(func(_ *frame, a, b float64) float64 { return a + b }),
		exactOf(func(n number) number { return n }).scaled(widestScale),
		doubleOf(func(x float64) float64 { return x }),
	},
	"-": {
		exactly(func(_ *frame, a, b number) number { return a.add(b.negate()) }).scaled(widestScale),
		floating(func(_ *frame, a, b float64) float64 { return a - b }),
		exactOf(number.negate).scaled(widestScale),
		doubleOf(func(x float64) float64 { return -x }),
	},
	"*": {
		exactly(func(_ *frame, a, b number) number { return a.multiply(b) }).
			scaled(func(args []term) int { return args[0].scale + args[1].scale }),
		floating(func(_ *frame, a, b float64) float64 { return a * b }),
	},
	"/": {
		exactly(divide).scaled(unknownScale),
		floating(func(f *frame, a, b float64) float64 { return a / divisor(f, b) }),
	},
	"%": {
		exactly(func(f *frame, a, b number) number { return a.add(divide(f, a, b).truncate().multiply(b).negate()) }).
			scaled(widestScale),
		floating(func(f *frame, a, b float64) float64 { return math.Mod(a, divisor(f, b)) }),
	},
	"**": {
		exactly(power).scaled(unknownScale),
		floating(func(_ *frame, a, b float64) float64 { return math.Pow(a, b) }),
	},
	"abs":   {exactOf(func(n number) number { return n.multiply(fromInt(int64(n.sign()))) }).scaled(widestScale), doubleOf(math.Abs)},
	"floor": {exactOf(number.floor), doubleOf(math.Floor)},
	"ceil":  {exactOf(func(n number) number { return n.negate().floor().negate() }), doubleOf(math.Ceil)},
	"int":   {exactOf(number.truncate)},
	"round": {
		exactOf(number.round), doubleOf(math.Round),
		binary(exact, integer, exact, roundTo).scaled(func(args []term) int {
			if places, ok := valueOf[number](args[1]); ok {
				return int(max(places.clamp(anyScale), 0))
			}
			return anyScale
		}),
		binary(double, integer, double, func(_ *frame, x float64, places number) float64 {
			unit := math.Pow10(int(places.clamp(column.MaxPrecision)))
			if math.IsInf(x*unit, 0) {
				return x
			}
			return math.Round(x*unit) / unit
		}),
	},
}

func widestScale(args []term) int { return max(args[0].scale, args[len(args)-1].scale) }

func unknownScale([]term) int { return anyScale }

func exactly(do func(*frame, number, number) number) overload { return binary(exact, exact, exact, do) }

func exactOf(do func(number) number) overload {
	return unary(exact, exact, func(_ *frame, n number) number { return do(n) })
}

func doubleOf(do func(float64) float64) overload {
	return unary(double, double, func(_ *frame, x float64) float64 { return do(x) })
}

// floating is an operation on doubles. It passes on a NaN or an infinity that the source gave, but makes none.
func floating(do func(*frame, float64, float64) float64) overload {
	return binary(double, double, double, func(f *frame, a, b float64) float64 {
		result := do(f, a, b)
		if !isFinite(result) && isFinite(a) && isFinite(b) {
			f.fail("arithmetic on %v and %v gives no finite number", a, b)
		}
		return result
	})
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

const divisionByZero = "division by zero"

func divisor(f *frame, x float64) float64 {
	if x == 0 {
		f.fail(divisionByZero)
	}
	return x
}

func divide(f *frame, a, b number) number {
	if b.sign() == 0 {
		f.fail(divisionByZero)
		return b
	}
	return a.multiply(b.inverse())
}

// power is exact for a whole exponent. Other powers have no exact value, and take the nearest double's.
func power(f *frame, base, exponent number) number {
	const mostBits = 1 << 16
	if exponent.compare(exponent.truncate()) != 0 {
		if r := new(big.Rat).SetFloat64(math.Pow(base.float(), exponent.float())); r != nil {
			return fromRat(r)
		}
		f.fail("%v ** %v is no finite number", base.float(), exponent.float())
		return base
	}
	times := exponent.clamp(mostBits + 1)
	size := 64
	if base.big != nil {
		size = max(base.big.Num().BitLen(), base.big.Denom().BitLen())
	}
	if magnitude(times)*uint64(size) > mostBits {
		f.fail("the exponent %v is too large for exact numbers; use float()", exponent.float())
		return base
	}
	result := fromInt(1)
	for rest := magnitude(times); rest > 0; rest /= 2 {
		if rest%2 == 1 {
			result = result.multiply(base)
		}
		if rest > 1 {
			base = base.multiply(base)
		}
	}
	if times < 0 {
		return divide(f, fromInt(1), result)
	}
	return result
}

func roundTo(f *frame, n, places number) number {
	unit := power(f, fromInt(10), fromInt(places.clamp(column.MaxPrecision)))
	return n.multiply(unit).round().multiply(unit.inverse())
}
