package surrogate

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var anyKeys = rapid.SliceOf(rapid.OneOf(rapid.Int64Range(-3, 200), rapid.Int64()))

func TestAnIndexFindsTheFirstPlace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys := anyKeys.Draw(t, "keys")
		index := IndexOf(keys)
		for _, key := range append(anyKeys.Draw(t, "others"), keys...) {
			require.EqualValues(t, slices.Index(keys, key), index.Find(key))
		}
	})
}

func TestASetYieldsItsKeysInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys, set := anyKeys.Draw(t, "keys"), Set{}
		for _, key := range keys {
			set.Add(key)
		}
		want := slices.Compact(slices.Sorted(slices.Values(keys)))
		require.Equal(t, want, slices.Concat(slices.Collect(set.Chunks(3))...))
		require.Equal(t, len(want), set.Len())
	})
}
