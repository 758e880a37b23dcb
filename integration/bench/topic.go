package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const partitions = 4

// topic is generated input in Kafka: a message for each row of a file.
type topic struct {
	name     string
	messages file
}

// topicPrefix begins the names of the topics that belong to one .bench folder.
func (b *bench) topicPrefix() string { return "starload-bench-" + digest([]byte(b.home)) + "-" }

func (b *bench) topic(messages file) topic {
	return topic{b.topicPrefix() + messages.path(""), messages}
}

// source is the topic as a pipeline file names it.
func (b *bench) source(t topic) string {
	return fmt.Sprintf("{plugin: kafka, brokers: %q, topic: %s}", b.brokers, t.name)
}

// producer writes to one topic, and remembers a failure.
type producer struct {
	*kgo.Client
	topic
	failure atomic.Pointer[error]
}

func (b *bench) producer(t topic) (*producer, error) {
	if b.brokers == "" {
		return nil, errors.New("set STARLOAD_TEST_KAFKA, or use `go tool task bench`")
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(strings.Split(b.brokers, ",")...), kgo.DefaultProduceTopic(t.name),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MaxBufferedRecords(100_000),
		kgo.MetadataMinAge(50*time.Millisecond), kgo.UnknownTopicRetries(-1), kgo.RecordDeliveryTimeout(2*time.Minute))
	return &producer{Client: client, topic: t}, err
}

// send begins to write message i. The partitions take turns, a hundred messages at a time.
func (p *producer) send(ctx context.Context, i int) {
	p.Produce(ctx, &kgo.Record{Value: p.messages.row(make([]byte, 0, 256), i), Partition: int32(i / 100 % partitions)}, func(_ *kgo.Record, err error) {
		if err != nil {
			p.failure.Store(&err)
		}
	})
}

// flush waits until the broker has all that was sent.
func (p *producer) flush(ctx context.Context) error {
	err := p.Flush(ctx)
	if failure := p.failure.Load(); failure != nil {
		return *failure
	}
	return err
}

// createTopic makes a producer's topic anew, empty.
func (b *bench) createTopic(ctx context.Context, p *producer) error {
	if err := b.deleteTopics(ctx, p.name); err != nil {
		return err
	}
	_, err := kadm.NewClient(p.Client).CreateTopic(ctx, partitions, -1, nil, p.name)
	return err
}

func (b *bench) emptyTopic(ctx context.Context, t topic) error {
	p, err := b.producer(t)
	if err != nil {
		return err
	}
	defer p.Close()
	return b.createTopic(ctx, p)
}

// drain writes a topic's values to a file, a line for each.
func (b *bench) drain(ctx context.Context, t topic, path string) error {
	p, err := b.producer(t)
	if err != nil {
		return err
	}
	defer p.Close()
	var lines []byte
	p.AddConsumeTopics(t.name)
	for left := p.held(ctx); left > 0; {
		fetched := p.PollFetches(ctx)
		if err := fetched.Err(); err != nil {
			return err
		}
		fetched.EachRecord(func(r *kgo.Record) { lines = append(append(lines, r.Value...), '\n') })
		left -= fetched.NumRecords()
	}
	return os.WriteFile(path, lines, 0o644)
}

// held counts the topic's messages. It is 0 if there is no such topic, or the broker cannot say.
func (p *producer) held(ctx context.Context) (messages int) {
	admin := kadm.NewClient(p.Client)
	starts, startsErr := admin.ListStartOffsets(ctx, p.name)
	ends, endsErr := admin.ListEndOffsets(ctx, p.name)
	if errors.Join(startsErr, endsErr) == nil {
		ends.Each(func(end kadm.ListedOffset) { messages += int(end.Offset - starts[p.name][end.Partition].Offset) })
	}
	return messages
}

// ensureTopic fills a topic, unless it holds all its messages already.
func (b *bench) ensureTopic(ctx context.Context, t topic) error {
	p, err := b.producer(t)
	if err != nil {
		return err
	}
	defer p.Close()
	if p.held(ctx) == t.messages.rows {
		return nil
	}
	if err := b.createTopic(ctx, p); err != nil {
		return err
	}
	for i := range t.messages.rows {
		p.send(ctx, i)
	}
	return p.flush(ctx)
}

func (b *bench) deleteTopics(ctx context.Context, prefix string) error {
	p, err := b.producer(topic{})
	if err != nil {
		return err
	}
	defer p.Close()
	admin := kadm.NewClient(p.Client)
	all, err := admin.ListTopics(ctx)
	doomed := slices.DeleteFunc(all.Names(), func(name string) bool { return !strings.HasPrefix(name, prefix) })
	if err != nil || len(doomed) == 0 {
		return err
	}
	deleted, err := admin.DeleteTopics(ctx, doomed...)
	return errors.Join(err, deleted.Error())
}
