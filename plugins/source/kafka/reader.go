package kafka

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/starload/starload/plugins/kafka/cluster"
	"github.com/starload/starload/plugins/kafka/message"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

const (
	// A load ends early at this size, which the engine holds in memory and groups with the loads that queue behind it.
	loadRows  = 128 << 10
	loadBytes = 32 << 20

	// lookEvery is how often a worker looks for new partitions, and at the progress of those that it does not read.
	lookEvery = 5 * time.Second
	// waitingLook replaces it while only other workers' partitions keep this one from having caught up.
	waitingLook = 250 * time.Millisecond
)

// reader is one Read. It works in turns: each surveys the topic and the positions, and then reads a fixed set of
// partitions until that set or the topic may have changed. Nothing that was fetched outlives its turn, because the
// survey resets what the engine compares positions with.
type reader struct {
	*source
	out  sdk.Output
	once bool
	plan *message.Plan

	group              string
	topic              cluster.Topic
	starts, next, ends []int64 // by partition; next runs ahead of the warehouse by what has been sent
	first, goal        []int64 // next and ends when the Read began
	caughtUp           bool
	share              share
	troubled           time.Time // when a fetch last failed

	moved      sdk.Positions // by the open load
	rows, size int
	due        <-chan time.Time // nil unless a load is open
}

func (r *reader) run(ctx context.Context) error {
	if err := r.survey(ctx); err != nil {
		return err
	}
	r.first, r.goal = slices.Clone(r.next), r.ends
	m, alone, err := r.join(ctx, r.group)
	if err != nil {
		return err
	}
	r.member.Store(m)
	r.share = share{alone: alone, patience: 3*r.SessionTimeout + r.CommitEvery, log: r.env.Log}
	for {
		if err := r.turn(ctx, m); err != nil {
			return err
		}
		if err := r.checkpoint(ctx); err != nil || r.once && r.caughtUp {
			return err
		}
		partitions := len(r.next)
		if err := r.survey(ctx); err != nil {
			return err
		}
		// The survey has waited for the commit, so the next owner starts from it.
		if r.share.over() || len(r.next) != partitions {
			r.share.release()
		}
	}
}

// turn returns nil when it is time for another, or the Read is done.
func (r *reader) turn(ctx context.Context, m *member) error {
	mine := r.share.partitions(r.next, r.ends)
	m.mirror(r.positions(mine))
	fetching := r.fetch(ctx, mine)
	defer fetching.stop()
	look, looked := time.NewTicker(waitingLook), time.Now()
	defer look.Stop()
	for {
		if err := r.noteCatchingUp(ctx); err != nil || r.once && r.caughtUp {
			return err
		}
		var err error
		select {
		case batch := <-fetching.batches:
			err = r.send(ctx, fetching.partitions[batch.Origin], batch)
		case <-r.due:
			err = r.checkpoint(ctx)
		case err := <-fetching.failed:
			return r.forgive(ctx, err)
		case t := <-m.terms:
			if r.share.begin(t); !slices.Equal(t.partitions, mine) {
				return nil
			}
		case <-r.share.ended():
			return nil
		case err = <-m.failed:
		case <-look.C:
			due := time.Since(looked) >= lookEvery
			if len(mine) < len(r.next) && (due || !r.caughtUp && r.reached(mine)) {
				return nil
			}
			if due {
				if looked = time.Now(); r.topicChanged(ctx) {
					return nil
				}
			}
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
	}
}

func (r *reader) topicChanged(ctx context.Context) bool {
	now, err := r.cluster.Describe(ctx, false)
	return err != nil || now.ID != r.topic.ID || !slices.Equal(now.Leaders, r.topic.Leaders)
}

// forgive lets a new turn deal with a failure that may pass, such as a leader that has moved. If they come in a row,
// the engine backs off. Either way, what was read before the failure commits.
func (r *reader) forgive(ctx context.Context, failure error) error {
	if sdk.IsRetry(failure) && time.Since(r.troubled) > lookEvery {
		r.troubled = time.Now()
		r.env.Log.Debug("fetching again", "error", failure)
		return nil
	}
	return errors.Join(r.checkpoint(ctx), failure)
}

// reached reports whether the partitions are at the ends that they had when the Read began.
func (r *reader) reached(partitions []int32) bool {
	return !slices.ContainsFunc(partitions, r.behind)
}

func (r *reader) behind(p int32) bool {
	return int(p) < len(r.goal) && r.next[p] < min(r.goal[p], r.ends[p])
}

// noteCatchingUp counts every partition, whoever reads it: facts must not start on a part of a dimension.
func (r *reader) noteCatchingUp(ctx context.Context) error {
	if r.caughtUp || !r.reached(r.topic.Partitions()) {
		return nil
	}
	r.caughtUp = true
	r.plan.WarnOfEmptyFields()
	if err := r.checkpoint(ctx); err != nil || r.once {
		return err
	}
	return r.out.CaughtUp(ctx)
}

// send takes a batch whose Done is its partition's next offset. It may have no rows.
func (r *reader) send(ctx context.Context, partition int32, batch *sdk.Batch) error {
	if err := r.begin(ctx); err != nil {
		return err
	}
	r.move(partition, batch.Done)
	if batch.Rows.NumRows() == 0 {
		return nil
	}
	batch.Done = 0
	for p := 0; !r.caughtUp && p < min(len(r.goal), len(r.next)); p++ {
		batch.Done += max(min(r.next[p], r.goal[p])-r.first[p], 0)
		batch.Total += r.goal[p] - r.first[p]
	}
	r.rows += int(batch.Rows.NumRows())
	r.size += column.Size(batch.Rows.Columns()...) + column.Size(batch.Records)
	if err := r.out.Send(ctx, batch); err != nil || r.rows < loadRows && r.size < loadBytes {
		return err
	}
	return r.checkpoint(ctx)
}

func (r *reader) begin(ctx context.Context) error {
	if r.due != nil {
		return nil
	}
	r.due = time.After(r.CommitEvery)
	return r.out.Begin(ctx, sdk.Load{Name: r.Topic})
}

// checkpoint ends the load, if anything has moved.
func (r *reader) checkpoint(ctx context.Context) error {
	if len(r.moved) == 0 {
		return nil
	}
	if err := r.begin(ctx); err != nil {
		return err
	}
	moved := r.moved
	r.moved, r.rows, r.size, r.due = sdk.Positions{}, 0, 0, nil
	return r.out.Checkpoint(ctx, moved)
}
