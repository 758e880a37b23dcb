package format

import (
	"context"
	"iter"
	"runtime"
	"sync"

	"github.com/starload/starload/sdk"
)

// Task decodes a part of an input, such as a chunk or a row group.
type Task func(emit Emit) error

// Parallel runs tasks on all cores, and emits their batches in the tasks' order, on the caller's goroutine. The first
// error in that order ends it. It draws a task only when there is room, and a task that is ahead blocks in its emit,
// so memory is bounded.
func Parallel(ctx context.Context, tasks iter.Seq[Task], emit Emit) error {
	type running struct {
		batches chan *sdk.Batch
		err     error // set before batches is closed
	}
	var group sync.WaitGroup
	defer group.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	queue := make(chan *running, runtime.GOMAXPROCS(0)+1)
	group.Go(func() {
		defer close(queue)
		for task := range tasks {
			r := &running{batches: make(chan *sdk.Batch, 1)}
			if send(ctx, queue, r) != nil {
				return
			}
			group.Go(func() {
				defer close(r.batches)
				r.err = task(func(batch *sdk.Batch) error { return send(ctx, r.batches, batch) })
			})
		}
	})
	for r := range queue {
		for batch := range r.batches {
			if err := emit(batch); err != nil {
				return err
			}
		}
		if r.err != nil {
			return r.err
		}
	}
	return ctx.Err()
}

// Fail returns a task that fails, so that an error in drawing tasks takes its turn.
func Fail(err error) Task { return func(Emit) error { return err } }

func send[T any](ctx context.Context, to chan<- T, value T) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case to <- value:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
