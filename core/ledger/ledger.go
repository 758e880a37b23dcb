// Package ledger keeps the engine's state in the warehouse's private tables, so that it commits with the rows that
// it describes. The row structs here, and the change logs of package dimension, are the stored format.
package ledger

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/starload/starload/sdk"
)

// Format is the version of the private tables. Raise it, with a migration in Open, whenever they change.
const Format = 1

// identity is the one row that describes the warehouse.
type identity struct {
	ID       string `column:"id"`
	Format   int64  `column:"format"`
	NextLoad int64  `column:"next_load"`
}

var warehouse = define[identity]("warehouse", []string{"id"})

// SchemaLock is held to create or alter any table.
var SchemaLock = sdk.Lock{Name: "schema"}

// TableLock is held to change a table's existing rows, or a dimension's in any way. Facts are appended without it.
func TableLock(table string) sdk.Lock { return sdk.Lock{Name: "table " + table} }

// ReadLock keeps out the holders of a [TableLock], and not other readers.
func ReadLock(table string) sdk.Lock { return sdk.Lock{Name: TableLock(table).Name, Shared: true} }

// Open creates the private tables if they are new, and refuses those of a later format. The transaction holds
// [SchemaLock].
func Open(ctx context.Context, tx sdk.Tx) error {
	private := []sdk.Table{
		warehouse.Table, objects.Table, events.Table, standbys.Table, positions.Table, rejects.Table, receipts.Table,
		heads.Table, marks.Table, journal.Table, gates.Table, revisions.Table, erasures.Table,
		publications.Table, outbox.Table, providers.Table, replicas.Table,
		loads.Table, aggregates.Table, reflections.Table,
	}
	names := make([]string, len(private))
	for i, t := range private {
		names[i] = t.Name
	}
	existing, err := tx.Tables(ctx, names...)
	if err != nil {
		return err
	}
	_, known := existing[warehouse.Name]
	if known {
		if err := checkFormat(ctx, tx); err != nil {
			return err
		}
	}
	for _, t := range private {
		if _, ok := existing[t.Name]; ok {
			continue
		}
		if known && t.Name != rejects.Name { // which users may drop to be rid of old rejects
			return fmt.Errorf("the private table %s is gone, and loading without it could repeat or misplace rows; "+
				"restore it from a backup, or load into an empty warehouse", t.Name)
		}
		if err := tx.Ensure(ctx, t); err != nil {
			return err
		}
	}
	if known {
		return nil
	}
	return warehouse.add(ctx, tx, identity{ID: rand.Text(), Format: Format, NextLoad: 1})
}

// Exists reports whether any pipeline has loaded the warehouse. Unlike [Open], it needs no lock and creates nothing.
func Exists(ctx context.Context, tx sdk.Tx) (bool, error) {
	if found, err := warehouse.exists(ctx, tx); !found {
		return false, err
	}
	return true, checkFormat(ctx, tx)
}

// Identity returns the random name that the warehouse got when it was first loaded.
func Identity(ctx context.Context, tx sdk.Tx) (string, error) {
	rows, err := warehouse.scan(ctx, tx, sdk.Filter{})
	if err != nil {
		return "", err
	}
	return rows[0].ID, nil
}

// checkFormat reads only the column that every format has.
func checkFormat(ctx context.Context, tx sdk.Tx) error {
	type version struct {
		Format int64 `column:"format"`
	}
	rows, err := define[version]("warehouse", nil).scan(ctx, tx, sdk.Filter{})
	if err != nil {
		return err
	}
	if len(rows) != 1 {
		return fmt.Errorf("%s has %d rows instead of one; restore it from a backup", warehouse.Name, len(rows))
	}
	if rows[0].Format > Format {
		return fmt.Errorf("a newer Starload wrote this warehouse (format %d, and this one knows up to %d); upgrade starload",
			rows[0].Format, Format)
	}
	return nil
}

// Transact runs work in a transaction, and commits if it succeeds.
func Transact(ctx context.Context, w sdk.Warehouse, work func(sdk.Tx) error, locks ...sdk.Lock) error {
	tx, err := w.Begin(ctx, locks...)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit(ctx)
}
