package kafka

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/kafka/cluster"
	"github.com/starload/starload/sdk"
)

// A broker exceeds these sizes only to return one whole record batch.
const (
	partitionBytes = 4 << 20
	fetchBytes     = 16 << 20 // from all brokers together
	// Once it has caught up, a fetch waits a little for this much, since small batches cost more for each row.
	worthFetching = 1 << 20
	longestWait   = 200 * time.Millisecond
)

// fetching is a turn's supply of batches. Each partition's come in order, with the offset that follows them as Done.
type fetching struct {
	batches    chan *sdk.Batch
	failed     chan error       // after the batches that came before the failure
	partitions map[string]int32 // by a batch's Origin
	stop       func()
}

func (r *reader) fetch(ctx context.Context, partitions []int32) *fetching {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	f := &fetching{
		batches: make(chan *sdk.Batch), failed: make(chan error, 1), partitions: map[string]int32{},
		stop: func() { cancel(); running.Wait() },
	}
	// Decoding ends at its first error, and then waits for the tasks to end.
	drawing, stopDrawing := context.WithCancel(ctx)
	tasks, leaders := make(chan format.Task, 2), r.topic.ByLeader(partitions)
	for leader, led := range leaders {
		b := &fetcher{
			cluster: r.cluster, topicID: r.topic.ID, leader: leader, tasks: tasks,
			wait: min(max(r.CommitEvery/5, 10*time.Millisecond), longestWait), bytes: max(fetchBytes/len(leaders), worthFetching),
		}
		for _, p := range led {
			c := &cursor{plan: r.plan, partition: p, origin: r.origin(p), next: r.next[p], limit: math.MaxInt64}
			if r.behind(p) {
				c.goal = r.goal[p]
			}
			if f.partitions[c.origin] = p; r.once {
				c.limit = c.goal
			}
			b.cursors = append(b.cursors, c)
		}
		running.Go(func() {
			if err := b.run(ctx); err != nil {
				_ = put(ctx, tasks, format.Fail(err)) // if the turn is over, so is the failure
			}
		})
	}
	running.Go(func() {
		defer stopDrawing()
		f.failed <- format.Parallel(ctx, func(yield func(format.Task) bool) {
			for {
				select {
				case task := <-tasks:
					if !yield(stopping(task, stopDrawing)) {
						return
					}
				case <-drawing.Done():
					return
				}
			}
		}, func(batch *sdk.Batch) error { return put(ctx, f.batches, batch) })
	})
	return f
}

// stopping returns a task that calls stop if it fails.
func stopping(task format.Task, stop func()) format.Task {
	return func(emit format.Emit) error {
		err := task(emit)
		if err != nil {
			stop()
		}
		return err
	}
}

func put[T any](ctx context.Context, to chan<- T, value T) error {
	select {
	case to <- value:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// fetcher fetches the partitions that one broker leads, ahead of their decoding.
type fetcher struct {
	cluster *cluster.Cluster
	topicID [16]byte
	leader  int32
	cursors []*cursor
	wait    time.Duration
	bytes   int
	tasks   chan<- format.Task
}

func (f *fetcher) run(ctx context.Context) error {
	for {
		if f.cursors = slices.DeleteFunc(f.cursors, func(c *cursor) bool { return c.next >= c.limit }); len(f.cursors) == 0 {
			return nil
		}
		response, err := cluster.Ask[*kmsg.FetchResponse](ctx, f.cluster, f.leader, f.request())
		if err != nil {
			return err
		}
		if err := f.cluster.Check(response.ErrorCode); err != nil {
			return err
		}
		for _, topic := range response.Topics {
			for _, fetched := range topic.Partitions {
				if err := f.take(ctx, fetched); err != nil {
					return err
				}
			}
		}
	}
}

func (f *fetcher) request() *kmsg.FetchRequest {
	req := kmsg.NewPtrFetchRequest()
	req.ReplicaID, req.IsolationLevel = -1, cluster.ReadCommitted
	req.MaxWaitMillis, req.MinBytes, req.MaxBytes = int32(f.wait.Milliseconds()), worthFetching, int32(f.bytes)
	// By its id, a topic that was created anew is an error instead of other messages at the same offsets.
	topic := kmsg.FetchRequestTopic{Topic: f.cluster.Topic, TopicID: f.topicID}
	for _, c := range f.cursors {
		wanted := kmsg.NewFetchRequestTopicPartition()
		wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = c.partition, c.next, partitionBytes
		if topic.Partitions = append(topic.Partitions, wanted); c.next < c.goal {
			req.MinBytes = 1
		}
	}
	req.Topics = []kmsg.FetchRequestTopic{topic}
	return req
}

func (f *fetcher) take(ctx context.Context, fetched kmsg.FetchResponseTopicPartition) error {
	i := slices.IndexFunc(f.cursors, func(c *cursor) bool { return c.partition == fetched.Partition })
	if i < 0 {
		return nil
	}
	c := f.cursors[i]
	if err := f.cluster.Check(fetched.ErrorCode); err != nil {
		return fmt.Errorf("partition %d: %w", c.partition, err)
	}
	chunks, err := c.advance(fetched)
	if len(chunks) > 0 { // the broker fills a response in order, so those that got nothing go first next time
		f.cursors = append(slices.Delete(f.cursors, i, i+1), c)
	}
	for _, chunk := range chunks {
		if err := put(ctx, f.tasks, func(emit format.Emit) error { return chunk.decode(ctx, emit) }); err != nil {
			return err
		}
	}
	return err
}
