package stream

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/sdk"
)

// A source that does not divide its own work is read by the worker that holds its lease. The lease is a transaction
// with a lock, and only saves work that the positions' compare-and-set would refuse.
//
// The others stand by, to take over. A standby still has to know when the source has reached the end that it had when
// the standby started, so it leaves a row in the ledger. A holder that finds such rows reads again from its positions,
// and removes them when it has caught up.

// standbyEvery is how often a standby and a holder look for each other.
const standbyEvery = 500 * time.Millisecond

var errStandby = errors.New("another worker waits for the source to catch up")

// leased calls read once the feed has the lease, and again for the sake of each new standby. Read calls its argument
// when it has caught up. If a bounded run hears that the holder has caught up, it reads nothing.
func (f *feed) leased(ctx context.Context, read func(ctx context.Context, caughtUp func() error) error) error {
	lease, err := f.awaitLease(ctx)
	if lease == nil {
		return err
	}
	defer lease.Rollback()
	for again := true; again; {
		again, err = f.serve(ctx, read)
	}
	return err
}

// serve reads until the source ends, or a new standby asks for another reading.
func (f *feed) serve(ctx context.Context, read func(context.Context, func() error) error) (again bool, err error) {
	waiting, err := f.standbys(ctx)
	if err != nil {
		return false, err
	}
	release := func() error {
		if len(waiting) == 0 {
			return nil
		}
		return ledger.Transact(ctx, f.Warehouse, func(tx sdk.Tx) error { return ledger.RemoveStandbys(ctx, tx, waiting) })
	}
	reading, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	var watched chan struct{}
	err = read(reading, func() error {
		if watched != nil {
			return nil
		}
		if err := release(); err != nil {
			return err
		}
		watched = make(chan struct{})
		go func() {
			defer close(watched)
			interrupt(f.watch(ctx, reading.Done()))
		}()
		return nil
	})
	cause := context.Cause(reading)
	if interrupt(nil); watched != nil {
		<-watched
	}
	switch {
	case err == nil:
		return false, release()
	case cause != nil && ctx.Err() == nil && errors.Is(err, context.Canceled):
		return errors.Is(cause, errStandby), cause
	}
	return false, err
}

// watch returns errStandby when there is one.
func (f *feed) watch(ctx context.Context, stop <-chan struct{}) error {
	for {
		select {
		case <-stop:
			return nil
		case <-time.After(standbyEvery):
		}
		waiting, err := f.standbys(ctx)
		if len(waiting) > 0 {
			return errStandby
		} else if err != nil {
			return err
		}
	}
}

func (f *feed) standbys(ctx context.Context) (waiting []ledger.Standby, err error) {
	err = ledger.Transact(ctx, f.Warehouse, func(tx sdk.Tx) (err error) {
		waiting, err = ledger.Standbys(ctx, tx, f.Stream.Table, int64(f.number))
		return err
	})
	return waiting, err
}

// awaitLease stands by until it has the lease. It returns none if the run is bounded and the holder has caught up.
func (f *feed) awaitLease(ctx context.Context) (sdk.Tx, error) {
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	var heard bool
	var failure error
	stoodBy := make(chan struct{})
	go func() {
		defer close(stoodBy)
		if heard, failure = f.standBy(ctx, waiting.Done()); failure != nil || heard && f.Once {
			stop()
		} else if heard {
			f.becomeEndless()
			f.caughtUp()
		}
	}()
	lease, err := f.Warehouse.Begin(waiting, sdk.Lock{Name: fmt.Sprintf("source %d of %s", f.number, f.Stream.Table)})
	stopped := waiting.Err() != nil && ctx.Err() == nil
	stop()
	<-stoodBy
	switch {
	case err == nil:
		return lease, nil
	case stopped:
		return nil, failure
	}
	return nil, err
}

// standBy reports whether the lease's holder has said that the source has caught up.
func (f *feed) standBy(ctx context.Context, stop <-chan struct{}) (heard bool, err error) {
	me := ledger.Standby{ID: rand.Text(), Table: f.Stream.Table, Source: int64(f.number)}
	for asked := false; !heard && err == nil && !f.hasCaughtUp.Load(); asked = true {
		select {
		case <-stop:
			return false, nil
		case <-time.After(standbyEvery):
		}
		err = ledger.Transact(ctx, f.Warehouse, func(tx sdk.Tx) error {
			if !asked {
				f.Env.Log.Info("standing by, because another worker reads the source")
				return ledger.AddStandby(ctx, tx, me)
			}
			waiting, err := ledger.Standbys(ctx, tx, me.Table, me.Source)
			heard = err == nil && !slices.Contains(waiting, me)
			return err
		})
	}
	return heard, err
}
