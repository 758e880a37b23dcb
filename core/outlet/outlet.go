// Package outlet sends what the engine itself has to say through a sink, at least once.
package outlet

import (
	"cmp"
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
)

// Outlet is an open sink.
type Outlet struct {
	sink   sdk.Sink
	origin string
	next   int64
}

// Send opens a sink, lets write fill it, and returns once all of it is durable and can be seen. Callers that share
// a sink and an env must take turns.
func Send(ctx context.Context, block pipeline.Block, env sdk.Env, write func(*Outlet) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("sink %s: %w", block.Plugin.Name, err)
		}
	}()
	sink, err := pipeline.Open[sdk.Sink](ctx, block, env)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, sdk.Close(sink)) }()
	publisher, hides := sink.(sdk.Publisher)
	if hides {
		if err := publisher.Discard(ctx); err != nil {
			return err
		}
	}
	if err := write(&Outlet{sink: sink}); err != nil {
		return err
	}
	receipt, err := sink.Flush(ctx)
	if err != nil || !hides || receipt == "" {
		return err
	}
	return publisher.Publish(ctx, receipt)
}

// Write sends rows. Those of one origin are numbered in the order in which they come, from 1.
func (o *Outlet) Write(ctx context.Context, origin string, rows arrow.RecordBatch) error {
	if origin != o.origin {
		o.origin, o.next = origin, 0
	}
	numbers := make([]int64, rows.NumRows())
	for i := range numbers {
		o.next++
		numbers[i] = o.next
	}
	return o.sink.Write(ctx, sdk.SinkRows{Rows: rows, Origin: origin, Numbers: numbers})
}
