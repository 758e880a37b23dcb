package kafka_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/starload/starload/integration/harness"
)

// captured returns what Debezium 3.7's PostgreSQL connector sent for testdata/item.sql, with or without schemas. Each
// line of the file is a key, a tab and a value.
func captured(t *testing.T, name string) (records []*kgo.Record) {
	text, err := os.ReadFile("testdata/" + name + ".tsv")
	require.NoError(t, err)
	orNull := func(s string) []byte {
		if s == "" {
			return nil
		}
		return []byte(s)
	}
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		records = append(records, kgo.KeySliceRecord(orNull(key), orNull(value)))
	}
	return records
}

func TestEventsOfARealConnector(t *testing.T) {
	t.Parallel()
	for name, times := range map[string]string{
		"wrapped": "seen_ms: timestamp, seen_us: timestamp",
		"bare":    "seen_ms: {type: timestamp, format: epoch_ms}, seen_us: {type: timestamp, format: epoch_us}",
	} {
		t.Run(name, func(t *testing.T) {
			everyWay(t, func(t *testing.T, p *harness.Project) {
				topic := harness.NewTopic(t, 1)
				p.Pipeline(`
dimensions:
  item:
    source: ` + topic.Block("format: debezium") + `
    key: id
    columns: {id: int, name: text, price: "decimal(10,2)", weight: "decimal(30,3)", listed: date, ` + times + `,
      seen_at: timestamp, tag: uuid, extra: json, active: boolean, notes: text}
facts:
  stock:
    source: ` + topic.Block("format: debezium") + `
    key: id
    columns: {id: int, price: "decimal(10,2)", notes: text, op: {type: text, from: _op}, tx: {type: int, from: _source.txId}}`)
				topic.Send(captured(t, name)...)
				topic.Send(captured(t, name)[:15]...) // a connector that crashes sends its events again
				p.Do(3, "run", "--once")

				p.Expect("select id, version, name, price, is_current, length(notes) from dim_item where item_key > 0",
					"1|1|Kettle|24.99|false|2200", "1|2|Kettle|27.50|false|2200", "1|3|Kettle|29.00|true|2200",
					`2|1|Crème "brûlée" torch|-0.05|false|∅`, "2|2|Torch|5.00|true|∅",
					"3|1|Toaster|1234567.89|false|∅", "4|1|Toaster|1234567.89|false|∅")
				p.Expect("select weight, listed, seen_ms, seen_us, seen_at, tag, extra->'a'->>0, active from dim_item where id < 3 and version = 1",
					"1.250|2026-01-05|2026-01-05T10:00:00.123Z|2026-01-05T10:00:00.123456Z|2026-01-05T08:00:00.5Z|0b9f3c1e-7a52-4d08-9c41-5e2f6a7b8c9d|true|true",
					"12345678901234567890.500|1969-12-31|1969-12-31T23:59:59.999Z|∅|∅|∅|∅|false")
				p.Expect("select id, price, length(notes), op, tx from fact_stock", "1|29.00|2200|u|732", "2|5.00|∅|c|739")
				p.Expect("select stream from _starload_rejects where reason like '%truncated%'", "item", "stock")
			})
		})
	}
}

func TestATombstoneStandsInForADeleteThatWasCompacted(t *testing.T) {
	t.Parallel()
	p, topic, events := harness.Postgres(t), harness.NewTopic(t, 1, compacted...), captured(t, "wrapped")
	p.Pipeline("facts: {stock: {source: " + topic.Block("format: debezium") + ", key: id, columns: {id: int, name: text}}}")
	kettle, torch, deleted, tombstone := events[0], events[1], events[6], events[7]
	topic.Send(torch)
	p.Run("--once")
	topic.Send(deleted, tombstone)
	compact(p, topic, 1, string(kettle.Key), string(kettle.Value))
	p.Run("--once")
	p.Expect("select id, name from fact_stock", "1|Kettle")
}

func TestAFactFedByDebeziumNeedsAKey(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	p.Pipeline(numbers(harness.NewTopic(t, 1).Block("format: debezium")))
	require.Contains(t, p.Do(2, "validate").Stderr, "key")
}
