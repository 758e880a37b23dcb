package expression

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// number is an exact fraction, so nothing is rounded before the result is. It is num/den, unreduced, with den above
// zero and num above math.MinInt64. What does not fit those is in big, and costs allocations.
type number struct {
	num, den int64
	big      *big.Rat
}

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

func bigPowerOfTen(n int) *big.Int { return decimal128.GetScaleMultiplier(n).BigInt() }

func fromInt(n int64) number {
	if n == math.MinInt64 {
		return number{big: big.NewRat(n, 1)}
	}
	return number{num: n, den: 1}
}

func fromRat(r *big.Rat) number {
	if r.Num().BitLen() < 64 && r.Denom().BitLen() < 64 {
		return number{num: r.Num().Int64(), den: r.Denom().Int64()}
	}
	return number{big: r}
}

func fromDecimal(d decimal128.Num, scale int) number {
	const short = 6
	if low := int64(d.LowBits()); scale <= short && d.HighBits() == low>>63 && low != math.MinInt64 {
		return number{num: low, den: powersOfTen[scale]}
	}
	// A wide scale is mostly zeros. Without them, the value and its products stay in 64 bits.
	size := d.Abs()
	high, low, left := uint64(size.HighBits()), size.LowBits(), scale
	for _, zeros := range [...]int{16, 12, 4, 2} {
		if power := uint64(powersOfTen[zeros]); zeros <= left && low&(1<<zeros-1) == 0 {
			if h, l, rest := divide128(high, low, power); rest == 0 {
				high, low, left = h, l, left-zeros
			}
		}
	}
	if high == 0 && low <= math.MaxInt64 && left < len(powersOfTen) {
		return number{num: int64(low) * int64(d.Sign()), den: powersOfTen[left]}
	}
	return fromRat(new(big.Rat).SetFrac(d.BigInt(), bigPowerOfTen(scale)))
}

func divide128(high, low, by uint64) (quotientHigh, quotientLow, rest uint64) {
	if high >= by {
		quotientHigh, high = high/by, high%by
	}
	quotientLow, rest = bits.Div64(high, low, by)
	return quotientHigh, quotientLow, rest
}

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }

func product(a, b int64) (int64, bool) {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, high == 0 && low <= math.MaxInt64
}

func (n number) rat() *big.Rat {
	if n.big != nil {
		return n.big
	}
	return big.NewRat(n.num, n.den)
}

// aligned returns the numerators of n and m over one denominator, if that all fits.
func (n number) aligned(m number) (a, b, den int64, ok bool) {
	if n.big != nil || m.big != nil {
		return 0, 0, 0, false
	}
	if n.den == m.den {
		return n.num, m.num, n.den, true
	}
	nBy, mBy := m.den, n.den
	if small, large := min(nBy, mBy), max(nBy, mBy); large > 1e6 && large%small == 0 { // or long sums would soon overflow
		nBy, mBy = nBy/small, mBy/small
	}
	a, aFits := product(n.num, nBy)
	b, bFits := product(m.num, mBy)
	den, ok = product(n.den, nBy)
	return a, b, den, ok && aFits && bFits
}

func (n number) add(m number) number {
	if a, b, den, ok := n.aligned(m); ok {
		if sum := a + b; (sum > a) == (b > 0) && sum != math.MinInt64 {
			return number{num: sum, den: den}
		}
	}
	return fromRat(new(big.Rat).Add(n.rat(), m.rat()))
}

func (n number) compare(m number) int {
	if a, b, _, ok := n.aligned(m); ok {
		return cmp.Compare(a, b)
	}
	return n.rat().Cmp(m.rat())
}

func (n number) multiply(m number) number {
	num, numFits := product(n.num, m.num)
	den, denFits := product(n.den, m.den)
	if numFits && denFits && n.big == nil && m.big == nil {
		return number{num: num, den: den}
	}
	return fromRat(new(big.Rat).Mul(n.rat(), m.rat()))
}

func (n number) sign() int {
	if n.big != nil {
		return n.big.Sign()
	}
	return cmp.Compare(n.num, 0)
}

func (n number) negate() number {
	if n.big != nil {
		return number{big: new(big.Rat).Neg(n.big)}
	}
	return number{num: -n.num, den: n.den}
}

// inverse needs n not to be zero.
func (n number) inverse() number {
	if n.big != nil {
		return number{big: new(big.Rat).Inv(n.big)}
	}
	return number{num: n.den * int64(n.sign()), den: int64(magnitude(n.num))}
}

// truncate drops the fraction.
func (n number) truncate() number {
	if n.big != nil {
		return fromRat(new(big.Rat).SetInt(new(big.Int).Quo(n.big.Num(), n.big.Denom())))
	}
	return number{num: n.num / n.den, den: 1}
}

func (n number) floor() number {
	whole := n.truncate()
	if n.compare(whole) < 0 {
		return whole.add(fromInt(-1))
	}
	return whole
}

// round goes to the nearest integer, and from a half away from zero.
func (n number) round() number { return n.add(number{num: int64(n.sign()), den: 2}).truncate() }

// clamp returns an integer, or the nearer of ±limit.
func (n number) clamp(limit int64) int64 {
	if n = n.truncate(); n.big != nil {
		return limit * int64(n.sign())
	}
	return min(max(n.num, -limit), limit)
}

// float returns the nearest double.
func (n number) float() float64 {
	const exactly = 1 << 53
	if n.big == nil && magnitude(n.num) <= exactly && n.den <= exactly {
		return float64(n.num) / float64(n.den)
	}
	nearest, _ := n.rat().Float64()
	return nearest
}

// unscaled returns n × 10^scale, rounded, if that fits 127 bits.
func (n number) unscaled(scale int) (decimal128.Num, bool) {
	if n.big != nil || scale >= len(powersOfTen) {
		whole := n.multiply(fromRat(new(big.Rat).SetInt(bigPowerOfTen(scale)))).round().rat().Num()
		if whole.BitLen() > 127 {
			return decimal128.Num{}, false
		}
		return decimal128.FromBigInt(whole), true
	}
	if n.den == powersOfTen[scale] {
		return decimal128.FromI64(n.num), true
	}
	high, low := bits.Mul64(magnitude(n.num), uint64(powersOfTen[scale]))
	high, low, rest := divide128(high, low, uint64(n.den))
	d := decimal128.New(int64(high), low)
	if 2*rest >= uint64(n.den) {
		d = d.Add(decimal128.FromI64(1))
	}
	if n.num < 0 {
		return d.Negate(), true
	}
	return d, true
}
