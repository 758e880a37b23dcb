package dimension

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// note is what a snapshot knows of a member: 61 bits of a digest of its values, and whether those are the stored ones
// or the snapshot's. It is sdk.NoKey for a member that is not live and has not been seen.
type note int64

const (
	noteSeen note = 1 << iota
	noteKnown
)

func storedAs(digest naturalkey.ID) note { return note(digest.Lo>>3<<2) | noteKnown }

func seenAs(digest naturalkey.ID) note { return storedAs(digest) | noteSeen }

// census holds a note for each member. It keeps them in a key map of its own, as the members' latest versions, and so
// is bounded in memory if the dimension's plugin is.
type census struct {
	notes   sdk.KeyMap
	written int64
}

func censusKeys(ids []naturalkey.ID) arrow.Array {
	keys := column.NewBuilder(column.Bytes.Type(), len(ids))
	keys.Reserve(16 * len(ids))
	for _, id := range ids {
		id.AppendTo(keys)
	}
	return keys.Finish()
}

func (c *census) read(ctx context.Context, ids []naturalkey.ID) ([]int64, error) {
	return c.notes.Resolve(ctx, censusKeys(ids), nil)
}

// write takes at most one note for each member.
func (c *census) write(ctx context.Context, ids []naturalkey.ID, notes []int64) error {
	c.written++
	return c.notes.Apply(ctx, sdk.KeyVersions{
		NaturalKeys: censusKeys(ids), Keys: column.Ints(column.BigInt, notes...),
		Starts: column.Ints(column.Timestamp, slices.Repeat([]int64{c.written}, len(ids))...),
	})
}
