package ledger

import (
	"context"

	"github.com/starload/starload/sdk"
)

// Standby is a worker that waits to hear that a source, which another worker reads, has caught up. The reader says so
// by removing the row.
type Standby struct {
	ID     string `column:"id"`
	Table  string `column:"table_name"`
	Source int64  `column:"source"`
}

var standbys = define[Standby]("standbys", nil)

// AddStandby records a waiting worker.
func AddStandby(ctx context.Context, tx sdk.Tx, s Standby) error { return standbys.add(ctx, tx, s) }

// Standbys returns the workers that wait for one of a table's sources.
func Standbys(ctx context.Context, tx sdk.Tx, table string, source int64) ([]Standby, error) {
	return standbys.scan(ctx, tx, standbys.like([]Standby{{Table: table, Source: source}}, "table_name", "source"))
}

// RemoveStandbys lets workers go on.
func RemoveStandbys(ctx context.Context, tx sdk.Tx, removed []Standby) error {
	_, err := standbys.remove(ctx, tx, removed, "id")
	return err
}
