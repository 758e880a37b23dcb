package sdk

import (
	"cmp"
	"context"
)

// ReadAhead runs read on a goroutine of its own, with room for so many items that use has yet to take. An error of use
// ends read's context, and is the one returned. Read has returned when ReadAhead does.
func ReadAhead[T any](ctx context.Context, room int, read func(ctx context.Context, yield func(T) error) error, use func(T) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	items := make(chan T, room)
	var readErr, useErr error
	go func() {
		defer close(items)
		readErr = read(ctx, func(item T) error {
			items <- item
			return ctx.Err()
		})
	}()
	for item := range items {
		if useErr != nil {
			continue // until read has let go of what it holds
		}
		if useErr = use(item); useErr != nil {
			cancel()
		}
	}
	return cmp.Or(useErr, readErr)
}
