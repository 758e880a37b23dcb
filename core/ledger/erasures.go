package ledger

import (
	"context"

	"github.com/starload/starload/sdk"
)

// Erasure is a version of an erased member: all that is left by which to know its natural key, and to place its facts.
type Erasure struct {
	Table   string `column:"table_name"`
	Member  string `column:"member"` // its naturalkey.ID
	Durable int64  `column:"durable_key"`
	Key     int64  `column:"surrogate_key"`
	From    int64  `column:"valid_from"`
}

var erasures = define[Erasure]("erased", nil)

// Erasures returns the versions of a dimension's erased members.
func Erasures(ctx context.Context, tx sdk.Tx, table string) ([]Erasure, error) {
	return erasures.of(ctx, tx, table)
}

// AddErasures records erased members' versions.
func AddErasures(ctx context.Context, tx sdk.Tx, added ...Erasure) error {
	return erasures.add(ctx, tx, added...)
}
