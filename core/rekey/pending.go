package rekey

import (
	"context"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/sdk"
)

// Pending counts the restatements that a table's rows are still to be re-keyed for. It needs no lock.
func Pending(ctx context.Context, tx sdk.Tx, table string) (count int, err error) {
	gates, err := ledger.Gates(ctx, tx, table)
	if err != nil {
		return 0, err
	}
	for all, gates := range byColumn(gates) {
		due, err := dueBehind(ctx, tx, covering(all, gates), gates)
		if err != nil {
			return 0, err
		}
		count += len(due)
	}
	return count, nil
}
