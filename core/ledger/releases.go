package ledger

import (
	"context"
	"time"

	"github.com/starload/starload/sdk"
)

// Revision is a change to what a member's rows have already shown. Any commit that has one makes a new release of
// the dimension. Users read this table.
type Revision struct {
	Table      string    `column:"table_name"`
	Release    int64     `column:"release"`
	ReleasedAt time.Time `column:"released_at"`
	Durable    int64     `column:"durable_key"` // or AllMembers
	Kind       string    `column:"kind"`
	Columns    string    `column:"columns"` // those whose values changed, joined by commas
	Change     int64     `column:"change"`
}

// AllMembers stands in place of a durable key.
const AllMembers int64 = 0

// The kinds of revision.
const (
	Overwritten = "overwritten"
	Filled      = "filled"
	Restated    = "restated"
	Erased      = "erased"
	Redefined   = "redefined" // by a change to the pipeline
)

var revisions = define[Revision]("releases", nil, []string{"table_name", "change"})

// ReleaseOf says where a view finds a dimension's release, to show it in a column.
func ReleaseOf(column string) *sdk.Release { return &sdk.Release{Table: heads.Name, As: column} }

// Revise logs revisions as part of the change and release that head has reached.
func Revise(ctx context.Context, tx sdk.Tx, head Head, added []Revision) error {
	now := time.Now()
	for i := range added {
		added[i].Table, added[i].Release, added[i].Change, added[i].ReleasedAt = head.Table, head.Release, head.Change, now
	}
	return revisions.add(ctx, tx, added...)
}

// RevisedSince returns the revisions after a change.
func RevisedSince(ctx context.Context, tx sdk.Tx, table string, change int64) ([]Revision, error) {
	return revisions.scan(ctx, tx, revisions.compared("change", sdk.Above, Revision{Table: table, Change: change}))
}

// Amend makes a release of revisions that leave every key and range as it is. The transaction holds the table's lock.
func Amend(ctx context.Context, tx sdk.Tx, table string, added ...Revision) error {
	head, err := ReadHead(ctx, tx, table)
	if err != nil {
		return err
	}
	was := head
	head.Change, head.Release = head.Change+1, head.Release+1
	members := make([]int64, len(added))
	for i, r := range added {
		members[i] = r.Durable
	}
	if err := Stamp(ctx, tx, &head); err != nil {
		return err
	}
	if err := Revise(ctx, tx, head, added); err != nil {
		return err
	}
	if err := Post(ctx, tx, head, members); err != nil {
		return err
	}
	if err := Announce(ctx, tx, Event{Table: table, Kind: Released, Release: head.Release, Rows: int64(len(added))}); err != nil {
		return err
	}
	return WriteHead(ctx, tx, was, head)
}
