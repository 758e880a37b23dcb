package ledger

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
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
	Context    string    `column:"context"` // JSON, of package stream: what a replay needs; empty if there can be none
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

func (r *Reject) scrub() {
	r.Record, r.Context, r.Reason = "", "", "the row named a member that has been erased"
}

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
		added[i].ID = cmp.Or(added[i].ID, rand.Text())
		if slices.ContainsFunc(strings.Fields(added[i].Mentions), func(m string) bool { return erased[m] }) {
			added[i].scrub()
		}
	}
	return rejects.add(ctx, tx, added...)
}

// ScrubRejects empties the bad rows that match, of any pipeline, and counts them.
func ScrubRejects(ctx context.Context, tx sdk.Tx, matches func(Reject) bool) (int64, error) {
	var scrubbed []Reject
	err := rejects.each(ctx, tx, sdk.Filter{}, func(r Reject) {
		if r.Record+r.Context != "" && matches(r) {
			r.scrub()
			scrubbed = append(scrubbed, r)
		}
	})
	if err != nil {
		return 0, err
	}
	set := []sdk.Assignment{{Column: "record", From: "record"}, {Column: "reason", From: "reason"}, {Column: "context", From: "context"}}
	return tx.Update(ctx, rejects.Name, rejects.like(scrubbed, "id"), set)
}

// Rejects returns a table's bad rows. Users may have dropped them all.
func Rejects(ctx context.Context, tx sdk.Tx, table string) ([]Reject, error) {
	if found, err := rejects.exists(ctx, tx); !found {
		return nil, err
	}
	all, err := rejects.of(ctx, tx, table)
	slices.SortFunc(all, ByRejection)
	return all, err
}

// ByRejection orders bad rows by when they were set aside, and those of one moment by their places in their input.
func ByRejection(a, b Reject) int {
	return cmp.Or(a.RejectedAt.Compare(b.RejectedAt), cmp.Compare(len(a.Position), len(b.Position)), strings.Compare(a.Position, b.Position))
}

// LatestRejects counts a table's bad rows, and returns the last ones.
func LatestRejects(ctx context.Context, tx sdk.Tx, table string, most int) (count int64, latest []Reject, err error) {
	if found, err := rejects.exists(ctx, tx); !found {
		return 0, nil, err
	}
	counts, err := rejects.measure(ctx, tx, []Reject{{Table: table}}, []string{"table_name"}, number(sdk.Count, ""))
	if err == nil && counts[0] > 0 && most > 0 {
		latest, err = rejects.latest(ctx, tx, most, "rejected_at", func(at time.Time) Reject { return Reject{Table: table, RejectedAt: at} }, ByRejection)
	}
	return counts[0], latest, err
}

var errTaken = errors.New("another command has replayed, erased or undone the same bad rows")

// TakeRejects removes bad rows that are being replayed. It fails, to be retried, unless each is still as it was read.
func TakeRejects(ctx context.Context, tx sdk.Tx, taken []Reject) error {
	removed, err := rejects.remove(ctx, tx, taken, "id", "rejected_at", "context")
	if err == nil && removed != int64(len(taken)) {
		return sdk.Retry(errTaken)
	}
	return err
}
