package ledger

import (
	"context"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// The bounds of a range of time that is open at that end.
const (
	Earliest int64 = math.MinInt64
	Latest   int64 = math.MaxInt64
)

// Head is where a dimension stands. Whoever writes the dimension holds its [TableLock] and advances the head.
type Head struct {
	Table      string `column:"table_name"`
	Change     int64  `column:"change"`  // counts the commits that wrote to the dimension
	Stamp      string `column:"stamp"`   // see [Mark]
	Release    int64  `column:"release"` // counts, from 1, those that have a [Revision]
	NextKey    int64  `column:"next_key"`
	Logged     int64  `column:"logged"`      // the next arrival number in the change log; 0 while it is empty
	Orphans    bool   `column:"orphans"`     // the log may hold deletes of members that have no row
	SnapshotAt int64  `column:"snapshot_at"` // the last snapshot's time, or Earliest
	Unsettled  bool   `column:"unsettled"`   // a replica has gained a column, and no whole publication has filled it yet
	Digested   bool   `column:"digested"`    // nothing but snapshots has altered members since their digests were stored
	Stale      bool   `column:"stale"`       // the definition changed, and the rows are still to be computed anew
	Redefined  bool   `column:"redefined"`   // the columns or reserved rows changed, which is still to be released

	// Epoch makes every key map of the dimension start afresh, and drop what it had stored, when it is renewed. Set it
	// to [NewEpoch] in a commit that writes; a Sync of the manager afterwards clears the stores that this worker reaches.
	Epoch string `column:"epoch"`
}

var heads = define[Head]("heads", []string{"table_name"})

// AddHead starts a dimension.
func AddHead(ctx context.Context, tx sdk.Tx, table string) error {
	return heads.add(ctx, tx, Head{Table: table, Release: 1, NextKey: 1, Epoch: NewEpoch(), SnapshotAt: Earliest})
}

// ReadHead returns a dimension's head.
func ReadHead(ctx context.Context, tx sdk.Tx, table string) (Head, error) {
	rows, err := heads.of(ctx, tx, table)
	if err != nil {
		return Head{}, err
	}
	if len(rows) != 1 {
		return Head{}, fmt.Errorf("%s has %d rows for %s instead of one; restore it from a backup", heads.Name, len(rows), table)
	}
	return rows[0], nil
}

// HasHead tells a dimension's table from a fact's.
func HasHead(ctx context.Context, tx sdk.Tx, table string) (bool, error) {
	rows, err := heads.of(ctx, tx, table)
	return len(rows) > 0, err
}

// WriteHead stores what has changed in a dimension's head. So a migration can set a flag without the table's lock.
func WriteHead(ctx context.Context, tx sdk.Tx, was, now Head) error {
	return heads.update(ctx, tx, was, now)
}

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
	fields := []column.Field{{Name: "surrogate_key", Type: column.BigInt.Type()}}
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
	where := journal.like([]Restatement{like}, "table_name")
	where.On = append(where.On, sdk.Condition{Column: "change", Is: sdk.Above, With: "change"}, also)
	return where
}
