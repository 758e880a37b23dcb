package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
)

// loadAll runs the tasks side by side, each after the dimensions that it looks up, and then the chores.
func (r *Run) loadAll(ctx, drain context.Context, warehouse sdk.Warehouse, star *schema.Star) error {
	halt, haltNow := context.WithCancel(drain)
	defer haltNow()
	chores := r.repairs(warehouse, star)
	if !r.provisional {
		chores = append(chores, r.errands(warehouse, star)...)
	}
	failures := make([]error, len(r.tasks)+len(chores)+1)
	start := func(group *sync.WaitGroup, failure *error, work func() error) {
		group.Go(func() {
			if *failure = work(); *failure != nil {
				haltNow()
			}
		})
	}
	var tasks, upkeep sync.WaitGroup
	ofChores, ofReceipts, endless := failures[len(r.tasks):len(failures)-1], &failures[len(failures)-1], false
	config := stream.Config{Warehouse: warehouse, Zone: r.pipeline.Timezone, AsOf: r.AsOf, Once: r.Once, Provisional: r.provisional, Drain: drain, Halt: halt}
	receipts := config
	config.Replay = r.Replay
	config.Endless = sync.OnceFunc(func() {
		endless = true
		start(&upkeep, ofReceipts, func() error { return r.readReceipts(ctx, star, receipts) })
		for i, do := range chores {
			start(&upkeep, &ofChores[i], func() error { return r.repeat(ctx, halt, do) })
		}
	})
	for i, t := range r.tasks {
		start(&tasks, &failures[i], func() error {
			if err := r.runTask(ctx, t, config); err != nil {
				return fmt.Errorf("%s: %w", t.Name, err)
			}
			return nil
		})
	}
	tasks.Wait()
	haltNow()
	upkeep.Wait()
	if r.provisional && errors.Join(failures...) != nil {
		return errors.Join(failures...)
	}
	if receipts.Once = true; !endless && !r.rehearsing && drain.Err() == nil {
		*ofReceipts = r.readReceipts(ctx, star, receipts)
	}
	for i := range chores {
		if ofChores[i] == nil {
			ofChores[i] = r.doOnce(ctx, drain, chores[i:i+1])
		}
	}
	return errors.Join(failures...)
}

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
		used := r.tasks[slices.IndexFunc(r.tasks, func(other *task) bool { return other.Stream == &l.Dimension.Stream })]
		if <-used.settled; !used.caughtUp {
			Env(r.pipeline, t.Name, r.Log).Log.Warn("not loaded, because a dimension that it uses is not", "dimension", used.Name)
			return nil
		}
	}
	if t.load != nil {
		config.CaughtUp = func() { settle(true) }
		if err := t.load(ctx, config); err != nil || len(t.Sources) > 0 {
			return err
		}
	}
	settle(true)
	return nil
}
