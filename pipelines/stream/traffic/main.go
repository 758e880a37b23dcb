// Traffic writes made-up customers and sales to the topics of the pipeline beside it.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
)

const (
	customers = 500
	beat      = 100 * time.Millisecond
)

var cities = []string{"Harrogate", "Hull", "Leeds", "Ripon", "Whitby", "York"}

func main() {
	rate := flag.Int("rate", 1000, "sales a second")
	lasting := flag.Duration("for", time.Minute, "how long to go on")
	flag.Parse()
	shop := cmp.Or(os.Getenv("SHOP"), "shop")
	s := &store{customers: shop + ".customers", sales: shop + ".sales", writer: &kafka.Writer{
		Addr:         kafka.TCP(strings.Split(cmp.Or(os.Getenv("BROKERS"), "localhost:9092"), ",")...),
		RequiredAcks: kafka.RequireAll, Balancer: kafka.Murmur2Balancer{}, BatchSize: 10_000, BatchTimeout: 5 * time.Millisecond,
		AllowAutoTopicCreation: true, // or it would go by its memory of the topics as missing
	}}
	sold, err := s.trade(context.Background(), *rate, *lasting)
	if err = errors.Join(err, s.writer.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(sold, "sales")
}

type store struct {
	customers, sales string // the topics
	writer           *kafka.Writer
}

func (s *store) trade(ctx context.Context, rate int, lasting time.Duration) (sold int, err error) {
	created, err := (&kafka.Client{Addr: s.writer.Addr}).CreateTopics(ctx, &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{
		{Topic: s.customers, NumPartitions: 2, ReplicationFactor: -1}, {Topic: s.sales, NumPartitions: 4, ReplicationFactor: -1},
	}})
	if err != nil {
		return 0, err
	}
	for _, err := range created.Errors {
		if err != nil && !errors.Is(err, kafka.TopicAlreadyExists) {
			return 0, err
		}
	}
	// A tenth of the customers are known only once they move, so their sales get placeholders.
	var messages []kafka.Message
	for customer := range customers * 9 / 10 {
		messages = append(messages, s.move(customer, time.Now()))
	}
	ticks := time.Tick(beat)
	for elapsed := beat; elapsed <= lasting; elapsed += beat {
		now := <-ticks
		// Word of a move comes up to five seconds late, so sales that are loaded get re-keyed.
		messages = append(messages, s.move(rand.N(customers), now.Add(-rand.N(5*time.Second))))
		for ; sold < int(float64(rate)*elapsed.Seconds()); sold++ {
			messages = append(messages, s.sale(rand.N(customers), now))
		}
		if err := s.writer.WriteMessages(ctx, messages...); err != nil {
			return sold, err
		}
		messages = nil
	}
	return sold, nil
}

func (s *store) move(customer int, at time.Time) kafka.Message {
	return message(s.customers, customer, `"city": %q, "moved_at": %q`, cities[rand.N(len(cities))], at.Format(time.RFC3339Nano))
}

func (s *store) sale(customer int, at time.Time) kafka.Message {
	return message(s.sales, customer, `"amount": %d.%02d, "sold_at": %q`, rand.N(100), rand.N(100), at.Format(time.RFC3339Nano))
}

// message returns a JSON object of the customer's id, which is also its key, and further fields.
func message(topic string, customer int, fields string, values ...any) kafka.Message {
	id := fmt.Sprintf("C%03d", customer)
	return kafka.Message{Topic: topic, Key: []byte(id), Value: fmt.Appendf(nil, `{"customer_id": %q, %s}`, id, fmt.Sprintf(fields, values...))}
}
