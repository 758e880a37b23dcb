// Package kafka is the sink that writes facts to a topic as JSON, at least once.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/starload/starload/plugins/kafka/cluster"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// Settings are those of a Kafka sink.
type Settings struct {
	cluster.Settings

	Compression     string `default:"snappy" oneof:"none gzip snappy lz4 zstd" help:"how to compress batches of messages"`
	MaxMessageBytes int    `default:"1000000" help:"the largest batch to send, at most the topic's max.message.bytes; a larger row is a bad row"`
}

// Validate implements the method that package settings describes.
func (s Settings) Validate() []settings.Problem {
	if s.MaxMessageBytes < 1024 {
		return []settings.Problem{{Path: []string{"max_message_bytes"}, Message: "must be at least 1024"}}
	}
	return nil
}

// Plugin describes the Kafka sink.
func Plugin() sdk.Plugin {
	return sdk.NewSink("kafka", "writes facts to a Kafka topic as JSON, at least once", open)
}

// idHeader names the header that is the same each time that a row is sent.
const idHeader = "starload-id"

const (
	// framing is more than Kafka adds to a message's key, value and id, alone in a batch.
	framing = 200
	// Messages are sent when this much is waiting, which bounds the sink's memory.
	sendBytes = 8 << 20
	// The writer sets aside room for this many messages in every batch, however few it gets.
	batchMessages = 4096
)

type sink struct {
	cluster *cluster.Cluster
	writer  *kafka.Writer
	stream  string
	largest int

	waiting []kafka.Message
	size    int
}

func open(ctx context.Context, env sdk.Env, s Settings) (sdk.Sink, error) {
	var compression kafka.Compression
	if err := compression.UnmarshalText([]byte(s.Compression)); err != nil {
		return nil, err
	}
	c, err := s.Open(env)
	if err != nil {
		return nil, err
	}
	if _, err := c.Describe(ctx, !env.DryRun); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return &sink{cluster: c, stream: env.Pipeline + "/" + env.Stream + "/", largest: s.MaxMessageBytes, writer: &kafka.Writer{
		Addr: kafka.TCP(c.Brokers...), Topic: s.Topic, Transport: c.Transport, Compression: compression,
		RequiredAcks: kafka.RequireAll, Balancer: kafka.Murmur2Balancer{}, WriteTimeout: cluster.Timeout,
		BatchSize: batchMessages, BatchBytes: int64(s.MaxMessageBytes - framing/2), BatchTimeout: time.Millisecond,
		MaxAttempts:            1,    // the engine tries again, from the last commit and so in order
		AllowAutoTopicCreation: true, // which also has it look past the transport's memory of the topic as missing
	}}, nil
}

func (s *sink) Write(ctx context.Context, rows sdk.SinkRows) error {
	e, err := newEncoder(rows, s.stream)
	if err != nil {
		return err
	}
	var tooLarge []int
	for row := range int(rows.Rows.NumRows()) {
		m := e.message(row)
		size := len(m.Key) + len(m.Value) + len(m.Headers[0].Value) + framing
		if size > s.largest {
			tooLarge = append(tooLarge, row)
			continue
		}
		if s.waiting, s.size = append(s.waiting, m), s.size+size; s.size >= sendBytes {
			if _, err := s.Flush(ctx); err != nil {
				return err
			}
		}
	}
	if tooLarge != nil {
		return &sdk.RejectedRows{Rows: tooLarge, Reason: fmt.Sprintf("its message is larger than max_message_bytes, %d", s.largest)}
	}
	return nil
}

func (s *sink) Flush(ctx context.Context) (string, error) {
	err := s.writer.WriteMessages(ctx, s.waiting...)
	s.waiting, s.size = nil, 0
	if err != nil && ctx.Err() != nil {
		return "", ctx.Err()
	}
	if each, ok := errors.AsType[kafka.WriteErrors](err); ok {
		err = each[slices.IndexFunc(each, func(err error) bool { return err != nil })]
	}
	return "", s.cluster.Explain(err)
}

// Close hangs up first, since the writer would wait for messages that no commit depends on.
func (s *sink) Close() error {
	err := errors.Join(s.cluster.Close(), s.writer.Close())
	s.cluster.Transport.CloseIdleConnections() // the writer may have used it since
	return err
}
