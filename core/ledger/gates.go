package ledger

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/starload/starload/sdk"
)

// Gate vouches for some rows of a table: their times reach Latest, and their keys in KeyColumn were right when the
// dimension stood at change Seen. Every commit of such rows adds a gate, and the re-keyer folds a column's gates into
// one. So a row is always behind some gate, however stale the key map that placed it.
type Gate struct {
	ID         string `column:"id"`
	Table      string `column:"table_name"`
	KeyColumn  string `column:"key_column"`
	TimeColumn string `column:"time_column"`
	DayZone    string `column:"day_zone"` // where the time column holds dates, the zone of their midnights
	Dimension  string `column:"dimension_table"`
	Seen       int64  `column:"seen"`
	Latest     int64  `column:"latest"`
}

var gates = define[Gate]("gates", nil)

// Cover extends the gate to rows whose keys were right at change seen, and whose times reach latest.
func (g *Gate) Cover(seen, latest int64) { g.Seen, g.Latest = min(g.Seen, seen), max(g.Latest, latest) }

// AddGates stores those of the gates that cover any rows.
func AddGates(ctx context.Context, tx sdk.Tx, added ...Gate) error {
	added = slices.DeleteFunc(slices.Clone(added), func(g Gate) bool { return g.Latest == Earliest })
	for i := range added {
		added[i].ID = rand.Text()
	}
	return gates.add(ctx, tx, added...)
}

// Gates returns the gates of one table, or of all if table is empty.
func Gates(ctx context.Context, tx sdk.Tx, table string) ([]Gate, error) {
	if table == "" {
		return gates.scan(ctx, tx, sdk.Filter{})
	}
	return gates.of(ctx, tx, table)
}

// RemoveGates deletes gates that [Gates] returned.
func RemoveGates(ctx context.Context, tx sdk.Tx, removed []Gate) error {
	_, err := gates.remove(ctx, tx, removed, "id")
	return err
}
