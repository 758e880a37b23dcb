package fact

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/starload/starload/core/aggregate"
	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
)

// ErrNoLoad says that a fact has no load of some name or id.
var ErrNoLoad = errors.New("no such load")

// Undoing is a request to take a load's facts back out.
type Undoing struct {
	Fact *schema.Fact
	Load string // a load_id, or the name of a file, which stands for all that was loaded from it
	// Again forgets that the file was read, so that the next run loads it as it is.
	Again bool
}

// loads returns the fact's loads, and those that the request means.
func (u Undoing) loads(ctx context.Context, tx sdk.Tx) (all, meant []ledger.Load, err error) {
	if all, err = ledger.Loads(ctx, tx, u.Fact.Table); err != nil {
		return nil, nil, err
	}
	isFile := slices.ContainsFunc(all, func(l ledger.Load) bool { return l.Name == u.Load && l.Whole })
	meant = slices.DeleteFunc(slices.Clone(all), func(l ledger.Load) bool {
		if isFile {
			return l.Name != u.Load
		}
		return strconv.FormatInt(l.ID, 10) != u.Load && (l.Resumes == 0 || strconv.FormatInt(l.Resumes, 10) != u.Load)
	})
	if len(meant) == 0 {
		return nil, nil, ErrNoLoad
	}
	return all, meant, nil
}

// Execute takes the facts out and counts them, or says why it cannot. The transaction holds the table's lock.
func (u Undoing) Execute(ctx context.Context, tx sdk.Tx) (rows int64, err error) {
	all, meant, err := u.loads(ctx, tx)
	if err != nil {
		return 0, err
	}
	name := meant[0].Name
	live := slices.DeleteFunc(meant, func(l ledger.Load) bool { return l.Undone })
	if err := u.object(all, live, name); err != nil {
		return 0, fmt.Errorf("cannot undo %s in %s: %w", u.Load, u.Fact.Name, err)
	}
	if rows, err = withdraw(ctx, tx, u.Fact, live); err != nil || !u.Again {
		return rows, err
	}
	return rows, ledger.ForgetInput(ctx, tx, u.Fact.Table, name)
}

const remedy = "; load rows that put those keys right, or drop the table and run again without the file"

// object says why the table cannot be made what it would be without some loads.
func (u Undoing) object(all, live []ledger.Load, name string) error {
	others := slices.DeleteFunc(slices.Clone(all), func(l ledger.Load) bool { return l.Undone || slices.Contains(live, l) })
	switch {
	case !u.Fact.InWarehouse:
		return errors.New("its facts went only to other sinks, which cannot take rows back")
	case len(live) == 0 && !u.Again:
		return errors.New("it has been undone already")
	case u.Again && !slices.ContainsFunc(all, func(l ledger.Load) bool { return l.Name == name && l.Whole }):
		return errors.New("only a file can be loaded again")
	case u.Again && slices.ContainsFunc(others, func(l ledger.Load) bool { return l.Name == name }):
		return fmt.Errorf("other loads came from %s, and would be repeated; undo the file by its name", name)
	}
	for _, l := range live {
		if l.Displaced > 0 {
			return fmt.Errorf("%d of its rows met facts of the same key, and what those held is not kept%s", l.Displaced, remedy)
		}
		// A later row may have been merged with one of the load's, or have lost to it.
		for _, later := range others {
			if later.Displaced > 0 && later.LoadedAt.After(l.LoadedAt) && (u.Fact.Sequence != nil || later.Merged) {
				return fmt.Errorf("the later load %d may have depended on its rows%s", later.ID, remedy)
			}
		}
	}
	return nil
}

// withdraw removes all that some loads of one input have left: facts, waiting facts and bad rows. The transaction
// holds the table's lock.
func withdraw(ctx context.Context, tx sdk.Tx, f *schema.Fact, loads []ledger.Load) (rows int64, err error) {
	if len(loads) == 0 {
		return 0, nil
	}
	ids := make([]int64, len(loads))
	for i, l := range loads {
		ids[i] = l.ID
	}
	if f.InWarehouse {
		if err := aggregate.Note(ctx, tx, f.Table, sdk.Having(pipeline.LoadID, ids)); err != nil {
			return 0, err
		}
		if rows, err = tx.Delete(ctx, f.Table, sdk.Having(pipeline.LoadID, ids)); err != nil {
			return 0, err
		}
	}
	if f.Waiting != "" {
		if _, err := tx.Delete(ctx, f.Waiting, sdk.Having(schema.WaitingLoad.Name, ids)); err != nil {
			return 0, err
		}
	}
	net := -rows // a keyed load's rows may have passed to later loads, which did not count them
	for i := range loads {
		net, loads[i].Net = net+loads[i].Net, 0
	}
	if len(f.Key) > 0 {
		loads[0].Net = net
	}
	if err := ledger.Undo(ctx, tx, loads); err != nil {
		return 0, err
	}
	return rows, ledger.Announce(ctx, tx, ledger.Event{Table: f.Table, Kind: ledger.Undone, Rows: rows, Input: loads[0].Name})
}

// replace withdraws the earlier loads of each input that the commit replaces.
func (w *writer) replace(ctx context.Context) error {
	for i, load := range w.begun {
		if !load.Replaces {
			continue
		}
		earlier, err := ledger.LiveLoads(ctx, w.tx, w.Table, load.Name)
		if err != nil {
			return err
		}
		earlier = slices.DeleteFunc(earlier, func(l ledger.Load) bool {
			return slices.ContainsFunc(w.begun[i:], func(later *stream.Load) bool { return later.ID == l.ID })
		})
		rows, err := withdraw(ctx, w.tx, w.Fact, earlier)
		if w.counts.Deleted += rows; err != nil {
			return err
		}
		if len(w.Sinks) > 0 {
			w.Env.Log.Warn("the other sinks keep the rows that were replaced; tell them apart by load_id", "input", load.Name)
		}
	}
	return nil
}
