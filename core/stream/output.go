package stream

import (
	"context"
	"errors"
	"fmt"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// intake is the queue as its producer sees it.
type intake interface {
	send(ctx context.Context, load *Load, from *source, batch *sdk.Batch) error
	end(ctx context.Context, load *Load) error
	caughtUp(ctx context.Context) error
	positions(ctx context.Context, of *source) (sdk.Positions, error)
}

// output is the sdk.Output of one source. It gathers what the source sends into loads.
type output struct {
	intake
	source *source
	// A snapshot is one load, whatever its checkpoints, and lasts until the source has caught up.
	snapshot bool
	load     *Load
	rows     int64 // sent so far, to number those that the source does not
}

func (o *output) Begin(_ context.Context, described sdk.Load) error {
	if o.load != nil && !o.snapshot {
		return errors.New("the source began a load before it had checkpointed the last")
	}
	o.open(described)
	return nil
}

func (o *output) open(described sdk.Load) {
	if o.load == nil {
		if described.Name == "" {
			described.Name = o.source.Scope
		}
		o.load = newLoad(described)
	}
}

func (o *output) Send(ctx context.Context, batch *sdk.Batch) error {
	if err := o.source.check(batch); err != nil {
		return fmt.Errorf("source %s: %w", o.source.Scope, err)
	}
	o.open(sdk.Load{})
	if batch.Origin == "" {
		named := *batch
		if batch, named.Origin = &named, o.load.Name; batch.First == 0 {
			named.First = o.rows + 1
		}
	}
	o.rows += batch.Rows.NumRows()
	return o.send(ctx, o.load, o.source, batch)
}

// check catches the mistakes of a plugin that is compiled in; the wire checks the others' batches more deeply.
func (s *source) check(batch *sdk.Batch) error {
	fields := s.evaluator.fields
	if batch.Rows == nil || int(batch.Rows.NumCols()) != len(fields) {
		return fmt.Errorf("a batch must have the %d columns of the request", len(fields))
	}
	for i, f := range fields {
		got, _ := column.TypeOf(batch.Rows.Column(i).DataType())
		if want, _ := column.TypeOf(f.Type.Arrow()); got != want {
			return fmt.Errorf("%s came as %s instead of %s", f.Name, batch.Rows.Column(i).DataType(), f.Type)
		}
	}
	return nil
}

func (o *output) Checkpoint(ctx context.Context, moved sdk.Positions) error {
	o.open(sdk.Load{})
	o.load.move(o.source, moved)
	if o.snapshot {
		return nil
	}
	return o.finish(ctx)
}

// finish ends the open load, if there is one.
func (o *output) finish(ctx context.Context) error {
	load := o.load
	if load == nil {
		return nil
	}
	o.load = nil
	return o.end(ctx, load)
}

func (o *output) CaughtUp(ctx context.Context) error {
	if err := o.finish(ctx); err != nil {
		return err
	}
	return o.caughtUp(ctx)
}

func (o *output) Positions(ctx context.Context) (sdk.Positions, error) {
	return o.positions(ctx, o.source)
}
