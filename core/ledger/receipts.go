package ledger

import (
	"context"

	"github.com/starload/starload/sdk"
)

// Receipt stands for rows that a sink holds, committed and perhaps not yet published.
type Receipt struct {
	Table   string `column:"table_name"`
	Sink    string `column:"sink"`
	Receipt string `column:"receipt"`
}

var receipts = define[Receipt]("receipts", nil)

// AddReceipts stores receipts, in the transaction of their rows' positions.
func AddReceipts(ctx context.Context, tx sdk.Tx, added ...Receipt) error {
	return receipts.add(ctx, tx, added...)
}

// Receipts returns a table's receipts.
func Receipts(ctx context.Context, tx sdk.Tx, table string) ([]Receipt, error) {
	return receipts.of(ctx, tx, table)
}

// RemoveReceipts deletes receipts once their rows are published.
func RemoveReceipts(ctx context.Context, tx sdk.Tx, removed ...Receipt) error {
	_, err := receipts.remove(ctx, tx, removed)
	return err
}
