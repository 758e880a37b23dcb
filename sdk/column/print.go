package column

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

const wallLayout = "2006-01-02T15:04:05.999999"

// Format appends the canonical text of value i, which is not null. [Converter.Parse] reads it back to the same value
// in the zero Dialect.
func (v *Vector) Format(dst []byte, i int) []byte {
	switch v.Type.Kind {
	case Boolean:
		return strconv.AppendBool(dst, v.True(i))
	case SmallInt, Int, BigInt:
		return strconv.AppendInt(dst, v.Int(i), 10)
	case Double:
		return appendFloat(dst, v.Float(i), 64)
	case Decimal:
		return appendDecimal(dst, v.Decimal(i), v.Type.Scale)
	case Date:
		return v.time(i).AppendFormat(dst, time.DateOnly)
	case Timestamp:
		return v.time(i).AppendFormat(dst, time.RFC3339Nano)
	case UUID:
		return appendUUID(dst, v.Bytes(i))
	}
	return append(dst, v.Bytes(i)...)
}

// Any returns value i as nil, a string, bool, int64, float64 or a time.Time in UTC; a date is its midnight in UTC.
// Decimals, UUIDs and JSON are strings, and Bytes a []byte. Nothing aliases the array.
// To give a date back to [Converter.Value] in another zone than UTC, make it a [WallTime].
func (v *Vector) Any(i int) any {
	if v.IsNull(i) {
		return nil
	}
	switch v.Type.Kind {
	case Boolean:
		return v.True(i)
	case SmallInt, Int, BigInt:
		return v.Int(i)
	case Double:
		return v.Float(i)
	case Date, Timestamp:
		return v.time(i)
	case Bytes:
		return bytes.Clone(v.Bytes(i))
	}
	return stringOf(v.Format(nil, i))
}

func (v *Vector) time(i int) time.Time {
	if v.Type.Kind == Date {
		return time.Unix(v.Int(i)*secondsPerDay, 0).UTC()
	}
	return time.UnixMicro(v.Int(i)).UTC()
}

// appendFloat writes the fewest digits that identify value, with an exponent only where JSON would have one.
func appendFloat(dst []byte, value float64, bits int) []byte {
	switch size := math.Abs(value); {
	case math.IsInf(value, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(value, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(dst, value, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, value, 'f', -1, bits)
}

func appendDecimal(dst []byte, value decimal128.Num, scale int32) []byte {
	if value.Sign() < 0 {
		dst, value = append(dst, '-'), value.Negate()
	}
	var scratch [40]byte
	digits := strconv.AppendUint(scratch[:0], value.LowBits(), 10)
	if value.HighBits() != 0 {
		digits = value.BigInt().Append(nil, 10)
	}
	whole := len(digits) - int(scale)
	switch {
	case scale <= 0:
		return appendZeros(append(dst, digits...), int(-scale))
	case whole > 0:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	return append(appendZeros(append(dst, "0."...), -whole), digits...)
}
