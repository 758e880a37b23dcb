package sdk

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk/column"
)

// Scanned returns, as one batch, the rows of a table that a filter picks.
func Scanned(ctx context.Context, tx Tx, table string, fields []column.Field, where Filter) (arrow.RecordBatch, error) {
	return collect(fields, where, func(yield func(arrow.RecordBatch) error) error { return tx.Scan(ctx, table, fields, where, yield) })
}

// Summarized returns a summary's groups as one batch.
func Summarized(ctx context.Context, tx Tx, s Summary, where Filter) (arrow.RecordBatch, error) {
	return collect(s.Fields(), where, func(yield func(arrow.RecordBatch) error) error { return tx.Summarize(ctx, s, where, yield) })
}

func collect(fields []column.Field, where Filter, read func(yield func(arrow.RecordBatch) error) error) (arrow.RecordBatch, error) {
	var batches []arrow.RecordBatch
	if where.By == nil || where.By.NumRows() > 0 {
		err := read(func(batch arrow.RecordBatch) error {
			batches = append(batches, batch)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return column.ConcatRows(fields, batches...), nil
}
