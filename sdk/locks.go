package sdk

import (
	"context"
	"math"
	"sync"

	"golang.org/x/sync/semaphore"
)

// LockTable grants locks within one process, each in the order in which it was asked for. It is what
// [Warehouse.Begin] needs where no server arbitrates. The zero value is ready to use.
type LockTable struct {
	byName sync.Map // of *semaphore.Weighted: a shared holder takes one unit, and an exclusive one all
}

// Acquire waits for the locks, in order.
func (t *LockTable) Acquire(ctx context.Context, locks []Lock) (unlock func(), err error) {
	if err := ctx.Err(); err != nil || len(locks) == 0 {
		return func() {}, err
	}
	entry, _ := t.byName.LoadOrStore(locks[0].Name, semaphore.NewWeighted(math.MaxInt32))
	lock, units := entry.(*semaphore.Weighted), int64(math.MaxInt32)
	if locks[0].Shared {
		units = 1
	}
	if err := lock.Acquire(ctx, units); err != nil {
		return nil, err
	}
	unlockRest, err := t.Acquire(ctx, locks[1:])
	if err != nil {
		lock.Release(units)
		return nil, err
	}
	return func() {
		unlockRest()
		lock.Release(units)
	}, nil
}
