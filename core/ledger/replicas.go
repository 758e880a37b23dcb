package ledger

import (
	"context"

	"github.com/starload/starload/sdk"
)

// Replica is how far a replica has followed its manager. It is written under the table's lock.
type Replica struct {
	Table        string `column:"table_name"`
	Origin       string `column:"origin"`   // the manager's pipeline, dimension and lineage
	Change       int64  `column:"change"`   // the manager's, that the table shows
	Heard        int64  `column:"heard"`    // the latest that any publication has named
	Whole        int64  `column:"whole"`    // the one that the publications here lead to, held or not
	Received     int64  `column:"received"` // the last release that is here whole, applied or held
	Live         int64  `column:"live"`     // the last that may be applied
	Shape        string `column:"shape"`    // JSON: the manager's columns at Change
	Acknowledged string `column:"acknowledged"`
}

var replicas = define[Replica]("replicas", []string{"table_name"})

// ReadReplica returns a replica's state.
func ReadReplica(ctx context.Context, tx sdk.Tx, table string) (Replica, error) {
	r, err := replicas.one(ctx, tx, table)
	r.Table = table
	return r, err
}

// WriteReplica stores a replica's state.
func WriteReplica(ctx context.Context, tx sdk.Tx, r Replica) error {
	return replicas.put(ctx, tx, r, "table_name")
}
