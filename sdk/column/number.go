package column

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// marks are the punctuation of numbers.
type marks struct {
	point, group byte
	stated       bool // rather than assumed
}

var (
	pointMarks = marks{'.', ',', true}
	commaMarks = marks{',', '.', true}
)

func (c *Converter) marks() marks {
	if c.dialect.DecimalComma {
		return commaMarks
	}
	return marks{'.', ',', c.dialect.DecimalPoint}
}

// DecimalMarks says which decimal marks make a number of text that has a point or a comma: only the point for 0.5,
// only the comma for 12,5 or 1.234.567, and both for 1.234. Neither does for any other text.
func DecimalMarks(text []byte) (point, comma bool) {
	if !bytes.ContainsAny(text, ".,") {
		return false, false
	}
	var digits [32]byte
	text = bytes.TrimSpace(text)
	_, point = scanNumber(digits[:0], text, pointMarks)
	_, comma = scanNumber(digits[:0], text, commaMarks)
	return point, comma
}

// ErrDecimalMark is the rest of a sentence about a number such as 1.234, where its point may group thousands.
var ErrDecimalMark = fmt.Errorf(`%w: set decimal: "." if the point marks decimals, or decimal: "," if it groups thousands`, ErrAmbiguous)

// plainDigits is the most digits that always fit an int64.
const plainDigits = 18

var powersOfTen = [plainDigits + 1]int64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

var maxInts = [...]int64{SmallInt: math.MaxInt16, Int: math.MaxInt32, BigInt: math.MaxInt64}

// plainNumber reads a minus sign, up to plainDigits digits and a point, as value / 10^scale.
func plainNumber(text []byte, point byte) (value int64, scale int, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > plainDigits {
		return 0, 0, false
	}
	if len(text) <= 8 && cap(text) >= 8 {
		value, scale, ok = shortNumber(binary.LittleEndian.Uint64(text[:8]), len(text), point)
	} else {
		value, scale, ok = longNumber(text, point)
	}
	if negative {
		value = -value
	}
	return value, scale, ok
}

// shortNumber reads the first bytes of a word all at once: a loop over them would be mispredicted as lengths vary.
func shortNumber(word uint64, length int, point byte) (value int64, scale int, ok bool) {
	const zeros, overNine, high = 0x3030303030303030, 0x7676767676767676, 0x8080808080808080
	word = (word ^ zeros) << (uint(64-8*length) & 63)
	if others := (word | (word + overNine)) & high; others != 0 {
		at := uint(bits.TrailingZeros64(others)) & 56
		if others&(others-1) != 0 || byte(word>>at) != point^'0' || at == 56 {
			return 0, 0, false
		}
		before := uint64(1)<<at - 1
		word, scale = word&before<<8|word&^(before<<8|0xff), int(7-at/8)
	}
	word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
	word = (word*100 + word>>16) & 0x0000ffff0000ffff
	return int64(uint32(word*10000 + word>>32)), scale, true
}

// longNumber reads two words if that will do, and else a digit at a time.
func longNumber(text []byte, point byte) (value int64, scale int, ok bool) {
	if front := len(text) - 8; 0 < front && front <= 8 {
		high, highScale, highOK := shortNumber(binary.LittleEndian.Uint64(text), front, point)
		low, scale, ok := shortNumber(binary.LittleEndian.Uint64(text[front:]), 8, point)
		if ok && highOK && highScale == 0 {
			return high*powersOfTen[8-min(scale, 1)] + low, scale, true
		} else if ok && highOK && scale == 0 {
			return high*powersOfTen[8] + low, highScale + 8, true
		}
	}
	for i, char := range text {
		if digit := char - '0'; digit < 10 {
			value = value*10 + int64(digit)
		} else if char == point && scale == 0 && i < len(text)-1 {
			scale = len(text) - 1 - i
		} else {
			return 0, 0, false
		}
	}
	return value, scale, true
}

// number is digits × 10^exponent, exactly. The digits have no zeros at either end, so zero has none.
type number struct {
	negative bool
	digits   []byte
	exponent int
}

// readNumber reads any accepted spelling. The result is good until the next call.
func (c *Converter) readNumber(text []byte, m marks, noun string) (number, error) {
	n, ok := scanNumber(c.digits[:0], text, m)
	if ok && (m.stated || bytes.IndexByte(text, ',') < 0) {
		return n, nil
	}
	// A decimal comma is not taken on sight, because 1.234 in the next row would then be misread.
	_, withComma := scanNumber(nil, text, commaMarks)
	switch {
	case !m.stated && withComma:
		return n, fmt.Errorf(`%w: set decimal: "," if the comma marks decimals, or decimal: "." if it groups thousands`, ErrAmbiguous)
	case !ok && m.stated && bytes.IndexByte(text, m.group) >= 0:
		return n, fmt.Errorf("is not %s with the decimal mark %q", noun, string(m.point))
	case !ok:
		return n, errors.New("is not " + noun)
	}
	return n, nil
}

func scanNumber(digits, text []byte, m marks) (n number, ok bool) {
	text, n.negative = cutSign(text)
	whole, text := cutDigits(text)
	digits = append(digits, whole...)
	if mark := groupMark(text, m); mark != nil {
		if len(whole) == 0 || len(whole) > 3 || whole[0] == '0' {
			return n, false
		}
		for bytes.HasPrefix(text, mark) {
			if whole, text = cutDigits(text[len(mark):]); len(whole) != 3 {
				return n, false
			}
			digits = append(digits, whole...)
		}
	}
	if len(text) > 0 && text[0] == m.point {
		var fraction []byte
		fraction, text = cutDigits(text[1:])
		digits, n.exponent = append(digits, fraction...), -len(fraction)
	}
	if len(text) > 0 && text[0]|0x20 == 'e' {
		exponent, err := strconv.ParseInt(stringOf(text[1:]), 10, 32)
		if err != nil {
			return n, false
		}
		n.exponent, text = n.exponent+int(exponent), nil
	}
	trimmed := bytes.TrimRight(digits, "0")
	n.exponent += len(digits) - len(trimmed)
	if n.digits = bytes.TrimLeft(trimmed, "0"); len(n.digits) == 0 {
		n.negative, n.exponent = false, 0
	}
	return n, len(digits) > 0 && len(text) == 0
}

// cutSign removes a plus, a minus on either side, or an accountant's brackets.
func cutSign(text []byte) (rest []byte, negative bool) {
	const typographicMinus = "−"
	switch last := len(text) - 1; {
	case last < 1:
		return text, false
	case text[0] == '+' || text[0] == '-':
		return text[1:], text[0] == '-'
	case text[last] == '-':
		return text[:last], true
	case text[0] == '(' && text[last] == ')':
		return text[1:last], true
	}
	return bytes.CutPrefix(text, []byte(typographicMinus))
}

func cutDigits(text []byte) (digits, rest []byte) {
	i := 0
	for i < len(text) && text[i]-'0' < 10 {
		i++
	}
	return text[:i], text[i:]
}

// groupMark returns the thousands separator that text starts with, or nil.
func groupMark(text []byte, m marks) []byte {
	if len(text) == 0 || text[0] == m.point {
		return nil
	}
	if text[0] == m.group {
		return text[:1]
	}
	for _, mark := range [...]string{" ", "'", "’", "\u00a0", "\u202f"} {
		if bytes.HasPrefix(text, bytesOf(mark)) {
			return text[:len(mark)]
		}
	}
	return nil
}

// scaled returns n × 10^scale, rounded half away from zero, if that has at most MaxPrecision digits.
func (n number) scaled(scale int) (decimal128.Num, bool) {
	if len(n.digits) == 0 {
		return decimal128.Num{}, true
	}
	length := len(n.digits) + n.exponent + scale
	if length > MaxPrecision {
		return decimal128.Num{}, false
	}
	var high, low uint64
	for i := range length {
		var digit, carry uint64
		if i < len(n.digits) {
			digit = uint64(n.digits[i] - '0')
		}
		over, product := bits.Mul64(low, 10)
		low, carry = bits.Add64(product, digit, 0)
		high = high*10 + over + carry
	}
	value := decimal128.New(int64(high), low)
	if length >= 0 && length < len(n.digits) && n.digits[length] >= '5' {
		value = value.Add(decimalOf(1))
	}
	if n.negative {
		value = value.Negate()
	}
	return value, true
}

// scaledInt is scaled for results that fit an int64.
func (n number) scaledInt(scale int) (int64, bool) {
	value, ok := n.scaled(scale)
	low := int64(value.LowBits())
	return low, ok && value == decimalOf(low)
}

// appendPlain writes n without an exponent.
func (n number) appendPlain(dst []byte) []byte {
	if n.negative {
		dst = append(dst, '-')
	}
	switch whole := len(n.digits) + n.exponent; {
	case len(n.digits) == 0:
		return append(dst, '0')
	case n.exponent >= 0:
		return appendZeros(append(dst, n.digits...), n.exponent)
	case whole > 0:
		return append(append(append(dst, n.digits[:whole]...), '.'), n.digits[whole:]...)
	default:
		return append(appendZeros(append(dst, "0."...), -whole), n.digits...)
	}
}

func appendZeros(dst []byte, count int) []byte {
	for range count {
		dst = append(dst, '0')
	}
	return dst
}

func decimalOf(value int64) decimal128.Num { return decimal128.New(value>>63, uint64(value)) }

func (c *Converter) errTooLarge() error { return fmt.Errorf("does not fit the type %s", c.b.typ) }

func (c *Converter) parseInt(text []byte, m marks) error {
	if value, scale, ok := plainNumber(text, '.'); ok && scale == 0 {
		return c.appendInt(value)
	}
	n, err := c.readNumber(text, m, "an integer")
	if err != nil {
		return err
	}
	if n.exponent < 0 {
		return errors.New("is not an integer")
	}
	value, ok := n.scaledInt(0)
	if !ok {
		return c.errTooLarge()
	}
	return c.appendInt(value)
}

func (c *Converter) appendInt(value int64) error {
	if most := maxInts[c.b.typ.Kind]; value > most || value < -most-1 {
		return c.errTooLarge()
	}
	c.b.AppendInt(value)
	return nil
}

func (c *Converter) parseDecimal(text []byte, m marks) error {
	n, err := c.readNumber(text, m, "a number")
	if err != nil {
		return err
	}
	value, ok := n.scaled(int(c.b.typ.Scale))
	if !ok || !value.FitsInPrecision(c.b.typ.Precision) {
		return c.errTooLarge()
	}
	c.b.AppendDecimal(value)
	return nil
}

var nonFinite = []string{"nan", "inf", "+inf", "-inf", "infinity", "+infinity", "-infinity"}

func (c *Converter) parseDouble(text []byte, m marks) error {
	if indexFold(nonFinite, text) < 0 {
		n, err := c.readNumber(text, m, "a number")
		if err != nil {
			return err
		}
		text = n.digits[len(n.digits):] // the scratch past the digits, if there is any
		if n.negative {
			text = append(text, '-')
		}
		text = append(append(append(text, '0'), n.digits...), 'e')
		text = strconv.AppendInt(text, int64(n.exponent), 10)
	}
	value, err := strconv.ParseFloat(stringOf(text), 64)
	if err != nil {
		return c.errTooLarge()
	}
	c.b.AppendFloat(value)
	return nil
}
