// Produce sends each line of a file to a topic: produce BROKERS TOPIC FILE. All in-sync replicas acknowledge.
package main

import (
	"bytes"
	"context"
	"log"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

func main() {
	if err := produce(context.Background(), os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func produce(ctx context.Context, brokers, topic, path string) error {
	lines, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(strings.Split(brokers, ",")...), kgo.DefaultProduceTopic(topic), kgo.MaxBufferedRecords(100_000))
	if err != nil {
		return err
	}
	defer client.Close()
	sent := kgo.AbortingFirstErrPromise(client)
	for line := range bytes.Lines(lines) {
		client.Produce(ctx, &kgo.Record{Value: line[:len(line)-1]}, sent.Promise())
	}
	return sent.Err()
}
