// Package retry repeats work that failed for a reason that may pass.
package retry

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/starload/starload/sdk"
)

const (
	tries      = 6 // in a row, over about six seconds, before a bounded run gives up
	firstDelay = 200 * time.Millisecond
	maxDelay   = 10 * time.Second
)

// Backoff paces the tries at one piece of work.
type Backoff struct {
	Log *slog.Logger
	// Endless work, such as a stream's, is never given up.
	Endless bool

	failures int
}

// Reset notes that the work has made progress.
func (b *Backoff) Reset() { b.failures = 0 }

// Wait decides about a failure. It returns nil, after a pause, if the work should be tried again.
func (b *Backoff) Wait(ctx context.Context, failure error) error {
	if !sdk.IsRetry(failure) || ctx.Err() != nil {
		return failure
	}
	b.failures++
	if b.failures >= tries && !b.Endless {
		return fmt.Errorf("gave up after %d tries: %w", b.failures, failure)
	}
	delay := min(firstDelay<<min(b.failures-1, 10), maxDelay)
	delay += rand.N(delay / 4) // so that workers do not return in step
	b.Log.Warn("trying again", "in", delay.Round(time.Millisecond), "error", failure)
	select {
	case <-time.After(delay):
		return nil
	case <-ctx.Done():
		return failure
	}
}

// Do runs work until it succeeds or is given up.
func (b *Backoff) Do(ctx context.Context, work func() error) error {
	for {
		err := work()
		if err == nil {
			b.Reset()
			return nil
		}
		if err := b.Wait(ctx, err); err != nil {
			return err
		}
	}
}
