// Package notify sends a pipeline's events once they have committed.
package notify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/outlet"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Notifier sends each event to each sink, at least once.
type Notifier struct {
	Warehouse sdk.Warehouse
	Sinks     []pipeline.Block
	Env       sdk.Env

	sent map[delivery]bool // so that one sink's outage does not repeat events in the others
}

type delivery struct {
	sink  int
	event string
}

// Pass sends the events that are waiting, and forgets them once every sink has them.
func (n *Notifier) Pass(ctx context.Context) error {
	if n.sent == nil {
		n.sent = map[delivery]bool{}
	}
	err := ledger.Transact(ctx, n.Warehouse, func(tx sdk.Tx) error {
		var events []ledger.Event
		err := ledger.Transact(ctx, n.Warehouse, func(read sdk.Tx) (err error) { // tx stays idle while a sink takes its time
			events, err = ledger.Events(ctx, read, n.Env.Pipeline)
			return err
		})
		slices.SortStableFunc(events, func(a, b ledger.Event) int { return a.At.Compare(b.At) })
		for i := range n.Sinks {
			err = errors.Join(err, n.send(ctx, i, events))
		}
		if err != nil {
			return err
		}
		return ledger.RemoveEvents(ctx, tx, events)
	}, sdk.Lock{Name: "events of " + n.Env.Pipeline})
	if err != nil {
		return fmt.Errorf("notify: %w; the events are kept for the next try", err)
	}
	clear(n.sent)
	return nil
}

func (n *Notifier) send(ctx context.Context, sink int, events []ledger.Event) error {
	events = slices.DeleteFunc(slices.Clone(events), func(e ledger.Event) bool { return n.sent[delivery{sink, e.ID}] })
	if len(events) == 0 {
		return nil
	}
	err := outlet.Send(ctx, n.Sinks[sink], n.Env, func(out *outlet.Outlet) error {
		for _, e := range events {
			err := out.Write(ctx, e.ID, row(e))
			if refused, ok := errors.AsType[*sdk.RejectedRows](err); ok { // it would be refused for ever
				n.Env.Log.Warn("a notification was refused", "event", e.Kind, "table", e.Table, "reason", refused.Reason)
			} else if err != nil {
				return err
			}
		}
		return nil
	})
	for _, e := range events {
		n.sent[delivery{sink, e.ID}] = err == nil
	}
	return err
}

var fields = []column.Field{
	{Name: "id", Type: column.Text.Type()},
	{Name: "at", Type: column.Timestamp.Type()},
	{Name: "pipeline", Type: column.Text.Type()},
	{Name: "table", Type: column.Text.Type()},
	{Name: "event", Type: column.Text.Type()},
	{Name: "rows", Type: column.BigInt.Type()},
	{Name: "release", Type: column.BigInt.Type()},
	{Name: "input", Type: column.Text.Type()},
}

func row(e ledger.Event) arrow.RecordBatch {
	release, input := column.Nulls(column.BigInt.Type(), 1), column.Nulls(column.Text.Type(), 1)
	if e.Release != 0 {
		release = column.Ints(column.BigInt, e.Release)
	}
	if e.Input != "" {
		input = column.Texts(e.Input)
	}
	return column.Record(fields, column.Texts(e.ID), column.Ints(column.Timestamp, e.At.UnixMicro()), column.Texts(e.Pipeline),
		column.Texts(e.Table), column.Texts(e.Kind), column.Ints(column.BigInt, e.Rows), release, input)
}
