package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/starload/starload/core/rekey"
	"github.com/starload/starload/core/retry"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
)

// rekeyEvery is the least pause between the passes of the re-keyer while a stream runs.
const rekeyEvery = time.Second

// loadAll runs the tasks side by side, each after the dimensions that it looks up. A bounded run re-keys once, at its
// end, so that all its late changes share a scan; a stream also re-keys as it goes.
func (r *Run) loadAll(ctx, drain context.Context, warehouse sdk.Warehouse, rekeyer *rekey.Rekeyer) error {
	halt, haltNow := context.WithCancel(drain)
	defer haltNow()
	failures := make([]error, len(r.tasks)+1)
	var tasks, rekeying sync.WaitGroup
	config := stream.Config{
		Warehouse: warehouse, Zone: r.pipeline.Timezone, Once: r.Once, Drain: drain, Halt: halt,
		Endless: sync.OnceFunc(func() {
			rekeying.Go(func() {
				if failures[len(r.tasks)] = r.keepRekeying(ctx, halt, rekeyer); failures[len(r.tasks)] != nil {
					haltNow()
				}
			})
		}),
	}
	for i, t := range r.tasks {
		tasks.Go(func() {
			if err := r.runTask(ctx, t, config); err != nil {
				failures[i] = fmt.Errorf("%s: %w", t.Name, err)
				haltNow()
			}
		})
	}
	tasks.Wait()
	haltNow()
	rekeying.Wait()
	if ctx.Err() == nil && failures[len(r.tasks)] == nil {
		failures[len(r.tasks)] = r.retry(drain, func() error { return rekeyer.Pass(ctx) })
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

func (r *Run) keepRekeying(ctx, halt context.Context, rekeyer *rekey.Rekeyer) error {
	backoff := retry.Backoff{Log: r.Log, Endless: true}
	for pause := rekeyEvery; ; {
		select {
		case <-halt.Done():
			return nil
		case <-time.After(pause):
		}
		began := time.Now()
		if err := backoff.Do(halt, func() error { return rekeyer.Pass(ctx) }); err != nil && halt.Err() == nil {
			return err
		}
		pause = max(rekeyEvery, min(time.Since(began), 10*rekeyEvery)) // a slow scan gets at most half the time
	}
}
