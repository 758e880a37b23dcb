package dimension

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/core/naturalkey"
)

func TestDigestsOutlastTheirPages(t *testing.T) {
	table := newDigestTable()
	defer table.close()
	random, want := rand.New(rand.NewPCG(1, 2)), map[int64]naturalkey.ID{}
	for range 20_000 {
		key := random.Int64N(5)*memoryPages*pageDigests + random.Int64N(3*pageDigests) // five pages for each of three slots
		require.Equal(t, want[key], table.get(key))
		if random.IntN(2) == 0 {
			want[key] = naturalkey.ID{Hi: random.Uint64(), Lo: random.Uint64()}
			table.set(key, want[key])
		}
	}
	require.NoError(t, table.err)
	require.Len(t, table.spilled, 15)
}
