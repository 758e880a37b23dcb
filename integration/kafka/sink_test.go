package kafka_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/services"
)

// consume returns all the messages of a topic, each partition's in order.
func consume(t *testing.T, topic *harness.Topic, partitions int32) (records []*kgo.Record) {
	var count int64
	for _, end := range topic.Ends(partitions) {
		count += end
	}
	reader := topic.NewClient(kgo.ConsumeTopics(topic.Name))
	defer reader.Close()
	for int64(len(records)) < count {
		fetches := reader.PollFetches(t.Context())
		require.NoError(t, fetches.Err())
		records = append(records, fetches.Records()...)
	}
	return records
}

func idOf(t *testing.T, r *kgo.Record) string {
	require.Len(t, r.Headers, 1)
	require.Equal(t, "starload-id", r.Headers[0].Key)
	return string(r.Headers[0].Value)
}

func TestTheSinkPartitionsAsJavaDoes(t *testing.T) {
	everyWay(t, func(t *testing.T, p *harness.Project) {
		topic := harness.NewTopic(t, 7)
		p.Pipeline(`
dimensions:
  shop: {key: shop, columns: {shop: text}}
facts:
  order:
    source: {plugin: file, path: orders.csv}
    key: n
    deleted: state == "void"
    columns: {n: int, state: text, amount: "decimal(20,2)"}
    lookups: {shop_key: {dimension: shop, by: shop}}
    sinks: [warehouse, ` + topic.Block("max_message_bytes: 2000") + "]")
		orders := "n,state,amount,shop\n"
		for n := range 200 {
			orders += fmt.Sprintf("%d,new,123456789012345678.90,north\n", n)
		}
		p.Write("orders.csv", orders+"7,paid,1,north\n7,void,,\n200,"+strings.Repeat("long", 500)+",1,north\n")
		p.Do(3, "run")
		p.Expect("select count(*) from fact_order", "199")
		p.Expect("select reason like '%max_message_bytes%' from _starload_rejects", "true")

		java := kgo.StickyKeyPartitioner(nil).ForTopic(topic.Name)
		records := consume(t, topic, 7)
		require.Len(t, records, 202)
		var seventh []string
		for _, r := range records {
			require.EqualValues(t, java.Partition(r, 7), r.Partition)
			if string(r.Key) == "7" {
				seventh = append(seventh, fmt.Sprint(regexp.MustCompile(`#\w+$`).ReplaceAllString(idOf(t, r), " "), r.Value == nil, " ", string(r.Value)))
			}
		}
		require.Equal(t, []string{
			`test/order/orders.csv:9 false {"shop_key":1,"n":7,"state":"new","amount":123456789012345678.90,"load_id":1}`,
			`test/order/orders.csv:202 false {"shop_key":1,"n":7,"state":"paid","amount":1.00,"load_id":1}`,
			`test/order/orders.csv:203 true `,
		}, seventh)
	})
}

func TestTheSinksIDIsTheSameOnlyForARowThatIsSentAgain(t *testing.T) {
	t.Parallel()
	p, topic := harness.Postgres(t), harness.NameTopic(t, services.Kafka(t)) // the broker creates it
	p.Pipeline("facts: {n: {source: {plugin: file, path: n.csv}, key: n, columns: {n: int, v: text}, sinks: [" + topic.Block() + "]}}")
	p.Write("n.csv", "n,v\n1,same\n2,old\n")
	p.Run()
	p.Write("n.csv", "n,v\n1,same\n2,newer\n")
	p.Run()
	ids := map[string][]string{}
	for _, r := range consume(t, topic, 4) {
		ids[string(r.Key)] = append(ids[string(r.Key)], idOf(t, r))
	}
	require.Equal(t, ids["1"][0], ids["1"][1])
	require.NotEqual(t, ids["2"][0], ids["2"][1])
}

func TestTheSinkSendsManyBatchesInOrderWithEveryCodec(t *testing.T) {
	t.Parallel()
	const keys, rows = 5, 2400
	var text strings.Builder
	text.WriteString("k,n,pad\n")
	for n := range rows { // more than is sent at once
		fmt.Fprintf(&text, "%d,%d,%s\n", n%keys, n, strings.Repeat("x", 4000))
	}
	p, topics, sinks := harness.Postgres(t), map[string]*harness.Topic{}, []string{}
	for _, codec := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
		topics[codec] = harness.NewTopic(t, 3)
		sinks = append(sinks, topics[codec].Block("compression: "+codec))
	}
	keyless := harness.NewTopic(t, 3)
	const fact = "source: {plugin: file, path: n.csv}, columns: {k: int, n: int, pad: text}"
	p.Pipeline(fmt.Sprintf("facts: {keyed: {%s, key: k, sinks: [%s]}, keyless: {%[1]s, sinks: [%[3]s]}}", fact, strings.Join(sinks, ", "), keyless.Block()))
	p.Write("n.csv", text.String())
	p.Run()

	for codec, topic := range topics {
		records, sent := consume(t, topic, 3), map[string]int{}
		require.Len(t, records, rows, codec)
		for _, r := range records {
			k := int(r.Key[0] - '0')
			require.Contains(t, string(r.Value[:30]), fmt.Sprintf(`{"k":%d,"n":%d,`, k, k+keys*sent[string(r.Key)]), codec)
			sent[string(r.Key)]++
		}
	}
	ids := map[string]bool{}
	for _, r := range consume(t, keyless, 3) {
		require.Nil(t, r.Key)
		ids[idOf(t, r)] = true
	}
	require.Len(t, ids, rows)
	for _, end := range keyless.Ends(3) {
		require.NotZero(t, end)
	}
}
