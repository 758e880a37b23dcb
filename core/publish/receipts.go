package publish

import (
	"context"
	"fmt"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/outlet"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// receiptFields are a stored format. Releases only rise, so receipts may come twice, and in any order.
var receiptFields = []column.Field{
	column.Text.Field("origin"),
	column.Text.Field("provider"),
	column.BigInt.Field("received"),
	column.BigInt.Field("release"),
}

// Acknowledge tells a replica's manager which release the replica has and which it shows, if either is news.
func (c Channel) Acknowledge(ctx context.Context) error {
	err := c.inTurn(ctx, func(sdk.Tx) error {
		var replica ledger.Replica
		var head ledger.Head
		err := ledger.Transact(ctx, c.Warehouse, func(tx sdk.Tx) (err error) {
			if head, err = ledger.ReadHead(ctx, tx, c.Table); err == nil {
				replica, err = ledger.ReadReplica(ctx, tx, c.Table)
			}
			return err
		})
		if replica.Change == 0 {
			head.Release = 0
		}
		news := fmt.Sprint(replica.Received, " ", head.Release)
		if err != nil || replica.Received == 0 || news == replica.Acknowledged {
			return err
		}
		receipt := column.Record(receiptFields, column.Texts(replica.Origin), column.Texts(c.Env.Pipeline),
			column.Ints(column.BigInt, replica.Received), column.Ints(column.BigInt, head.Release))
		err = outlet.Send(ctx, *c.Dimension.Acknowledge, c.Env, func(out *outlet.Outlet) error { return out.Write(ctx, news, receipt) })
		if err != nil {
			return err
		}
		return ledger.Transact(ctx, c.Warehouse, func(tx sdk.Tx) (err error) {
			if replica, err = ledger.ReadReplica(ctx, tx, c.Table); err != nil {
				return err
			}
			replica.Acknowledged = news
			return ledger.WriteReplica(ctx, tx, replica)
		}, ledger.TableLock(c.Table))
	})
	if err != nil {
		return fmt.Errorf("acknowledge %s: %w", c.Name, err)
	}
	return nil
}

// ReadReceipts runs the manager's source of receipts. The caller fills in what config says about the run.
func (c Channel) ReadReceipts(ctx context.Context, config stream.Config) error {
	receipts := pipeline.Reading(c.Name, c.Table+" receipts", []pipeline.Source{*c.Receipts}, receiptFields, nil)
	config.Stream, config.Mode, config.Env, config.Tally, config.CaughtUp = receipts, sdk.Merge, c.Env, &stream.Tally{}, func() {}
	config.Env.Stream += "_receipts" // a source may name its place in a queue after it
	err := stream.Run(ctx, config, func(context.Context) (stream.Loader[[]receipt], error) { return receiptLoader{c, receipts}, nil })
	if err != nil {
		return fmt.Errorf("receipts of %s: %w", c.Name, err)
	}
	return nil
}

type receipt struct {
	origin string
	ledger.Provider
}

type receiptLoader struct {
	Channel
	stream *pipeline.Stream
}

func (receiptLoader) Close() error { return nil }

func (l receiptLoader) Prepare(_ context.Context, rows *stream.Rows) (receipts []receipt, _ error) {
	rows.Require("a receipt", l.stream.Values...)
	v := column.Views(rows.Values(l.stream.Values))
	for i := range rows.Len() {
		if rows.IsGood(i) {
			receipts = append(receipts, receipt{v[0].Text(i), ledger.Provider{Table: l.Table, Name: v[1].Text(i), Received: v[2].Int(i), Release: v[3].Int(i)}})
		}
	}
	return receipts, nil
}

func (l receiptLoader) Begin(ctx context.Context, _ []*stream.Load) (stream.Writer[[]receipt], error) {
	tx, err := l.Warehouse.Begin(ctx, sdk.Lock{Name: "providers of " + l.Table})
	return receiptWriter{l.Channel, tx}, err
}

type receiptWriter struct {
	Channel
	tx sdk.Tx
}

func (w receiptWriter) Tx() sdk.Tx { return w.tx }

func (w receiptWriter) Close() { w.tx.Rollback() }

func (w receiptWriter) Write(ctx context.Context, batches [][]receipt) ([]stream.BadRow, error) {
	s, err := w.standing(ctx, w.tx)
	if err != nil {
		return nil, err
	}
	providers, err := ledger.Providers(ctx, w.tx, w.Table)
	if err != nil {
		return nil, err
	}
	for _, batch := range batches {
		for _, r := range batch {
			if had := providers[r.Name]; r.origin == s.origin { // one folder or topic may take the receipts of all dimensions
				r.Received, r.Release = max(r.Received, had.Received), max(r.Release, had.Release)
				providers[r.Name] = r.Provider
			}
		}
	}
	for _, p := range providers {
		if err := ledger.PutProvider(ctx, w.tx, p); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (w receiptWriter) Commit(ctx context.Context) (stream.Counts, error) {
	return stream.Counts{}, w.tx.Commit(ctx)
}
