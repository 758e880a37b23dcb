package fact

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// sinks are a fact's open sinks, besides the warehouse. They commit in two phases: each flushes and gives a receipt,
// the receipts commit with the positions, and then each publishes.
type sinks struct {
	*Provider
	open      []sink
	published []ledger.Receipt // still in the ledger
}

type sink struct {
	sdk.Sink
	plugin string
	id     string // tells it from the fact's other sinks, in whatever order they are listed
}

func (p *Provider) openSinks(ctx context.Context) (*sinks, error) {
	s := &sinks{Provider: p}
	if p.Rehearsing {
		return s, nil
	}
	for _, block := range p.Sinks {
		instance, err := pipeline.Open[sdk.Sink](ctx, block, p.Env)
		if err != nil {
			return nil, errors.Join(err, s.close())
		}
		digest := sha256.Sum256(fmt.Append(nil, settings.Mask(block.Plugin.Settings, block.Settings)))
		s.open = append(s.open, sink{instance, block.Plugin.Name, fmt.Sprintf("%s %x", block.Plugin.Name, digest[:8])})
		if _, hides := instance.(sdk.Publisher); p.Provisional && !hides {
			return nil, errors.Join(fmt.Errorf("the sink %s shows rows at once, and cannot take them back; "+
				"remove it from sinks, or remove `atomic`", block.Plugin.Name), s.close())
		}
	}
	if len(s.open) == 0 || p.Provisional && p.recovered.Load() {
		return s, nil
	}
	if err := ledger.Transact(ctx, p.Warehouse, func(tx sdk.Tx) error { return s.recover(ctx, tx) }, SinksLock(p.Table)); err != nil {
		return nil, errors.Join(err, s.close())
	}
	p.recovered.Store(true)
	return s, nil
}

// Publish ends a provisional run that has committed to a warehouse: the sinks show its rows.
func (p *Provider) Publish(ctx context.Context, committed sdk.Warehouse) error {
	p.Warehouse, p.Provisional = committed, false
	s, err := p.openSinks(ctx)
	if err != nil {
		return err
	}
	return s.close()
}

// Discard ends a provisional run that will not commit: the sinks drop its rows. The run still holds [SinksLock].
func (p *Provider) Discard(ctx context.Context) error {
	if !p.recovered.Load() {
		return nil
	}
	s, err := p.openSinks(ctx)
	if err != nil {
		return err
	}
	return errors.Join(s.discard(ctx), s.close())
}

// SinksLock is held to discard what a fact's sinks have not published.
func SinksLock(table string) sdk.Lock { return sdk.Lock{Name: "sinks of " + table} }

// locks returns what a commit must hold to keep other workers from discarding its rows.
func (s *sinks) locks() []sdk.Lock {
	if len(s.open) == 0 {
		return nil
	}
	return []sdk.Lock{{Name: SinksLock(s.Table).Name, Shared: true}}
}

// recover finishes what a crash left: committed rows are published, and the rest discarded.
func (s *sinks) recover(ctx context.Context, tx sdk.Tx) error {
	receipts, err := ledger.Receipts(ctx, tx, s.Table)
	if err != nil {
		return err
	}
	if err := s.publish(ctx, receipts); err != nil {
		return err
	}
	if err := s.discard(ctx); err != nil {
		return err
	}
	return ledger.RemoveReceipts(ctx, tx, receipts...)
}

func (s *sinks) discard(ctx context.Context) error {
	for _, k := range s.open {
		if publisher, ok := k.Sink.(sdk.Publisher); ok {
			if err := publisher.Discard(ctx); err != nil {
				return k.blame(err)
			}
		}
	}
	return nil
}

func (s *sinks) publish(ctx context.Context, receipts []ledger.Receipt) error {
	for _, r := range receipts {
		i := slices.IndexFunc(s.open, func(k sink) bool { return k.id == r.Sink })
		if i < 0 {
			return errors.New("an interrupted run left rows to publish in a sink whose settings have changed since; " +
				"run once with the sinks as they were")
		}
		if publisher, ok := s.open[i].Sink.(sdk.Publisher); ok {
			if err := publisher.Publish(ctx, r.Receipt); err != nil {
				return s.open[i].blame(err)
			}
		}
	}
	return nil
}

func (k sink) blame(err error) error { return fmt.Errorf("sink %s: %w", k.plugin, err) }

// write sends a part to the sinks in turn. Rows that one rejects are taken out of the part, and returned.
func (s *sinks) write(ctx context.Context, part *sdk.SinkRows) (bad []stream.BadRow, err error) {
	for _, k := range s.open {
		if part.Rows.NumRows() == 0 {
			break
		}
		err := k.Write(ctx, *part)
		if rejected, ok := errors.AsType[*sdk.RejectedRows](err); ok {
			bad = append(bad, setAside(part, rejected.Rows, "sink "+k.plugin+": "+rejected.Reason)...)
		} else if err != nil {
			return nil, k.blame(err)
		}
	}
	return bad, nil
}

func badRow(part sdk.SinkRows, row int, reason string) stream.BadRow {
	return stream.BadRow{Position: fmt.Sprintf("%s:%d", part.Origin, part.Numbers[row]), Reason: reason, Record: string(stream.Render(part.Rows, row))}
}

func setAside(part *sdk.SinkRows, rows []int, reason string) (bad []stream.BadRow) {
	rows = slices.Sorted(slices.Values(rows))
	var keep []int32
	var numbers []int64
	for row, number := range part.Numbers {
		if _, rejected := slices.BinarySearch(rows, row); rejected {
			bad = append(bad, badRow(*part, row, reason))
		} else {
			keep, numbers = append(keep, int32(row)), append(numbers, number)
		}
	}
	if part.Rows, part.Numbers = column.TakeRows(part.Rows, keep), numbers; part.Deletes != nil {
		part.Deletes = column.Take(part.Deletes, keep)
	}
	return bad
}

// commit commits the transaction together with all that the sinks have been sent.
func (s *sinks) commit(ctx context.Context, tx sdk.Tx) error {
	var receipts []ledger.Receipt
	for _, k := range s.open {
		receipt, err := k.Flush(ctx)
		if err != nil {
			return k.blame(err)
		}
		if receipt != "" {
			receipts = append(receipts, ledger.Receipt{Table: s.Table, Sink: k.id, Receipt: receipt})
		}
	}
	if err := ledger.RemoveReceipts(ctx, tx, s.published...); err != nil {
		return err
	}
	if err := ledger.AddReceipts(ctx, tx, receipts...); err != nil {
		return err
	}
	if err := tx.Commit(ctx); err != nil || s.Provisional {
		return err
	}
	s.published = nil
	if err := s.publish(ctx, receipts); err != nil {
		return err
	}
	s.published = receipts
	return nil
}

func (s *sinks) close() (err error) {
	for _, k := range s.open {
		err = errors.Join(err, sdk.Close(k.Sink))
	}
	if len(s.published) > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		// A receipt that stays is only published again by the next run.
		_ = ledger.Transact(ctx, s.Warehouse, func(tx sdk.Tx) error { return ledger.RemoveReceipts(ctx, tx, s.published...) }, s.locks()...)
	}
	return err
}
