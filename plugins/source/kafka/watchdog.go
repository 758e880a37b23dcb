package kafka

import (
	"context"
	"fmt"
	"time"

	"github.com/starload/starload/sdk"
)

// watchdog is an output that gives up the worker's partitions when the engine keeps a call waiting for too long.
// Heartbeats would keep them for as long as the process lives.
type watchdog struct {
	sdk.Output
	patience time.Duration
	// leave leaves the group, and reports whether the worker was in it.
	leave func() bool
}

// watch fails if it has left the group, so that the engine reads again once it can. Checkpointed loads still stand.
func (w watchdog) watch(call func() error) error {
	left := make(chan bool, 1)
	timer := time.AfterFunc(w.patience, func() { left <- w.leave() })
	err := call()
	if !timer.Stop() && <-left && err == nil {
		return sdk.Retry(fmt.Errorf("loading stood still for over %s, so this worker gave up its partitions", w.patience))
	}
	return err
}

func (w watchdog) Send(ctx context.Context, batch *sdk.Batch) error {
	return w.watch(func() error { return w.Output.Send(ctx, batch) })
}

func (w watchdog) Checkpoint(ctx context.Context, moved sdk.Positions) error {
	return w.watch(func() error { return w.Output.Checkpoint(ctx, moved) })
}

func (w watchdog) Positions(ctx context.Context) (stored sdk.Positions, err error) {
	err = w.watch(func() (err error) {
		stored, err = w.Output.Positions(ctx)
		return err
	})
	return stored, err
}
