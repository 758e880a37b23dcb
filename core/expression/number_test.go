package expression

import (
	"math"
	"math/big"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// drawDecimal favours values near the limits of 64 bits, and with many trailing zeros.
func drawDecimal(t *rapid.T) (number, *big.Rat) {
	unscaled := big.NewInt(rapid.OneOf(rapid.Int64(), rapid.Int64Range(-999, 999), rapid.Just[int64](math.MinInt64)).Draw(t, "digits"))
	unscaled.Mul(unscaled, bigPowerOfTen(rapid.IntRange(0, 19).Draw(t, "zeros")))
	scale := rapid.IntRange(0, 38).Draw(t, "scale")
	return fromDecimal(decimal128.FromBigInt(unscaled), scale), new(big.Rat).SetFrac(unscaled, bigPowerOfTen(scale))
}

func TestNumbersAgreeWithBigFractions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			got, want := drawDecimal(t)
			for range rapid.IntRange(0, 3).Draw(t, "steps") {
				n, r := drawDecimal(t)
				require.Equal(t, want.Cmp(r), got.compare(n))
				switch operator := rapid.SampledFrom([]string{"+", "-", "*", "/"}).Draw(t, "operator"); {
				case operator == "+":
					got, want = got.add(n), want.Add(want, r)
				case operator == "-":
					got, want = got.add(n.negate()), want.Sub(want, r)
				case operator == "*":
					got, want = got.multiply(n), want.Mul(want, r)
				case r.Sign() != 0:
					got, want = got.multiply(n.inverse()), want.Quo(want, r)
				}
			}
			require.Equal(t, want.String(), got.rat().String())
			require.Equal(t, new(big.Int).Div(want.Num(), want.Denom()).String(), got.floor().rat().RatString())
			nearest, _ := want.Float64()
			require.Equal(t, nearest, got.float())

			scale := rapid.IntRange(0, 20).Draw(t, "result scale")
			rounded, _ := new(big.Int).SetString(strings.Replace(want.FloatString(scale), ".", "", 1), 10) // half away from zero
			unscaled, fits := got.unscaled(scale)
			if require.Equal(t, rounded.BitLen() <= 127, fits); fits {
				require.Equal(t, rounded.String(), unscaled.BigInt().String())
			}
		}
	})
}
