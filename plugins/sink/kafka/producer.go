package kafka

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/compress"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/starload/starload/plugins/kafka/cluster"
)

const (
	// Messages are sent when this much is waiting. With as much on its way, that bounds the sink's memory.
	sendBytes = 8 << 20
	// lookEvery is how often a producer looks for new partitions and leaders.
	lookEvery = 5 * time.Second
)

// producer sends messages to their partitions, while it is given the next. A partition has one batch on its way at a
// time, and none is sent twice: after an error the engine tries again, from the last commit and so in order.
//
// It stands in for kafka-go's Writer, which spends several times as long on each message.
type producer struct {
	cluster *cluster.Cluster
	codec   compress.Codec // or nil
	largest int            // batch

	topic      cluster.Topic
	partitions []int
	looked     time.Time

	waiting [][]*batch // by partition
	size    int
	keyless int // the partition that takes messages without a key, until its batch is full

	life    context.Context
	cancel  context.CancelFunc
	sending chan error // nil unless batches are on their way
}

// look learns the topic's partitions, unless it has just done so or has messages for those that it knows.
func (p *producer) look(ctx context.Context, create bool) error {
	if p.size > 0 || p.sending != nil || time.Since(p.looked) < lookEvery {
		return nil
	}
	topic, err := p.cluster.Describe(ctx, create)
	if err != nil {
		return err
	}
	if len(topic.Leaders) == 0 {
		return p.cluster.Explain(kafka.LeaderNotAvailable)
	}
	p.topic, p.looked, p.partitions = topic, time.Now(), make([]int, len(topic.Leaders))
	for i := range p.partitions {
		p.partitions[i] = i
	}
	p.waiting, p.keyless = make([][]*batch, len(p.partitions)), rand.N(len(p.partitions))
	return nil
}

// add copies a message that is no larger than a batch.
func (p *producer) add(ctx context.Context, m message) error {
	partition := p.keyless
	if m.key != nil {
		partition = kafka.Murmur2Balancer{Consistent: true}.Balance(kafka.Message{Key: m.key}, p.partitions...)
	} else if len(p.waiting[partition]) > 0 && !p.fits(partition, m) {
		partition = p.nextKeyless()
	}
	if !p.fits(partition, m) {
		p.waiting[partition] = append(p.waiting[partition], batches.Get().(*batch))
	}
	last := p.waiting[partition][len(p.waiting[partition])-1]
	before := len(last.records)
	last.add(m)
	if p.size += len(last.records) - before; p.size < sendBytes {
		return nil
	}
	return p.dispatch(ctx)
}

// fits reports whether a partition has a batch with room for a message.
func (p *producer) fits(partition int, m message) bool {
	queue := p.waiting[partition]
	return len(queue) > 0 && len(queue[len(queue)-1].records)+m.size() <= p.largest
}

func (p *producer) nextKeyless() int {
	p.keyless = (p.keyless + 1) % len(p.partitions)
	return p.keyless
}

// dispatch starts to send what is waiting, once all before it has arrived.
func (p *producer) dispatch(ctx context.Context) error {
	if err := p.settle(ctx); err != nil || p.size == 0 {
		return err
	}
	queues, leaders, sending := p.waiting, p.topic.ByLeader(p.topic.Partitions()), make(chan error, 1)
	p.waiting, p.size, p.sending = make([][]*batch, len(queues)), 0, sending
	p.nextKeyless()
	go func() {
		group, ctx := errgroup.WithContext(p.life)
		for leader, led := range leaders {
			group.Go(func() error { return p.send(ctx, leader, led, queues) })
		}
		sending <- group.Wait()
	}()
	return nil
}

// settle waits for the batches that are on their way.
func (p *producer) settle(ctx context.Context) error {
	if p.sending == nil {
		return nil
	}
	select {
	case err := <-p.sending:
		p.sending = nil
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// flush returns once all in-sync replicas have every message.
func (p *producer) flush(ctx context.Context) error {
	if err := p.dispatch(ctx); err != nil {
		return err
	}
	return p.settle(ctx)
}

// close does not wait for messages, since no commit depends on them.
func (p *producer) close() error {
	p.cancel()
	err := p.cluster.Close()
	_ = p.settle(context.Background())
	p.cluster.Transport.CloseIdleConnections() // the sending may have used it since
	return err
}

// send sends the queues of one leader's partitions, a batch of each in every request.
func (p *producer) send(ctx context.Context, leader int32, led []int32, queues [][]*batch) error {
	for round := 0; ; round++ {
		if led = slices.DeleteFunc(led, func(partition int32) bool { return len(queues[partition]) <= round }); len(led) == 0 {
			return nil
		}
		topic := kmsg.ProduceRequestTopic{Topic: p.cluster.Topic}
		for _, partition := range led {
			b := queues[partition][round]
			sealed, err := b.seal(p.codec)
			if err != nil {
				return err
			}
			b.release()
			topic.Partitions = append(topic.Partitions, kmsg.ProduceRequestTopicPartition{Partition: partition, Records: sealed})
		}
		if err := p.produce(ctx, leader, topic); err != nil {
			return err
		}
	}
}

func (p *producer) produce(ctx context.Context, leader int32, topic kmsg.ProduceRequestTopic) error {
	const allReplicas = -1
	response, err := cluster.Ask[*kmsg.ProduceResponse](ctx, p.cluster, leader, &kmsg.ProduceRequest{
		Acks: allReplicas, TimeoutMillis: int32(cluster.Timeout.Milliseconds()), Topics: []kmsg.ProduceRequestTopic{topic},
	})
	if err != nil {
		return err
	}
	taken := 0
	for _, t := range response.Topics {
		for _, answer := range t.Partitions {
			if err := p.cluster.Check(answer.ErrorCode); err != nil {
				return fmt.Errorf("partition %d: %w", answer.Partition, err)
			}
			taken++
		}
	}
	if taken != len(topic.Partitions) {
		return p.cluster.Explain(errors.New("the broker did not answer for every partition"))
	}
	return nil
}
