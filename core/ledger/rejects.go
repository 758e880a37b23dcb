package ledger

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/starload/starload/sdk"
)

// Reject is a bad row. Users read this table.
type Reject struct {
	Stream     string    `column:"stream"`
	Position   string    `column:"position"`
	Reason     string    `column:"reason"`
	Record     string    `column:"record"`
	Table      string    `column:"table_name"`
	RejectedAt time.Time `column:"rejected_at"`
	LoadID     int64     `column:"load_id"`  // 0 for a dimension's
	Mentions   string    `column:"mentions"` // a [Mention] of each member that the row names, joined by spaces
	ID         string    `column:"id"`
}

var rejects = define[Reject]("rejects", nil)

// Mention names a member by its dimension and its naturalkey.ID. With no ID it stands for a key that was unreadable.
func Mention(table, member string) string {
	return fmt.Sprintf("%08x:%s", uint32(xxh3.HashString(table)), member)
}

// Names reports whether the row has a mention.
func (r Reject) Names(mention string) bool {
	return slices.Contains(strings.Fields(r.Mentions), mention)
}

func (r *Reject) scrub() { r.Record, r.Reason = "", "the row named a member that has been erased" }

// AddRejects sets bad rows aside, and scrubs those that name an erased member.
func AddRejects(ctx context.Context, tx sdk.Tx, added ...Reject) error {
	if len(added) == 0 {
		return nil
	}
	all, err := erasures.scan(ctx, tx, sdk.Filter{})
	if err != nil {
		return err
	}
	erased := map[string]bool{}
	for _, e := range all {
		erased[Mention(e.Table, e.Member)] = true
	}
	for i := range added {
		if added[i].ID = rand.Text(); slices.ContainsFunc(strings.Fields(added[i].Mentions), func(m string) bool { return erased[m] }) {
			added[i].scrub()
		}
	}
	return rejects.add(ctx, tx, added...)
}

// ScrubRejects empties the bad rows that match, of any pipeline, and counts them.
func ScrubRejects(ctx context.Context, tx sdk.Tx, matches func(Reject) bool) (int64, error) {
	var scrubbed []Reject
	err := rejects.each(ctx, tx, sdk.Filter{}, func(r Reject) {
		if r.Record != "" && matches(r) {
			r.scrub()
			scrubbed = append(scrubbed, r)
		}
	})
	if err != nil {
		return 0, err
	}
	set := []sdk.Assignment{{Column: "record", From: "record"}, {Column: "reason", From: "reason"}}
	return tx.Update(ctx, rejects.Name, rejects.like(scrubbed, "id"), set)
}
