package run

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
)

// loadAll runs the tasks side by side, each after the dimensions that it looks up, and then the chores. Once a source
// turns out to be endless, the chores also repeat beside the tasks. Any failure halts the endless sources.
func (r *Run) loadAll(ctx, drain context.Context, warehouse sdk.Warehouse, star *schema.Star) error {
	halt, haltNow := context.WithCancel(drain)
	defer haltNow()
	start := func(group *sync.WaitGroup, failure *error, work func() error) {
		group.Go(func() {
			if *failure = work(); *failure != nil {
				haltNow()
			}
		})
	}
	chores := r.repairs(warehouse, star)
	if !r.provisional {
		chores = append(chores, r.errands(warehouse, star)...)
	}
	var (
		tasks, upkeep sync.WaitGroup
		taskErrs      = make([]error, len(r.tasks))
		choreErrs     = make([]error, len(chores))
		receiptsErr   error
		endless       bool
	)
	config := stream.Config{Warehouse: warehouse, Zone: r.pipeline.Timezone, AsOf: r.AsOf, Once: r.Once, Provisional: r.provisional, Drain: drain, Halt: halt}
	receipts := config
	config.Replay = r.Replay
	config.Endless = sync.OnceFunc(func() {
		endless = true
		start(&upkeep, &receiptsErr, func() error { return r.readReceipts(ctx, star, receipts) })
		for i, do := range chores {
			start(&upkeep, &choreErrs[i], func() error { return r.repeat(ctx, halt, do) })
		}
	})
	for i, t := range r.tasks {
		start(&tasks, &taskErrs[i], func() error { return r.runTask(ctx, t, config) })
	}
	tasks.Wait()
	haltNow()
	upkeep.Wait()

	failure := func() error { return errors.Join(errors.Join(taskErrs...), errors.Join(choreErrs...), receiptsErr) }
	if err := failure(); err != nil && r.provisional { // all will be rolled back
		return err
	}
	if receipts.Once = true; !endless && !r.rehearsing && drain.Err() == nil {
		receiptsErr = r.readReceipts(ctx, star, receipts)
	}
	for i, do := range chores {
		if choreErrs[i] == nil {
			choreErrs[i] = r.doOnce(ctx, drain, do)
		}
	}
	return failure()
}

// runTask waits for the dimensions that a stream looks up, and loads it.
func (r *Run) runTask(ctx context.Context, t *task, config stream.Config) error {
	var once sync.Once
	settle := func(caughtUp bool) {
		once.Do(func() {
			t.caughtUp = caughtUp
			close(t.settled)
		})
	}
	defer settle(false)
	for _, l := range t.Lookups {
		used := r.taskOf(&l.Dimension.Stream)
		if <-used.settled; !used.caughtUp {
			r.pipeline.Env(t.Name, r.Log).Log.Warn("not loaded, because a dimension that it uses is not", "dimension", used.Name)
			return nil
		}
	}
	if t.load != nil {
		config.CaughtUp = func() { settle(true) }
		if err := t.load(ctx, config); err != nil {
			return fmt.Errorf("%s: %w", t.Name, err)
		}
	}
	if t.load == nil || len(t.Sources) == 0 { // else only its sources can say that it has caught up
		settle(true)
	}
	return nil
}
