// Package kafka is the sink that writes facts to a topic as JSON, at least once.
package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/segmentio/kafka-go/compress"
	"github.com/segmentio/kafka-go/compress/snappy"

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

type sink struct {
	env sdk.Env
	producer
}

func open(ctx context.Context, env sdk.Env, settings Settings) (_ sdk.Sink, err error) {
	s := &sink{env: env, producer: producer{largest: settings.MaxMessageBytes}}
	if s.codec, err = codecOf(settings.Compression); err != nil {
		return nil, err
	}
	if s.cluster, err = settings.Open(env); err != nil {
		return nil, err
	}
	s.life, s.cancel = context.WithCancel(context.Background())
	if err := s.look(ctx, !env.DryRun); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// codecOf returns nil for none.
func codecOf(name string) (compress.Codec, error) {
	if name == "snappy" { // the library's default level is much slower, and packs only a little tighter
		return &snappy.Codec{Compression: snappy.FasterCompression}, nil
	}
	var compression compress.Compression
	err := compression.UnmarshalText([]byte(name))
	return compression.Codec(), err
}

func (s *sink) Write(ctx context.Context, rows sdk.SinkRows) error {
	e, err := newEncoder(s.env, rows)
	if err != nil {
		return err
	}
	if err := s.look(ctx, true); err != nil {
		return err
	}
	var tooLarge []int
	for row := range int(rows.Rows.NumRows()) {
		if m := e.message(row); m.size() > s.largest {
			tooLarge = append(tooLarge, row)
		} else if err := s.add(ctx, m); err != nil {
			return err
		}
	}
	if tooLarge != nil {
		return &sdk.RejectedRows{Rows: tooLarge, Reason: fmt.Sprintf("its message is larger than max_message_bytes, %d", s.largest)}
	}
	return nil
}

func (s *sink) Flush(ctx context.Context) (string, error) { return "", s.flush(ctx) }

func (s *sink) Close() error { return s.close() }
