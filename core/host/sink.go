package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/wire"
)

type sink struct {
	*child
	client wire.SinkClient
	write  *exchange[wire.WriteRequest, wire.Outcome]
}

type publishingSink struct{ sink }

func newSink(c *child, opened *wire.OpenResponse) sdk.Sink {
	client := wire.NewSinkClient(c.conn)
	s := sink{c, client, newExchange(c, "Write", client.Write)}
	if opened.Publisher {
		return publishingSink{s}
	}
	return s
}

// Write waits for the child's answer, which may reject some of these very rows.
func (s sink) Write(ctx context.Context, rows sdk.SinkRows) error {
	encoded, err := wire.Encode(rows.Rows, wire.Integers(wire.Number, slices.Clone(rows.Numbers)), wire.Extra{Field: wire.Delete, Values: rows.Deletes})
	if err != nil {
		return err
	}
	outcome, err := s.write.do(ctx, &wire.WriteRequest{Arrow: encoded, Origin: strings.ToValidUTF8(rows.Origin, "\uFFFD"), Key: rows.Key})
	if err != nil {
		return err
	}
	if outcome.Error.GetSeverity() != wire.Error_REJECT {
		return s.reported(outcome.Error)
	}
	rejected := &sdk.RejectedRows{Reason: s.journal.redact(storable(outcome.Error.Message))}
	for _, row := range slices.Compact(slices.Sorted(slices.Values(outcome.Error.Rows))) {
		if row < 0 || row >= rows.Rows.NumRows() {
			return s.wrong("a wrong answer", fmt.Errorf("it rejects row %d of a batch of %d", row, rows.Rows.NumRows()))
		}
		rejected.Rows = append(rejected.Rows, int(row))
	}
	return rejected
}

func (s sink) Flush(ctx context.Context) (string, error) {
	flushed, err := call(ctx, s.child, "Flush", s.client.Flush, &wire.Empty{})
	if strings.ContainsRune(flushed.GetReceipt(), 0) {
		return "", s.wrong("a wrong receipt", errors.New("it holds a NUL"))
	}
	return flushed.GetReceipt(), err
}

func (s publishingSink) Publish(ctx context.Context, receipt string) error {
	_, err := call(ctx, s.child, "Publish", s.client.Publish, &wire.PublishRequest{Receipt: receipt})
	return err
}

func (s publishingSink) Discard(ctx context.Context) error {
	_, err := call(ctx, s.child, "Discard", s.client.Discard, &wire.Empty{})
	return err
}
