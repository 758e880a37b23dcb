package ledger

import (
	"context"

	"github.com/starload/starload/sdk"
)

// Object is a dimension or fact, as it was when its table was last created or altered.
type Object struct {
	Table      string `column:"table_name"`
	ID         int64  `column:"id"`
	Pipeline   string `column:"pipeline"`
	Definition string `column:"definition"` // JSON, of package schema
	Notifies   bool   `column:"notifies"`   // its pipeline wants its events
}

var objects = define[Object]("objects", []string{"table_name"})

// Objects returns the dimensions and facts of every pipeline.
func Objects(ctx context.Context, tx sdk.Tx) ([]Object, error) {
	return objects.scan(ctx, tx, sdk.Filter{})
}

// PutObject adds an object or replaces it.
func PutObject(ctx context.Context, tx sdk.Tx, o Object) error {
	return objects.put(ctx, tx, o, "table_name")
}

// Loaded reports whether a dimension has been given members, or a fact rows.
func Loaded(ctx context.Context, tx sdk.Tx, table string) (bool, error) {
	if head, err := heads.one(ctx, tx, table); err != nil || head.Table != "" {
		return head.Change > 0, err
	}
	load, err := loads.one(ctx, tx, table)
	return load.Table != "", err
}

// Forget removes all that is recorded about a table, so that it loads again from the start.
func Forget(ctx context.Context, tx sdk.Tx, table string) error {
	where := objects.like([]Object{{Table: table}}, "table_name")
	for _, name := range []string{
		objects.Name, positions.Name, rejects.Name, heads.Name, marks.Name, journal.Name, gates.Name, revisions.Name,
		publications.Name, outbox.Name, providers.Name, replicas.Name, erasures.Name, loads.Name, aggregates.Name, reflections.Name,
	} {
		if _, err := tx.Delete(ctx, name, where); err != nil {
			return err
		}
	}
	return nil
}

// Supplant gives a table the positions and rejects that were recorded for another, in place of its own.
func Supplant(ctx context.Context, tx sdk.Tx, table, with string) error {
	type rename struct {
		Old string `column:"table_name"`
		New string `column:"new_name"`
	}
	renames := define[rename]("", nil)
	for _, name := range []string{positions.Name, rejects.Name} {
		if _, err := tx.Delete(ctx, name, renames.like([]rename{{Old: table}}, "table_name")); err != nil {
			return err
		}
		set := []sdk.Assignment{{Column: "table_name", From: "new_name"}}
		if _, err := tx.Update(ctx, name, renames.like([]rename{{with, table}}, "table_name"), set); err != nil {
			return err
		}
	}
	return nil
}
