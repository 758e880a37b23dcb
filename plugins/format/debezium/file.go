package debezium

import (
	"bytes"
	"context"
	"fmt"
	"sync"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
)

// Connector says how a connector was set up, for a source's settings to embed. As a [format.Format] it reads one event
// a line.
type Connector struct {
	DecimalHandling string `oneof:"precise string" help:"for Debezium events without a schema: the connector's decimal.handling.mode, where a value could be either"`
}

// Decode implements [format.Format].
func (c Connector) Decode(ctx context.Context, in format.Input, req format.Request, emit format.Emit) error {
	var mu sync.Mutex
	var images bool
	seen := make([]bool, len(req.Fields))
	decoders := sync.Pool{New: func() any { return c.NewDecoder(req) }}
	chunker := format.Chunker{Decode: func(chunk format.Chunk) (*sdk.Batch, error) {
		d, number := decoders.Get().(*Decoder), chunk.Line
		defer decoders.Put(d)
		for line := range bytes.Lines(chunk.Data) {
			d.Add(bytes.TrimSpace(line), nil, number)
			number++
		}
		mu.Lock()
		images = images || d.images
		for i := range seen {
			seen[i] = seen[i] || d.seen[i]
		}
		mu.Unlock()
		return d.Finish()
	}}
	if err := chunker.Run(ctx, in, req.Origin, emit); err != nil {
		return err
	}
	// A row's image has every column of its table, so a name that none has is wrong. The lines that were loaded before
	// have passed this check, and the column may have been dropped since.
	for i, field := range req.Fields {
		if !seen[i] && !field.Optional && images && in.Lines == 0 {
			return fmt.Errorf("%s: no event has the column %s; name the right one with from", req.Origin, field.Name)
		}
	}
	return nil
}
