package sdk

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
)

// Sink receives a fact's rows once they have their keys: the columns of the fact's table. Calls come one at a time.
// After an error other than [RejectedRows] the engine closes the sink, and sends the uncommitted rows to a new one.
//
// A plain Sink gets each row at least once. One that is also a [Publisher] gets it exactly once.
type Sink interface {
	// Write takes rows, and may buffer them.
	Write(ctx context.Context, rows SinkRows) error
	// Flush makes the rows written so far durable. The engine commits their positions next, and with them the
	// receipt, which only a Publisher returns.
	Flush(ctx context.Context) (receipt string, err error)
}

// Publisher is a sink whose flushed rows stay hidden until their positions have committed.
type Publisher interface {
	// Publish shows the rows of a committed receipt. It may be called again for the same one, by any instance.
	Publish(ctx context.Context, receipt string) error
	// Discard drops whatever any instance for this pipeline and stream wrote and did not publish. The engine calls it
	// before the first Write, once it has published every committed receipt, and while no other instance writes.
	Discard(ctx context.Context) error
}

// SinkRows is a batch of facts, with what a sink needs to tell repeats apart.
type SinkRows struct {
	Rows arrow.RecordBatch

	// Origin and a row's number are its position in the source, and the same each time that the row is sent.
	Origin  string
	Numbers []int64

	Key     []string    // the columns of the fact's grain, if it has one
	Deletes arrow.Array // Boolean, or nil: the row deletes the fact with its key
}
