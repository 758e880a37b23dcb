package authoring_test

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/services"
)

func TestPrintResolvesTheFileAndMasksItsSecrets(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	p.Env = []string{"URL=postgres://u:pw1@db/star", "TOPIC=sales", "API_TOKEN=token-in-a-query"}
	p.Write("shop.yaml", `
x-kafka: &kafka {plugin: kafka, brokers: "b:9092", sasl: {mechanism: PLAIN, user: u, password: pw2}}
warehouse: {plugin: postgres, url: "${URL}"}
redis: {url: "redis://:pw4@r", sentinel: {master: m, password: pw5}}
facts:
  sale:
    source:
      - {<<: *kafka, topic: "${TOPIC}"}
      - {plugin: duckdb, query: "from scan('postgres://u:pw3@db/x', '${API_TOKEN}', '$${x}')"}
    columns: {z: {type: decimal(9,2)}, a: int}
    sinks: [warehouse, {<<: *kafka, topic: out}]
`)
	printed := starload(p, 0, "validate", "shop.yaml", "--print", "--set", "facts.sale.columns.a=text")
	assert.NotRegexp(t, `pw\d|token-in|x-kafka`, printed.Stdout+printed.Stderr)
	assert.Regexp(t, `(?s)^name: shop\ntimezone: UTC\n.*url: '\*+'.*topic: sales.*z:\n +type: decimal\(9,2\)\n +a: text\n`, printed.Stdout)
	assert.Contains(t, printed.Stdout, "'$${x}'")
}

func TestConnectTriesEverythingAndCreatesNothing(t *testing.T) {
	t.Parallel()
	p, broker, topic := harness.Postgres(t), services.Kafka(t), "absent-"+rand.Text()
	stranger, err := url.Parse(p.URL)
	require.NoError(t, err)
	stranger.User = url.UserPassword("nobody", "hunter22")
	p.Write("a.csv", "n\n1\n")
	p.Pipeline(fmt.Sprintf(`
isolation: process
notify: {plugin: kafka, brokers: %[3]q, topic: %[4]s}
dimensions:
  published:
    key: n
    columns: {n: int}
    publish: {plugin: kafka, brokers: %[3]q, topic: %[4]s}
    providers: other
    receipts: {plugin: file, path: "receipts/*", follow: true}
  kept: {key: n, columns: {n: int}, key_map: {plugin: disk, path: keys}}
  shared: {key: n, columns: {n: int}, key_map: {plugin: redis, redis: %[5]q}}
facts:
  file: {source: {plugin: file, path: a.csv}, columns: {n: int}, sinks: [warehouse, {plugin: file, path: out}]}
  query: {source: {plugin: postgres, url: %[1]q, query: select 1 as n}, columns: {n: int}}
  no_file: {source: {plugin: file, path: b.csv}, columns: {n: int}}
  no_table: {source: {plugin: postgres, url: %[1]q, table: absent}, columns: {n: int}}
  no_user: {source: {plugin: postgres, url: %[2]q, table: absent}, columns: {n: int}}
  no_topic: {source: {plugin: kafka, brokers: %[3]q, topic: %[4]s}, columns: {n: int}, sinks: {plugin: kafka, brokers: %[3]q, topic: %[4]s}}
`, p.URL, stranger, broker, topic, services.Redis(t)))

	p.Do(0, "validate")
	result := p.Do(1, "validate", "--connect")
	for _, line := range []string{
		`warehouse +postgres +ok`, `lookup +redis +ok`, `\nfile +source +file +ok`, `\nfile +sink +file +opened`, `query +source +postgres +ok`, `no_file .* FAILED: .*matches no file`,
		`no_table .* FAILED: .*absent`, `no_user .* FAILED: .*nobody`, `no_topic +source .* FAILED: there is no topic`,
		`notifications +sink +kafka +FAILED`, `published +sink +kafka +FAILED`, `published +source +file +ok`,
	} {
		assert.Regexp(t, line, result.Stdout)
	}
	assert.NotContains(t, result.Stdout+result.Stderr, "hunter22")
	p.Do(0, "validate", "--connect", "--set", "warehouse={path: new/star.duckdb}", "--set", "notify=", "--set", "dimensions.published=", "--set", "facts={a: {source: {plugin: file, path: a.csv}, columns: {n: int}}}")

	entries, err := os.ReadDir(p.Dir)
	require.NoError(t, err)
	assert.Len(t, entries, 2)

	db, err := pgx.Connect(t.Context(), p.URL)
	require.NoError(t, err)
	defer db.Close(t.Context())
	assert.ErrorIs(t, db.QueryRow(t.Context(), "select from pg_namespace where nspname = $1", p.Schema).Scan(), pgx.ErrNoRows)

	metadata, err := (&kafka.Client{Addr: kafka.TCP(broker)}).Metadata(t.Context(), &kafka.MetadataRequest{})
	require.NoError(t, err)
	for _, known := range metadata.Topics {
		assert.NotEqual(t, topic, known.Name)
	}
}
