package twos

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestEveryLengthAgreesWithBigIntegers(t *testing.T) {
	require.Equal(t, "-129", string(AppendDigits(nil, []byte{0xff, 0x7f})))
	require.EqualValues(t, -129, Big([]byte{0xff, 0x7f}).Int64())
	rapid.Check(t, func(t *rapid.T) {
		padding := bytes.Repeat([]byte{rapid.SampledFrom([]byte{0, 0xff}).Draw(t, "sign")}, rapid.IntRange(0, 10).Draw(t, "padding"))
		size := rapid.IntRange(0, 20).Draw(t, "size")
		value := slices.Concat(padding, rapid.SliceOfN(rapid.Byte(), size, size).Draw(t, "value"))
		want := Big(value)
		require.Equal(t, want.String(), string(AppendDigits(nil, value)))
		if got := Decimal(value); want.BitLen() < 128 {
			require.Equal(t, want.String(), got.BigInt().String())
		} else {
			require.GreaterOrEqual(t, got.BigInt().BitLen(), 127)
		}
	})
}
