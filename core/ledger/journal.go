package ledger

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Restatement records that a change altered the times for which an existing surrogate key answers. Key maps catch up
// from these and from the keys issued since, and facts are re-keyed from them.
type Restatement struct {
	Table   string `column:"table_name"`
	Change  int64  `column:"change"`
	Key     int64  `column:"surrogate_key"`
	Durable int64  `column:"durable_key"`
	Moved   bool   `column:"moved"` // the version starts elsewhere, or is superseded
	// Facts from LostFrom up to LostTo that have Key may belong to another version now. The range may be empty.
	LostFrom int64 `column:"lost_from"`
	LostTo   int64 `column:"lost_to"`
}

var journal = define[Restatement]("journal", nil, []string{"table_name", "change"})

// Restate adds to the journal.
func Restate(ctx context.Context, tx sdk.Tx, restatements []Restatement) error {
	return journal.add(ctx, tx, restatements...)
}

// MovedSince yields the keys of the versions whose start moved after a change, some perhaps twice.
func MovedSince(ctx context.Context, tx sdk.Tx, table string, change int64, yield func(key int64)) error {
	where := restatedSince(Restatement{Table: table, Change: change, Moved: true}, sdk.Condition{Column: "moved", Is: sdk.Equal, With: "moved"})
	fields := []column.Field{column.BigInt.Field("surrogate_key")}
	return tx.Scan(ctx, journal.Name, fields, where, func(batch arrow.RecordBatch) error {
		keys := column.View(batch.Column(0))
		for i := range keys.Len() {
			yield(keys.Int(i))
		}
		return nil
	})
}

// LostSince returns the restatements, after a change, whose lost range starts at or before a time.
func LostSince(ctx context.Context, tx sdk.Tx, table string, change, latest int64) ([]Restatement, error) {
	return journal.scan(ctx, tx, restatedSince(Restatement{Table: table, Change: change, LostFrom: latest + 1},
		sdk.Condition{Column: "lost_from", Is: sdk.Below, With: "lost_from"}))
}

func restatedSince(like Restatement, also sdk.Condition) sdk.Filter {
	where := journal.compared("change", sdk.Above, like)
	where.On = append(where.On, also)
	return where
}
