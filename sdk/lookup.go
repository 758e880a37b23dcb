package sdk

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
)

// KeyMap maps one dimension's natural keys and times to surrogate keys. It is a cache of the warehouse, which the
// engine fills and may throw away. Calls of Resolve run side by side, but never beside Apply.
//
// A natural key is opaque bytes: the engine has trimmed, folded and joined its parts.
type KeyMap interface {
	// Apply adds versions. One whose member already has its surrogate key is moved to the new start, or removed if
	// that is null. Versions come in any order, and may come twice.
	Apply(ctx context.Context, versions KeyVersions) error
	// Resolve returns, for each natural key (Bytes), the surrogate key of the member's last version that began at
	// or before the time (Timestamp), else of its first. A null time, or nil times, takes the last version. A null or
	// unknown natural key gives NoKey. The caller owns the result.
	Resolve(ctx context.Context, naturalKeys, times arrow.Array) ([]int64, error)
	// Size returns the members held and the bytes of memory that they take. A map that holds them in layers may count
	// a member once for each.
	Size(ctx context.Context) (members, bytes int64, err error)
}

// KeptKeyMap is a key map with a store that outlives the process, and that other workers may share.
//
// The store holds one committed state for each scope, which stands for one table of one warehouse. The engine checks
// a stored state against the warehouse before it asks for it, so a store may be old, empty or another's. It must
// only never give one state's versions under the name of another, or a part of them as if it were all. A map that
// finds a part gone fails with [Retry], and the engine fills a new instance from the warehouse.
//
// An instance starts empty, and has one scope. Stored may run beside Resolve; no other two of these calls overlap.
type KeptKeyMap interface {
	KeyMap
	// Stored returns the state in the store, or the zero state if there is none or the store cannot be reached.
	// The engine asks many times a second.
	Stored(ctx context.Context, scope string) (KeyState, error)
	// Restore takes the map to the state that Stored last returned, which is later than its own. It may decline, and
	// leave the map as it was.
	Restore(ctx context.Context) (bool, error)
	// Seal says that the map now holds exactly this committed state, which it should store, unless a later one has come
	// there since Stored last returned. Versions that no Seal has followed must never reach the store. It comes
	// again for the same state while the store has another.
	Seal(ctx context.Context, scope string, state KeyState) error
}

// KeyState names a committed state of a dimension. Its texts, like a scope, are letters and digits.
type KeyState struct {
	// Epoch is renewed when values are erased. Sealing a state must remove all that is stored of other epochs.
	Epoch  string
	Change int64  // rises with each commit
	Stamp  string // tells apart the states that copies of a warehouse reach at one change
}

// NoKey is what [KeyMap.Resolve] gives for a member that it does not hold. No version has it.
const NoKey int64 = 0

// KeyVersions lists versions of members, one in each row of its arrays.
type KeyVersions struct {
	NaturalKeys arrow.Array // Bytes
	Keys        arrow.Array // BigInt: positive surrogate keys
	Starts      arrow.Array // Timestamp: valid_from, or null for a superseded version
}
