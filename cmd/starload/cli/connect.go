package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
)

// connection is a block of the pipeline that reaches outside.
type connection struct {
	stream string
	pipeline.Block
	proven bool // else it was only opened
	err    error
}

func connectionsOf(p *pipeline.Pipeline) (all []*connection) {
	for stream, b := range p.Blocks {
		if kind := b.Plugin.Kind; kind != sdk.KindSCD && (kind != sdk.KindLookup || len(b.Settings) > 0) {
			all = append(all, &connection{stream: stream, Block: b})
		}
	}
	return all
}

// connectTimeout is how long a server may take to answer.
const connectTimeout = 30 * time.Second

// connect tests all connections side by side, so that several servers which do not answer cost one wait.
func (a *app) connect(ctx context.Context, p *pipeline.Pipeline, out io.Writer) error {
	ctx, cancel := context.WithTimeoutCause(ctx, connectTimeout, fmt.Errorf("no answer within %s", connectTimeout))
	defer cancel()
	all := connectionsOf(p)
	var probing sync.WaitGroup
	for _, c := range all {
		env := p.Env(c.stream, a.console.logger())
		env.DryRun = true
		probing.Go(func() {
			if c.err = c.probe(ctx, env); errors.Is(c.err, context.DeadlineExceeded) {
				c.err = errors.Join(context.Cause(ctx), c.err)
			}
		})
	}
	probing.Wait()
	results, failures := newTable("for", "kind", "plugin", "result"), 0
	for _, c := range all {
		result := "opened"
		if c.err != nil {
			result, failures = "FAILED: "+a.console.redact(c.err.Error()), failures+1
		} else if c.proven {
			result = "ok"
		}
		results.add(c.stream, c.Plugin.Kind, c.Plugin.Name, result)
	}
	fmt.Fprint(out, "\n", results)
	if failures > 0 {
		return fmt.Errorf("%d of %s failed", failures, plural(len(all), "connection"))
	}
	return nil
}

func (c *connection) probe(ctx context.Context, env sdk.Env) error {
	instance, err := pipeline.Open[any](ctx, c.Block, env)
	if err != nil {
		return err
	}
	prober, ok := instance.(sdk.Prober)
	if c.proven = ok || c.Plugin.Kind == sdk.KindWarehouse; ok {
		err = prober.Probe(ctx)
	}
	return errors.Join(err, sdk.Close(instance))
}
