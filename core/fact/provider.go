// Package fact is the fact provider: it takes each batch through the lookup chain on any core, and then, in source
// order, makes the placeholders that it needs and writes it to the warehouse and the other sinks.
package fact

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/starload/starload/core/lookup"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
)

// Provider loads one fact.
type Provider struct {
	*schema.Fact
	Chain     []*lookup.Link
	Warehouse sdk.Warehouse
	LoadIDs   *LoadIDs
	Env       sdk.Env
	Zone      *time.Location
	Tally     *stream.Tally
	// Provisional says that a commit may yet be rolled back, so sinks hide their rows until [Provider.Publish].
	Provisional bool
	// Rehearsing leaves out the sinks, and the appending of rows.
	Rehearsing bool

	recovered atomic.Bool     // the sinks hold nothing of an earlier run
	tried     map[int64]int64 // by lot of waiting rows, the replicas' changes at its last try
}

// Load runs the fact's sources. The caller fills in what config says about the run.
func (p *Provider) Load(ctx context.Context, config stream.Config) error {
	config.Stream, config.Mode, config.Env, config.Tally = &p.Stream, sdk.Append, p.Env, p.Tally
	if config.Records = slices.ContainsFunc(p.Chain, (*lookup.Link).Refuses); p.keyed() {
		config.Mode, config.Records = sdk.Merge, true
	}
	return stream.Run(ctx, config, func(ctx context.Context) (stream.Loader[*batch], error) { return p.open(ctx) })
}

func (p *Provider) open(ctx context.Context) (*loader, error) {
	sinks, err := p.openSinks(ctx)
	return &loader{Provider: p, sinks: sinks}, err
}

func (p *Provider) keyed() bool { return len(p.Key) > 0 }

type loader struct {
	*Provider
	sinks *sinks
	warm  sync.Once
}

func (l *loader) Close() error { return l.sinks.close() }

func (l *loader) Prepare(ctx context.Context, rows *stream.Rows) (*batch, error) {
	var err error
	if b := rows.Batch; b.Total == 0 || 2*b.Done < b.Total { // else the input is small, and may need few members
		l.warm.Do(func() { err = l.fillKeyMaps(ctx) })
	}
	if err != nil {
		return nil, err
	}
	l.checkGrain(rows)
	if err := l.refuseOvertaken(ctx, rows); err != nil {
		return nil, err
	}
	b := &batch{input: input{load: rows.Load, resumes: rows.Load.Replays, name: rows.Load.Name}, origin: rows.Batch.Origin}
	by := make([][]arrow.Array, len(l.Chain))
	for i, link := range l.Chain {
		by[i] = rows.Values(link.By)
	}
	if b.lookups, err = l.resolve(ctx, by, rows.Value, rows.Deletes); err != nil {
		return nil, err
	}
	for i, link := range l.Chain {
		link.Refuse(b.lookups[i], rows.Reject)
	}
	good := rows.Good()
	for i, link := range l.Chain {
		link.Narrow(b.lookups[i], good)
	}
	if b.rows = rows.Len(); good != nil {
		b.rows = len(good)
	}
	b.columns, b.deletes = stream.Keep(good, rows.Values(l.Columns)...), stream.Keep(good, rows.Deletes)[0]
	if b.counts = rows.Counts(); l.keyed() {
		b.absent = l.findAbsent(rows, good)
	}
	again := l.Waiting != "" || b.absent != nil
	if again || len(l.Sinks) > 0 {
		b.numbers = rows.Numbers(good)
	}
	for i := 0; again && i < len(l.Chain); i++ {
		b.by = append(b.by, stream.Keep(good, by[i]...))
	}
	return b, nil
}

// fillKeyMaps reads the chain's dimensions side by side, instead of each when its turn comes.
func (l *loader) fillKeyMaps(ctx context.Context) error {
	var group errgroup.Group
	for _, link := range l.Chain {
		group.Go(func() error { return link.Target.Sync(ctx) })
	}
	return group.Wait()
}
