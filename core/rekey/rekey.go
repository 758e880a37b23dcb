// Package rekey repairs the keys of loaded rows after late changes to their dimensions.
//
// Its work list is durable without being written down: the journal says which keys lost which times at each change,
// and the gates say which changes each table's rows have not seen. A restatement is due if some gate is older than it
// and has rows as late as the times that were lost. So a change that is later than every loaded fact costs no scan,
// and all that are due on a column share one.
package rekey

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
)

// Rekeyer repairs every table that looks up some dimensions, whether or not the run loads that table.
type Rekeyer struct {
	Warehouse  sdk.Warehouse
	Dimensions map[string]*schema.Dimension // by table
	// Only, if set, limits the repairs to the tables that it accepts.
	Only func(table string) bool
	// Moved is told how many keys of a table each commit has moved.
	Moved func(table string, keys int64)
}

// Pass does all the work that is due.
func (r *Rekeyer) Pass(ctx context.Context) error {
	tables, err := r.behind(ctx)
	if err != nil {
		return err
	}
	for _, table := range tables {
		var moved int64
		err := ledger.Transact(ctx, r.Warehouse, func(tx sdk.Tx) (err error) {
			moved, err = r.repairTable(ctx, tx, table)
			return err
		}, ledger.TableLock(table))
		if err != nil {
			return fmt.Errorf("re-key %s: %w", table, err)
		}
		r.Moved(table, moved)
	}
	return nil
}

// behind returns the tables that have gates to fold, or a gate that is older than its dimension.
func (r *Rekeyer) behind(ctx context.Context) ([]string, error) {
	tables := map[string]bool{}
	err := ledger.Transact(ctx, r.Warehouse, func(tx sdk.Tx) error {
		columns, err := r.gatesByColumn(ctx, tx, "")
		if err != nil {
			return err
		}
		for _, gates := range columns {
			head, err := ledger.ReadHead(ctx, tx, gates[0].Dimension)
			if err != nil {
				return err
			}
			if len(gates) > 1 || gates[0].Seen < head.Change {
				tables[gates[0].Table] = true
			}
		}
		return nil
	})
	return slices.Sorted(maps.Keys(tables)), err
}

// gatesByColumn returns the gates that the re-keyer looks after.
func (r *Rekeyer) gatesByColumn(ctx context.Context, tx sdk.Tx, table string) (map[ledger.Gate][]ledger.Gate, error) {
	gates, err := ledger.Gates(ctx, tx, table)
	return byColumn(slices.DeleteFunc(gates, func(gate ledger.Gate) bool {
		return r.Dimensions[gate.Dimension] == nil || r.Only != nil && !r.Only(gate.Table)
	})), err
}

// byColumn groups the gates that are the same but for the rows that they cover, under such a gate that covers none.
func byColumn(gates []ledger.Gate) map[ledger.Gate][]ledger.Gate {
	columns := map[ledger.Gate][]ledger.Gate{}
	for _, gate := range gates {
		empty := gate
		empty.ID, empty.Seen, empty.Latest = "", ledger.Latest, ledger.Earliest
		columns[empty] = append(columns[empty], gate)
	}
	return columns
}

func covering(all ledger.Gate, gates []ledger.Gate) ledger.Gate {
	for _, gate := range gates {
		all.Cover(gate.Seen, gate.Latest)
	}
	return all
}

func (r *Rekeyer) repairTable(ctx context.Context, tx sdk.Tx, table string) (moved int64, err error) {
	columns, err := r.gatesByColumn(ctx, tx, table)
	if err != nil {
		return 0, err
	}
	var old, folded []ledger.Gate
	for all, gates := range columns {
		all = covering(all, gates)
		// The head is read first: whatever changes after it is left for the next pass.
		head, err := ledger.ReadHead(ctx, tx, all.Dimension)
		if err != nil {
			return 0, err
		}
		if all.Seen < head.Change {
			count, err := r.repairColumn(ctx, tx, all, gates)
			if err != nil {
				return 0, err
			}
			moved += count
		}
		all.Seen = head.Change
		old, folded = append(old, gates...), append(folded, all)
	}
	if moved > 0 {
		if err := ledger.Announce(ctx, tx, ledger.Event{Table: table, Kind: ledger.Rekeyed, Rows: moved}); err != nil {
			return 0, err
		}
	}
	if err := ledger.RemoveGates(ctx, tx, old); err != nil {
		return 0, err
	}
	return moved, ledger.AddGates(ctx, tx, folded...)
}

// dueBehind returns the restatements that are due behind a column's gates, which all covers.
func dueBehind(ctx context.Context, tx sdk.Tx, all ledger.Gate, gates []ledger.Gate) ([]ledger.Restatement, error) {
	lost, err := ledger.LostSince(ctx, tx, all.Dimension, all.Seen, all.Latest)
	return slices.DeleteFunc(lost, func(job ledger.Restatement) bool {
		return !slices.ContainsFunc(gates, func(gate ledger.Gate) bool { return gate.Seen < job.Change && job.LostFrom <= gate.Latest })
	}), err
}

// repairColumn re-keys the rows behind a column's gates, which all covers.
func (r *Rekeyer) repairColumn(ctx context.Context, tx sdk.Tx, all ledger.Gate, gates []ledger.Gate) (int64, error) {
	due, err := dueBehind(ctx, tx, all, gates)
	if err != nil || len(due) == 0 {
		return 0, err
	}
	moves, err := plan(ctx, tx, r.Dimensions[all.Dimension], due, all.Latest)
	if err != nil {
		return 0, err
	}
	return apply(ctx, tx, all, moves)
}

// Pending counts the restatements that a table's rows are still to be re-keyed for. It needs no lock.
func Pending(ctx context.Context, tx sdk.Tx, table string) (count int, err error) {
	gates, err := ledger.Gates(ctx, tx, table)
	if err != nil {
		return 0, err
	}
	for all, gates := range byColumn(gates) {
		due, err := dueBehind(ctx, tx, covering(all, gates), gates)
		if err != nil {
			return 0, err
		}
		count += len(due)
	}
	return count, nil
}
