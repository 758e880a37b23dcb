package ledger

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
)

// Load is what a fact's load_id names.
type Load struct {
	ID       int64     `column:"load_id"`
	Table    string    `column:"table_name"`
	Name     string    `column:"name"`
	Whole    bool      `column:"whole"`   // it was an entire file
	Resumes  int64     `column:"resumes"` // the load whose rows it took out of waiting, or 0
	LoadedAt time.Time `column:"loaded_at"`

	// What was read is the sum of the other four.
	Read     int64 `column:"read"`
	Rows     int64 `column:"row_count"`
	Skipped  int64 `column:"skipped"`
	Rejected int64 `column:"rejected"`
	Waiting  int64 `column:"waiting"` // negative if it resumes

	Net       int64 `column:"net"`       // by how many rows the table grew
	Displaced int64 `column:"displaced"` // rows that met another load's key, or left a tombstone
	Merged    bool  `column:"merged"`    // some rows kept values of those that they met
	Folded    bool  `column:"folded"`    // the fact's aggregates hold it
	Undone    bool  `column:"undone"`
}

// Reader returns the id of the load that read the rows.
func (l Load) Reader() int64 { return cmp.Or(l.Resumes, l.ID) }

var loads = define[Load]("loads", nil, []string{"table_name", "folded"}, []string{"load_id"})

func byLoading(a, b Load) int { return cmp.Or(a.LoadedAt.Compare(b.LoadedAt), cmp.Compare(a.ID, b.ID)) }

// Loads returns a fact's loads, oldest first.
func Loads(ctx context.Context, tx sdk.Tx, table string) ([]Load, error) {
	all, err := loads.of(ctx, tx, table)
	slices.SortFunc(all, byLoading)
	return all, err
}

// LatestLoads returns a fact's last loads, oldest first.
func LatestLoads(ctx context.Context, tx sdk.Tx, table string, most int) ([]Load, error) {
	return loads.latest(ctx, tx, most, "loaded_at", func(at time.Time) Load { return Load{Table: table, LoadedAt: at} }, byLoading)
}

// LoadTotals sums up a fact's loads.
type LoadTotals struct{ Loads, Rows, Waiting int64 }

// SumLoads counts a fact's loads, the rows that they have left in its table, and those that wait.
func SumLoads(ctx context.Context, tx sdk.Tx, table string) (LoadTotals, error) {
	all, err := loads.measure(ctx, tx, []Load{{Table: table}}, []string{"table_name"}, number(sdk.Count, ""), number(sdk.Sum, "net"))
	if err != nil {
		return LoadTotals{}, err
	}
	live, err := loads.measure(ctx, tx, []Load{{Table: table}}, []string{"table_name", "undone"}, number(sdk.Sum, "waiting"))
	if err != nil {
		return LoadTotals{}, err
	}
	return LoadTotals{all[0], all[1], live[0]}, nil
}

// ReadAfter returns the ids of a fact's loads whose rows were read later than those of one load.
func ReadAfter(ctx context.Context, tx sdk.Tx, table string, load int64) (map[int64]bool, error) {
	all, err := Loads(ctx, tx, table)
	later, passed := map[int64]bool{}, false
	for _, l := range all {
		later[l.ID] = passed && (l.Resumes == 0 || later[l.Resumes])
		passed = passed || l.ID == load
	}
	return later, err
}

// LiveLoads returns the loads of one input that are not undone.
func LiveLoads(ctx context.Context, tx sdk.Tx, table, name string) ([]Load, error) {
	return loads.scan(ctx, tx, loads.like([]Load{{Table: table, Name: name}}, "table_name", "name", "undone"))
}

// UndoneInputs returns the names of the inputs of which every load is undone.
func UndoneInputs(ctx context.Context, tx sdk.Tx, table string) (names []string, err error) {
	undone, err := loads.scan(ctx, tx, loads.like([]Load{{Table: table, Undone: true}}, "table_name", "undone"))
	if err != nil || len(undone) == 0 {
		return nil, err
	}
	for i := range undone {
		names, undone[i].Undone = append(names, undone[i].Name), false
	}
	err = loads.each(ctx, tx, loads.like(undone, "table_name", "name", "undone"), func(live Load) {
		names = slices.DeleteFunc(names, func(name string) bool { return name == live.Name })
	})
	return names, err
}

// Undo stores loads as undone, with their Net, and deletes their bad rows.
func Undo(ctx context.Context, tx sdk.Tx, undone []Load) error {
	for i := range undone {
		undone[i].Undone = true
	}
	where := loads.like(undone, "load_id")
	if _, err := tx.Delete(ctx, rejects.Name, where); err != nil {
		return err
	}
	_, err := tx.Update(ctx, loads.Name, where, []sdk.Assignment{{Column: "undone", From: "undone"}, {Column: "net", From: "net"}})
	return err
}

// Fold marks a fact's new loads as held by its aggregates, and returns the filter for their rows.
func Fold(ctx context.Context, tx sdk.Tx, table string) (sdk.Filter, error) {
	fresh, err := loads.scan(ctx, tx, loads.like([]Load{{Table: table}}, "table_name", "folded"))
	if err != nil {
		return sdk.Filter{}, err
	}
	for i := range fresh {
		fresh[i].Folded = true
	}
	where := loads.like(fresh, "load_id")
	_, err = tx.Update(ctx, loads.Name, where, []sdk.Assignment{{Column: "folded", From: "folded"}})
	return where, err
}

// FoldedJoin returns the join from a fact's rows to their loads, and the column there that says if they are folded.
func FoldedJoin() (sdk.Join, string) {
	return sdk.Join{Table: loads.Name, Key: "load_id", On: sdk.Ref{Column: pipeline.LoadID}}, "folded"
}

// AddLoads records loads, in the transaction of their rows.
func AddLoads(ctx context.Context, tx sdk.Tx, added ...Load) error {
	return loads.add(ctx, tx, added...)
}

// LoadIDsLock is held to reserve load ids.
var LoadIDsLock = sdk.Lock{Name: "load ids"}

// ReserveLoads takes count consecutive load ids, in a transaction of its own, and returns the first.
func ReserveLoads(ctx context.Context, w sdk.Warehouse, count int64) (first int64, err error) {
	err = Transact(ctx, w, func(tx sdk.Tx) error {
		rows, err := warehouse.scan(ctx, tx, sdk.Filter{})
		if err != nil {
			return err
		}
		next := rows[0]
		first, next.NextLoad = next.NextLoad, next.NextLoad+count
		return warehouse.update(ctx, tx, rows[0], next)
	}, LoadIDsLock)
	return first, err
}
