package ledger

import (
	"context"
	"fmt"
	"math"

	"github.com/starload/starload/sdk"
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

// Heads returns the heads of every pipeline's dimensions, by table.
func Heads(ctx context.Context, tx sdk.Tx) (map[string]Head, error) {
	byTable := map[string]Head{}
	return byTable, heads.each(ctx, tx, sdk.Filter{}, func(h Head) { byTable[h.Table] = h })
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
