package conformance

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

func (s Subject) sinkChecks() []Check {
	fields := s.sampleFields()
	delivers := func(name string, commits func() [][]sdk.SinkRows) Check {
		return Check{name, func(ctx context.Context) error { return s.checkDelivery(ctx, commits()) }}
	}
	sample := func(from, rows int) sdk.SinkRows { return numbered(sampleRows(fields, from, rows), from) }
	return []Check{
		delivers("takes every type, and nulls", func() [][]sdk.SinkRows { return [][]sdk.SinkRows{{sample(0, 12)}} }),
		delivers("takes an empty batch, and a commit without rows", func() [][]sdk.SinkRows {
			return [][]sdk.SinkRows{{}, {sample(0, 0)}, {sample(0, 1), sample(1, 0)}}
		}),
		delivers("takes a batch of 50 MB", func() [][]sdk.SinkRows { return [][]sdk.SinkRows{{numbered(largeRows(fields), 0)}} }),
		delivers("commits again and again", func() [][]sdk.SinkRows {
			return [][]sdk.SinkRows{{sample(0, 3), sample(3, 4)}, {sample(7, 1)}, {}, {sample(8, 5)}}
		}),
		{"carries on after a crash", func(ctx context.Context) error { return s.checkRecovery(ctx, sample(0, 5), sample(5, 7)) }},
		whenCancelled(s, func(ctx context.Context, sink sdk.Sink) error {
			_, _, err := flush(ctx, sink, sample(0, 1000))
			return err
		}),
	}
}

func numbered(rows arrow.RecordBatch, from int) sdk.SinkRows {
	numbers := make([]int64, rows.NumRows())
	for i := range numbers {
		numbers[i] = int64(from + i + 1)
	}
	return sdk.SinkRows{Rows: rows, Numbers: numbers, Origin: fmt.Sprintf("conformance-%08x", rand.Uint32())}
}

// flush writes batches and flushes them. It counts the rows that the sink did not reject.
func flush(ctx context.Context, sink sdk.Sink, batches ...sdk.SinkRows) (taken int, receipt string, err error) {
	for _, batch := range batches {
		rows := int(batch.Rows.NumRows())
		err := sink.Write(ctx, batch)
		if rejected, ok := errors.AsType[*sdk.RejectedRows](err); ok {
			if slices.ContainsFunc(rejected.Rows, func(row int) bool { return row < 0 || row >= rows }) {
				return 0, "", fmt.Errorf("it rejects the rows %v of a batch of %d", rejected.Rows, rows)
			}
			rows -= len(rejected.Rows)
		} else if err != nil {
			return 0, "", err
		}
		taken += rows
	}
	receipt, err = sink.Flush(ctx)
	if _, publishes := sink.(sdk.Publisher); err == nil && (receipt != "" && !publishes || !column.IsText([]byte(receipt))) {
		err = fmt.Errorf("it gives the receipt %q, which must be text, and which only a Publisher may give", receipt)
	}
	return taken, receipt, err
}

// publish does what the engine does with a publisher before it writes, or, without discard, after a commit.
func publish(ctx context.Context, sink sdk.Sink, discard bool, receipts ...string) error {
	publisher, ok := sink.(sdk.Publisher)
	if !ok {
		return nil
	}
	for _, receipt := range receipts {
		if receipt == "" {
			continue
		}
		if err := publisher.Publish(ctx, receipt); err != nil {
			return fmt.Errorf("publishing %q: %w", receipt, err)
		}
	}
	if discard {
		return publisher.Discard(ctx)
	}
	return nil
}

// tally returns a function that compares the rows delivered from now on with a range.
func (s Subject) tally() func(when string, least, most int) error {
	if s.Delivered == nil {
		return func(string, int, int) error { return nil }
	}
	before, beforeErr := s.Delivered()
	return func(when string, least, most int) error {
		now, err := s.Delivered()
		if err = errors.Join(beforeErr, err); err == nil && (now-before < least || now-before > most) {
			err = fmt.Errorf("%s, %d rows have been delivered instead of %d", when, now-before, least)
		}
		return err
	}
}

func (s Subject) checkDelivery(ctx context.Context, commits [][]sdk.SinkRows) error {
	delivered, total := s.tally(), 0
	return using(ctx, s, s.newEnv(), func(sink sdk.Sink) error {
		if err := publish(ctx, sink, true); err != nil {
			return err
		}
		for _, batches := range commits {
			taken, receipt, err := flush(ctx, sink, batches...)
			if _, publishes := sink.(sdk.Publisher); publishes && err == nil {
				err = delivered("before Publish", total, total)
			}
			if err != nil {
				return err
			}
			total += taken
			if err := errors.Join(publish(ctx, sink, false, receipt, receipt), delivered("after a commit", total, total)); err != nil {
				return err
			}
		}
		return nil
	})
}

// checkRecovery stops with one batch committed but not published, and another flushed but not committed.
func (s Subject) checkRecovery(ctx context.Context, committed, lost sdk.SinkRows) error {
	delivered, env := s.tally(), s.newEnv()
	var first int
	var receipt string
	err := using(ctx, s, env, func(sink sdk.Sink) (err error) {
		if err = publish(ctx, sink, true); err != nil {
			return err
		}
		if first, receipt, err = flush(ctx, sink, committed); err == nil {
			_, _, err = flush(ctx, sink, lost)
		}
		return err
	})
	if err != nil {
		return err
	}
	return using(ctx, s, env, func(sink sdk.Sink) error {
		if err := publish(ctx, sink, true, receipt); err != nil {
			return err
		}
		second, again, err := flush(ctx, sink, lost)
		if err != nil {
			return err
		}
		most := first + 2*second
		if _, publishes := sink.(sdk.Publisher); publishes {
			most = first + second
		}
		return errors.Join(publish(ctx, sink, true, receipt, again), delivered("after the restart", first+second, most))
	})
}
