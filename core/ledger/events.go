package ledger

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/starload/starload/sdk"
)

// Event is a notification that has committed with what it tells of, and is still to be sent.
type Event struct {
	ID       string    `column:"id"`
	Pipeline string    `column:"pipeline"`
	Table    string    `column:"table_name"`
	Kind     string    `column:"kind"`
	At       time.Time `column:"at"`
	Rows     int64     `column:"row_count"`
	Release  int64     `column:"release"` // or 0
	Input    string    `column:"input"`   // or empty
}

// The kinds of event.
const (
	WasLoaded  = "loaded"
	Released   = "released"
	Postdated  = "postdated"
	Rekeyed    = "rekeyed"
	Recomputed = "recomputed"
	Undone     = "undone"
)

var events = define[Event]("events", nil)

// Announce stores events of one table, if the pipeline that owns it has anyone to notify.
func Announce(ctx context.Context, tx sdk.Tx, added ...Event) error {
	if len(added) == 0 {
		return nil
	}
	owner, err := objects.scan(ctx, tx, objects.like([]Object{{Table: added[0].Table, Notifies: true}}, "table_name", "notifies"))
	if err != nil || len(owner) == 0 {
		return err
	}
	for i := range added {
		added[i].ID, added[i].Pipeline, added[i].At = rand.Text(), owner[0].Pipeline, time.Now()
	}
	return events.add(ctx, tx, added...)
}

// SetNotifies says whether a pipeline's events are to be stored. If not, those that are go too.
func SetNotifies(ctx context.Context, tx sdk.Tx, pipeline string, notifies bool) error {
	where := objects.like([]Object{{Pipeline: pipeline, Notifies: notifies}}, "pipeline")
	if _, err := tx.Update(ctx, objects.Name, where, []sdk.Assignment{{Column: "notifies", From: "notifies"}}); err != nil || notifies {
		return err
	}
	_, err := tx.Delete(ctx, events.Name, where)
	return err
}

// Events returns a pipeline's unsent events.
func Events(ctx context.Context, tx sdk.Tx, pipeline string) ([]Event, error) {
	return events.scan(ctx, tx, events.like([]Event{{Pipeline: pipeline}}, "pipeline"))
}

// RemoveEvents deletes events once they are sent.
func RemoveEvents(ctx context.Context, tx sdk.Tx, sent []Event) error {
	_, err := events.remove(ctx, tx, sent, "id")
	return err
}

// CountEvents counts a pipeline's unsent events.
func CountEvents(ctx context.Context, tx sdk.Tx, pipeline string) (int64, error) {
	counts, err := events.measure(ctx, tx, []Event{{Pipeline: pipeline}}, []string{"pipeline"}, number(sdk.Count, ""))
	return counts[0], err
}
