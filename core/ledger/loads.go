package ledger

import (
	"context"
	"time"

	"github.com/starload/starload/sdk"
)

// Load is what a fact's load_id names.
type Load struct {
	ID       int64     `column:"load_id"`
	Table    string    `column:"table_name"`
	Name     string    `column:"name"`
	Rows     int64     `column:"row_count"`
	LoadedAt time.Time `column:"loaded_at"`
}

var loads = define[Load]("loads", nil)

// AddLoads records loads, in the transaction of their rows.
func AddLoads(ctx context.Context, tx sdk.Tx, added ...Load) error {
	return loads.add(ctx, tx, added...)
}

// ReserveLoads takes count consecutive load ids, in a transaction of its own, and returns the first.
func ReserveLoads(ctx context.Context, w sdk.Warehouse, count int64) (first int64, err error) {
	err = Transact(ctx, w, func(tx sdk.Tx) error {
		rows, err := warehouse.scan(ctx, tx, sdk.Filter{})
		if err != nil {
			return err
		}
		first = rows[0].NextLoad
		rows[0].NextLoad += count
		return warehouse.update(ctx, tx, rows[0])
	}, sdk.Lock{Name: "load ids"})
	return first, err
}

// Reject is a bad row. Its table is the one private table that users read.
type Reject struct {
	Stream     string    `column:"stream"`
	Position   string    `column:"position"`
	Reason     string    `column:"reason"`
	Record     string    `column:"record"`
	Table      string    `column:"table_name"`
	RejectedAt time.Time `column:"rejected_at"`
}

var rejects = define[Reject]("rejects", nil)

// AddRejects sets bad rows aside.
func AddRejects(ctx context.Context, tx sdk.Tx, added ...Reject) error {
	return rejects.add(ctx, tx, added...)
}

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
	return receipts.scan(ctx, tx, receipts.like([]Receipt{{Table: table}}, "table_name"))
}

// RemoveReceipts deletes receipts once their rows are published.
func RemoveReceipts(ctx context.Context, tx sdk.Tx, removed ...Receipt) error {
	_, err := receipts.remove(ctx, tx, removed)
	return err
}
