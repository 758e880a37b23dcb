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
	// Size returns the members held and the bytes of memory that they take.
	Size(ctx context.Context) (members, bytes int64, err error)
}

// NoKey is what [KeyMap.Resolve] gives for a member that it does not hold. No version has it.
const NoKey int64 = 0

// KeyVersions lists versions of members, one in each row of its arrays.
type KeyVersions struct {
	NaturalKeys arrow.Array // Bytes
	Keys        arrow.Array // BigInt: positive surrogate keys
	Starts      arrow.Array // Timestamp: valid_from, or null for a superseded version
}
