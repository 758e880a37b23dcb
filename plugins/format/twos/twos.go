// Package twos reads integers in big-endian two's complement, of any length, as Parquet, Avro and Debezium hold decimals.
package twos

import (
	"math"
	"math/big"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// Decimal returns an unscaled decimal. One that needs more than 128 bits stays too large for any precision.
func Decimal(bytes []byte) decimal128.Num {
	if len(bytes) == 0 {
		return decimal128.Num{}
	}
	low := int64(int8(bytes[0]))
	if len(bytes) <= 8 {
		for _, b := range bytes[1:] {
			low = low<<8 | int64(b)
		}
		return decimal128.New(low>>63, uint64(low))
	}
	high := low >> 63
	for _, b := range bytes[1:] {
		if high<<8>>8 != high {
			return decimal128.New(math.MaxInt64, 0)
		}
		high, low = high<<8|int64(uint64(low)>>56), low<<8|int64(b)
	}
	return decimal128.New(high, uint64(low))
}

// AppendDigits appends the integer in base ten.
func AppendDigits(dst, bytes []byte) []byte {
	if len(bytes) <= 8 {
		return strconv.AppendInt(dst, int64(Decimal(bytes).LowBits()), 10)
	}
	return Big(bytes).Append(dst, 10)
}

// Big returns the integer.
func Big(bytes []byte) *big.Int {
	n := new(big.Int).SetBytes(bytes)
	if len(bytes) > 0 && int8(bytes[0]) < 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bytes))))
	}
	return n
}
