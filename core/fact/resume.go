package fact

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Resume loads the waiting facts whose members have come. Calls must not overlap.
func (p *Provider) Resume(ctx context.Context) (err error) {
	lots, changes, err := p.waitingLots(ctx)
	if err != nil {
		return err
	}
	tried := p.tried
	p.tried = map[int64]int64{}
	var due []int64
	for _, lot := range lots {
		if at, ok := tried[lot]; ok && at == changes {
			p.tried[lot] = at
		} else {
			due = append(due, lot)
		}
	}
	if len(due) == 0 {
		return nil
	}
	l, err := p.open(ctx)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, l.Close()) }()
	for _, lot := range due {
		seen, err := l.resume(ctx, lot)
		if err != nil {
			return fmt.Errorf("%s: load waiting facts: %w", p.Name, err)
		}
		p.tried[lot] = seen
	}
	return nil
}

// waitingLots also returns the sum of the replicas' change numbers: a lot is worth another try when that has moved.
func (p *Provider) waitingLots(ctx context.Context) (lots []int64, changes int64, err error) {
	err = ledger.Transact(ctx, p.Warehouse, func(tx sdk.Tx) error {
		distinct := sdk.Summary{Table: p.Waiting, Terms: sdk.Own(schema.WaitingLot.Name), Groups: []column.Field{schema.WaitingLot}}
		found, err := sdk.Summarized(ctx, tx, distinct, sdk.Filter{})
		if err != nil {
			return err
		}
		for v, i := column.View(found.Column(0)), 0; i < v.Len(); i++ {
			lots = append(lots, v.Int(i))
		}
		for _, link := range p.Chain {
			if link.Waits() && lots != nil {
				head, err := ledger.ReadHead(ctx, tx, link.Dimension.Table)
				if changes += head.Change; err != nil {
					return err
				}
			}
		}
		return nil
	})
	return lots, changes, err
}

// resume tries one lot, and returns the sum of the change numbers that it was looked up at.
func (l *loader) resume(ctx context.Context, lot int64) (changes int64, err error) {
	w, err := l.begin(ctx, true)
	if err != nil {
		return 0, err
	}
	defer w.Close()
	where := sdk.Having(schema.WaitingLot.Name, []int64{lot})
	batches, err := w.readWaiting(ctx, where)
	if err != nil || len(batches) == 0 {
		return 0, err
	}
	for i, link := range l.Chain {
		if link.Waits() {
			changes += batches[0].lookups[i].Seen()
		}
	}
	if !slices.ContainsFunc(w.judge(batches), func(fates []fate) bool { return slices.Contains(fates, passes) }) {
		return changes, nil
	}
	if err := w.remove(ctx, batches, where); err != nil {
		return 0, err
	}
	bad, err := w.Write(ctx, batches)
	if err != nil {
		return 0, err
	}
	if err := stream.SetAside(ctx, w.tx, &l.Stream, bad); err != nil {
		return 0, err
	}
	counts, err := w.Commit(ctx)
	if counts.Rejected = int64(len(bad)); err == nil {
		l.Tally.Add(counts)
	}
	return changes, err
}
