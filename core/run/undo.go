package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/starload/starload/core/fact"
	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
)

// Undone is what [Run.Undo] took out.
type Undone struct {
	Fact *pipeline.Fact
	Rows int64
}

// Undo takes a load's facts back out of each selected fact that has it, or out of none.
func (r *Run) Undo(ctx context.Context, load string, again bool) (undone []Undone, err error) {
	var locks []sdk.Lock
	var facts []*pipeline.Fact
	for _, f := range slices.Backward(r.pipeline.Facts) {
		if r.taskOf(&f.Stream).selected {
			locks, facts = append(locks, ledger.TableLock(f.Table)), append(facts, f)
		}
	}
	err = r.mend(ctx, func(warehouse sdk.Warehouse, star *schema.Star) error {
		var done []Undone
		err := ledger.Transact(ctx, warehouse, func(tx sdk.Tx) error {
			for _, f := range slices.Backward(facts) {
				switch rows, err := (fact.Undoing{Fact: star.Facts[f], Load: load, Again: again}).Execute(ctx, tx); {
				case err == nil:
					done = append(done, Undone{f, rows})
				case !errors.Is(err, fact.ErrNoLoad):
					return err
				}
			}
			if done == nil {
				return fmt.Errorf("no fact has a load or a file %q; `starload status` lists them. "+
					"A dimension's changes are taken back by mending its source, and running with --reload", load)
			}
			return nil
		}, locks...)
		if err == nil {
			undone = done
		}
		return err
	})
	return undone, err
}
