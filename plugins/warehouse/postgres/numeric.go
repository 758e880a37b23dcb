package postgres

import (
	"errors"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// In binary, a numeric is four 16-bit words (the number of digits, the weight of the first, the sign and the scale) and
// then its digits in base 10,000, aligned to the decimal point.
const (
	numericBase     = 10_000
	numericNegative = 0x4000
)

var powersOfTen = [...]uint64{1, 10, 100, 1000, numericBase}

// appendNumeric appends an unscaled decimal, after its length.
func appendNumeric(out []byte, value decimal128.Num, scale int) []byte {
	var sign uint64
	if value.HighBits() < 0 {
		sign, value = numericNegative, value.Negate()
	}
	high, low := uint64(value.HighBits()), value.LowBits()
	var digits [11]uint16 // least significant first
	count := 0
	if partial := scale % 4; partial > 0 {
		var rest uint64
		high, low, rest = divide(high, low, powersOfTen[partial])
		digits[0], count = uint16(rest*powersOfTen[4-partial]), 1
	}
	for ; high > 0; count++ {
		var rest uint64
		high, low, rest = divide(high, low, numericBase)
		digits[count] = uint16(rest)
	}
	for ; low > 0; count++ {
		digits[count], low = uint16(low%numericBase), low/numericBase
	}
	weight := count - 1 - (scale+3)/4
	out = be.AppendUint32(out, uint32(8+2*count))
	out = be.AppendUint64(out, uint64(count)<<48|uint64(uint16(weight))<<32|sign<<16|uint64(scale))
	for i := count - 1; i >= 0; i-- {
		out = be.AppendUint16(out, digits[i])
	}
	return out
}

func divide(high, low, by uint64) (quotientHigh, quotientLow, rest uint64) {
	if high == 0 {
		return 0, low / by, low % by
	}
	quotientLow, rest = bits.Div64(high%by, low, by)
	return high / by, quotientLow, rest
}

// readNumeric returns the unscaled value of a numeric that has been cast to a decimal type of this scale.
func readNumeric(data []byte, scale int) (decimal128.Num, error) {
	count, weight, sign := int(be.Uint16(data)), int(int16(be.Uint16(data[2:]))), be.Uint16(data[4:])
	if sign != 0 && sign != numericNegative {
		return decimal128.Num{}, errors.New("a decimal is NaN or infinite; cast it to text to see it")
	}
	var high, low uint64
	for i, places := 0, 4*(weight+1)+scale; places > 0; i, places = i+1, places-4 {
		taken := min(places, 4) // of the digit's four decimal places
		var digit uint64
		if i < count {
			digit = uint64(be.Uint16(data[8+2*i:])) / powersOfTen[4-taken]
		}
		over, product := bits.Mul64(low, powersOfTen[taken])
		var carry uint64
		low, carry = bits.Add64(product, digit, 0)
		high = high*powersOfTen[taken] + over + carry
	}
	value := decimal128.New(int64(high), low)
	if sign == numericNegative {
		value = value.Negate()
	}
	return value, nil
}
