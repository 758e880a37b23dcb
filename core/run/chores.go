package run

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/starload/starload/core/aggregate"
	"github.com/starload/starload/core/notify"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/publish"
	"github.com/starload/starload/core/rekey"
	"github.com/starload/starload/core/retry"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
)

// A chore does all the work of one kind that commits have left in the warehouse. A bounded run does its chores once,
// at its end and in order, so that all its late changes share a scan. A stream also repeats them as it goes, side by side.
type chore func(context.Context) error

// choreEvery is the least pause between two rounds of a chore.
const choreEvery = time.Second

// repairs returns the chores that keep the tables right.
func (r *Run) repairs(warehouse sdk.Warehouse, star *schema.Star) []chore {
	var chores []chore
	for _, provider := range r.providers {
		if provider.Waiting != "" && !r.rehearsing {
			chores = append(chores, provider.Resume)
		}
	}
	chores = append(chores, r.rekeyer(warehouse, star).Pass)
	for _, f := range r.pipeline.Facts {
		if log := r.pipeline.Env(f.Name, r.Log).Log; f.Aggregated && !r.rehearsing {
			chores = append(chores, func(ctx context.Context) error { return aggregate.Refresh(ctx, warehouse, f.Table, log) })
		}
	}
	return chores
}

func (r *Run) rekeyer(warehouse sdk.Warehouse, star *schema.Star) *rekey.Rekeyer {
	rekeyer := &rekey.Rekeyer{Warehouse: warehouse, Dimensions: map[string]*schema.Dimension{}}
	for d, layout := range star.Dimensions {
		rekeyer.Dimensions[d.Table] = layout
	}
	if r.provisional { // it holds the locks of its own tables only
		rekeyer.Only = func(table string) bool {
			return slices.ContainsFunc(r.tasks, func(t *task) bool { return t.Table == table })
		}
	}
	rekeyer.Moved = func(table string, keys int64) {
		for _, t := range r.tasks {
			if t.Table == table {
				t.tally.Add(stream.Counts{Rekeyed: keys})
			}
		}
	}
	return rekeyer
}

func (r *Run) channels(warehouse sdk.Warehouse, star *schema.Star) (channels []publish.Channel) {
	for _, d := range r.pipeline.Dimensions {
		if d.Publish != nil || d.Acknowledge != nil {
			channels = append(channels, publish.Channel{Dimension: star.Dimensions[d], Warehouse: warehouse, Env: r.pipeline.Env(d.Name, r.Log)})
		}
	}
	return channels
}

// errands returns the chores that tell others what has committed.
func (r *Run) errands(warehouse sdk.Warehouse, star *schema.Star) (chores []chore) {
	for _, c := range r.channels(warehouse, star) {
		if c.IsReplica() {
			chores = append(chores, c.Acknowledge)
		} else {
			chores = append(chores, c.Publish)
		}
	}
	if p := r.pipeline; len(p.Notify) > 0 {
		chores = append(chores, (&notify.Notifier{Warehouse: warehouse, Sinks: p.Notify, Env: p.Env(pipeline.Notifications, r.Log)}).Pass)
	}
	return chores
}

// readReceipts reads what replicas have acknowledged. Receipts are followed only while something else keeps the run going.
func (r *Run) readReceipts(ctx context.Context, star *schema.Star, config stream.Config) error {
	var reading sync.WaitGroup
	channels := r.channels(config.Warehouse, star)
	failures := make([]error, len(channels))
	config.Endless = func() {}
	for i, c := range channels {
		if c.Receipts != nil {
			reading.Go(func() { failures[i] = c.ReadReceipts(ctx, config) })
		}
	}
	reading.Wait()
	return errors.Join(failures...)
}

// doOnce does each chore, whatever becomes of the others.
func (r *Run) doOnce(ctx, drain context.Context, chores ...chore) (err error) {
	for _, do := range chores {
		if ctx.Err() == nil {
			err = errors.Join(err, r.retry(drain, func() error { return do(ctx) }))
		}
	}
	return err
}

// repeat does a chore again and again until halt.
func (r *Run) repeat(ctx, halt context.Context, do chore) error {
	backoff := retry.Backoff{Log: r.Log, Endless: true}
	for pause := choreEvery; ; {
		select {
		case <-halt.Done():
			return nil
		case <-time.After(pause):
		}
		began := time.Now()
		if err := backoff.Do(halt, func() error { return do(ctx) }); err != nil && halt.Err() == nil {
			return err
		}
		pause = max(choreEvery, min(time.Since(began), 10*choreEvery)) // a slow scan gets at most half the time
	}
}
