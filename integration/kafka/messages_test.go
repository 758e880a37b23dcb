package kafka_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/plugins/format"
)

var march = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

// forever keeps the broker from expiring messages that are dated in the past.
const forever = "retention.ms=-1"

// dated returns a message of a day in March. An empty value makes a tombstone.
func dated(day int, key, value string) *kgo.Record {
	r := &kgo.Record{Key: []byte(key), Timestamp: march.AddDate(0, 0, day-1)}
	if value != "" {
		r.Value = []byte(value)
	}
	return r
}

// expectRejects checks the bad rows: by offset, a part of the reason.
func expectRejects(p *harness.Project, topic *harness.Topic, reasons map[int]string) {
	p.T.Helper()
	rejects := p.Query(`select "position", reason from _starload_rejects`)
	require.Len(p.T, rejects, len(reasons), rejects)
	for offset, reason := range reasons {
		require.True(p.T, slices.ContainsFunc(rejects, func(row string) bool {
			return strings.HasPrefix(row, fmt.Sprintf("%s/0:%d|", topic.Name, offset)) && strings.Contains(row, reason)
		}), "offset %d is not set aside for %q: %q", offset, reason, rejects)
	}
}

func TestBadMessagesAreSetAside(t *testing.T) {
	everyWay(t, func(t *testing.T, p *harness.Project) {
		topic := harness.NewTopic(t, 1)
		p.Pipeline(numbers(topic.Block()))
		deep := `{"n": 1, "x": ` + strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000) + "}"
		topic.Produce(`{"n": 0}`, `{"n": `, "\xff\x00", `[1]`, `{"n": "two"}`, `{"m": 3}`, deep)
		topic.Send(&kgo.Record{Value: []byte{}}, &kgo.Record{Key: []byte("a tombstone, with nothing to delete")})
		topic.Produce(`{"n": 1}`)
		p.Do(3, "run", "--once")
		p.Run("--once")
		p.Expect(tally, eachOnce(2))
		expectRejects(p, topic, map[int]string{
			1: "not JSON", 2: "not JSON", 3: "not a JSON object", 4: `"two"`, 5: "none of the fields", 6: "nests more than", 7: "empty",
		})
		p.Expect(`select record from _starload_rejects where reason like '%two%' or "position" like '%:2'`, `{"n": "two"}`, `\xff\x00`)
	})
}

func TestAnOversizedMessageIsSetAside(t *testing.T) {
	t.Parallel()
	p, topic := harness.Postgres(t), harness.NewTopic(t, 1, "max.message.bytes=20000000")
	p.Pipeline(numbers(topic.Block()))
	client := topic.NewClient(
		kgo.ProducerBatchCompression(kgo.Lz4Compression()), kgo.ProducerBatchMaxBytes(2*format.MaxRecord), kgo.BrokerMaxWriteBytes(4*format.MaxRecord),
		kgo.BrokerMaxReadBytes(4*format.MaxRecord))
	defer client.Close()
	padded := func(n, size int) *kgo.Record {
		return kgo.StringRecord(fmt.Sprintf(`{"n": %d, "x": "%s"}`, n, strings.Repeat("x", size)))
	}
	require.NoError(t, client.ProduceSync(t.Context(), padded(0, 1), padded(-1, format.MaxRecord), padded(1, 1)).FirstErr())
	plain := topic.NewClient(kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(20_000_000))
	defer plain.Close()
	require.NoError(t, plain.ProduceSync(t.Context(), padded(2, 17<<20)).FirstErr()) // more than a fetch asks for
	p.Do(3, "run", "--once")
	p.Expect(tally, eachOnce(3))
	expectRejects(p, topic, map[int]string{1: "64 MiB"})
}

func TestTheEnvelopeGivesFields(t *testing.T) {
	everyWay(t, func(t *testing.T, p *harness.Project) {
		topic := harness.NewTopic(t, 1, forever)
		p.Pipeline(`
facts:
  n:
    source: ` + topic.Block() + `
    columns:
      n: int
      k: {type: text, from: _key}
      region: {type: text, from: _key.region}
      trace: {type: int, from: _headers.trace-id}
      sent: {type: timestamp, from: _timestamp}
      part: {type: int, from: _partition}
      place: {type: bigint, from: _offset}`)
		first, keyless := dated(1, "plain", `{"n": 1}`), dated(3, "", `{"n": 3}`)
		first.Headers, keyless.Key = []kgo.RecordHeader{{Key: "trace-id", Value: []byte("6")}, {Key: "trace-id", Value: []byte("7")}}, nil
		topic.Send(first, dated(2, `{"region": "north"}`, `{"n": 2}`), keyless)
		p.Run("--once")
		p.Expect("select n, k, region, trace, sent, part, place from fact_n",
			"1|plain|∅|7|2026-03-01|0|0", `2|{"region":"north"}|north|∅|2026-03-02|0|1`, "3|∅|∅|∅|2026-03-03|0|2")
	})
}

func TestTheBrokersTimeCountsWhereTheTopicSaysSo(t *testing.T) {
	t.Parallel()
	p, topic := harness.Postgres(t), harness.NewTopic(t, 1, "message.timestamp.type=LogAppendTime")
	p.Pipeline("facts: {n: {source: " + topic.Block() + ", columns: {n: int, sent: {type: timestamp, from: _timestamp}}}}")
	topic.Send(&kgo.Record{Value: []byte(`{"n": 1}`), Timestamp: time.Unix(1000, 0)})
	p.Run("--once")
	p.Expect("select n from fact_n where sent > now() - interval '1 hour'", "1")
}

func TestTombstonesDelete(t *testing.T) {
	everyWay(t, func(t *testing.T, p *harness.Project) {
		customers, prices, orders := harness.NewTopic(t, 2, forever), harness.NewTopic(t, 2, forever), harness.NewTopic(t, 2, forever)
		p.Pipeline(`
dimensions:
  customer: {source: ` + customers.Block() + `, key: id, columns: {id: text, city: text}}
  price:
    source: ` + prices.Block() + `
    key: [shop, item]
    changed_at: since
    columns: {shop: int, item: text, cents: int}
facts:
  order: {source: ` + orders.Block("key_format: integer") + `, key: n, columns: {n: int, state: text}}`)
		customers.Send(dated(1, "a", `{"id": "a", "city": "Leeds"}`), dated(2, "a", ""), dated(3, "a", `{"id": "a", "city": "York"}`))
		const tea = `{"shop": 1, "item": "tea"}`
		prices.Send(dated(2, tea, `{"shop": 1, "item": "tea", "cents": 90, "since": "2026-03-01"}`), dated(5, tea, ""))
		const one, two = "\x00\x00\x00\x01", "\x00\x00\x00\x02"
		orders.Send(dated(1, one, `{"n": 1, "state": "new"}`), dated(1, two, `{"n": 2, "state": "new"}`), dated(2, one, ""))
		p.Run("--once")
		p.Expect("select id, city, valid_from, valid_to from dim_customer where customer_key > 0",
			"a|Leeds|2026-03-01|2026-03-02", "a|York|2026-03-03|9999-12-31")
		p.Expect("select shop, item, cents, valid_from, valid_to from dim_price where price_key > 0", "1|tea|90|2026-03-01|2026-03-05")
		p.Expect("select n, state from fact_order", "2|new")
	})
}

func TestATombstoneTakesTheSequenceOfWhatItDeletes(t *testing.T) {
	everyWay(t, func(t *testing.T, p *harness.Project) {
		topic := harness.NewTopic(t, 1, forever)
		p.Pipeline("facts: {order: {source: " + topic.Block() + ", key: id, sequence: v, columns: {id: {type: text, from: _key}, v: int}}}")
		topic.Send(dated(1, "stored", `{"v": 2}`), dated(1, "back", `{"v": 2}`))
		p.Run("--once")
		topic.Send(dated(2, "stored", ""), dated(2, "back", ""), dated(2, "brief", `{"v": 2}`), dated(2, "brief", ""), dated(2, "unseen", ""))
		p.Run("--once")
		p.Expect("select count(*) from fact_order", "0")
		topic.Send(dated(3, "stored", `{"v": 1}`), dated(3, "brief", `{"v": 1}`), dated(3, "back", `{"v": 3}`), dated(3, "unseen", `{"v": 1}`))
		p.Run("--once")
		p.Expect("select id, v from fact_order", "back|3", "unseen|1")
	})
}

// compact fills a topic's one partition with a message until the cleaner has removed the one at an offset.
func compact(p *harness.Project, topic *harness.Topic, offset int64, key, value string) {
	p.Eventually("the topic is compacted", func() bool {
		topic.Send(kgo.KeyStringRecord(key, value))
		time.Sleep(200 * time.Millisecond)
		reader := topic.NewClient(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic.Name: {0: kgo.NewOffset().At(offset)}}))
		defer reader.Close()
		read := reader.PollRecords(p.T.Context(), 1).Records()
		return len(read) > 0 && read[0].Offset > offset
	})
}

var compacted = []string{"cleanup.policy=compact", "segment.ms=100", "min.cleanable.dirty.ratio=0"}

func TestACompactedTopicIsReadAcrossItsGaps(t *testing.T) {
	t.Parallel()
	p, topic := harness.Postgres(t), harness.NewTopic(t, 1, compacted...)
	p.Pipeline("dimensions: {customer: {source: " + topic.Block() + ", key: id, scd: 1, columns: {id: text, city: text}}}")
	lives := func(id, city string) *kgo.Record {
		return kgo.KeyStringRecord(id, fmt.Sprintf(`{"id": %q, "city": %q}`, id, city))
	}
	topic.Send(lives("a", "Leeds"), lives("b", "Leeds"))
	p.Run("--once")

	// The stream's next offset goes, and so does the end of a batch. The broker keeps a producer's last batch, empty.
	other := topic.NewClient()
	defer other.Close()
	require.NoError(t, other.ProduceSync(t.Context(), lives("a", "Hull"), lives("c", "Hull")).FirstErr())
	topic.Send(lives("d", "York"), lives("a", "York"))
	topic.Send(lives("a", "Ripon"), lives("c", "Ripon"), &kgo.Record{Key: []byte("b")})
	compact(p, topic, 5, "z", `{"id": "z", "city": "Whitby"}`)
	p.Run("--once")
	p.Expect("select id, city from dim_customer where customer_key > 0 and is_current", "a|Ripon", "c|Ripon", "d|York", "z|Whitby")
}
