package kafka_test

import (
	"encoding/binary"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/starload/starload/integration/harness"
)

// registry answers as a Confluent schema registry does.
type registry struct {
	down  atomic.Bool
	block string
}

const (
	firstSchema = iota + 1
	secondSchema
	keySchema
	unknownSchema
)

func newRegistry(t *testing.T) *registry {
	answers := map[string]map[string]any{
		"/schemas/ids/1": {"schema": `{"type": "record", "name": "C", "fields": [{"name": "id", "type": "string"}]}`},
		"/schemas/ids/2": {
			"schema":     `{"type": "record", "name": "C", "fields": [{"name": "home", "type": ["null", "Address"]}, {"name": "id", "type": "string"}]}`,
			"references": []any{map[string]any{"name": "Address", "subject": "address", "version": 3}},
		},
		"/schemas/ids/3":               {"schema": `"string"`},
		"/subjects/address/versions/3": {"schema": `{"type": "record", "name": "Address", "fields": [{"name": "city", "type": "string"}]}`},
	}
	r := new(registry)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		answer, known := answers[req.URL.Path]
		switch user, password, _ := req.BasicAuth(); {
		case r.down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case user != "reader" || password != "sesame":
			w.WriteHeader(http.StatusUnauthorized)
		case !known:
			w.WriteHeader(http.StatusNotFound)
			answer = map[string]any{"error_code": 40403, "message": "Schema not found"}
		}
		_ = json.NewEncoder(w).Encode(answer)
	}))
	t.Cleanup(server.Close)
	r.block = "format: avro, registry: {url: '" + server.URL + "', user: reader, password: sesame}"
	return r
}

func (r *registry) pipeline(topic *harness.Topic) string {
	return "dimensions: {c: {source: " + topic.Block(r.block) + ", key: id, scd: 1, columns: {id: text, city: {type: text, from: home.city}}}}"
}

const liveMembers = "select id, coalesce(city, '-') from dim_c where c_key > 0 and is_current"

func framed(schema uint32, datum string) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, schema), datum...)
}

// avroString encodes a string.
func avroString(s string) string { return string(binary.AppendVarint(nil, int64(len(s)))) + s }

const secondBranch = "\x02"

func TestAvro(t *testing.T) {
	everyWay(t, func(t *testing.T, p *harness.Project) {
		topic := harness.NewTopic(t, 1)
		p.Pipeline(newRegistry(t).pipeline(topic))
		topic.Send(
			kgo.SliceRecord(framed(firstSchema, avroString("a"))),
			kgo.SliceRecord(framed(secondSchema, secondBranch+avroString("York")+avroString("b"))),
			&kgo.Record{Value: []byte(avroString("c")), Headers: []kgo.RecordHeader{{Key: "__value_schema_id", Value: framed(firstSchema, "")}}},
			kgo.SliceRecord(framed(unknownSchema, avroString("d"))),
			kgo.SliceRecord(framed(firstSchema, avroString("cut short")[:4])),
			kgo.StringRecord(`{"id": "e"}`),
			kgo.SliceRecord(framed(firstSchema, avroString("f"))),
			&kgo.Record{Key: framed(keySchema, avroString("f"))},
		)
		p.Do(3, "run", "--once")
		p.Expect(liveMembers, "a|-", "b|York", "c|-")
		expectRejects(p, topic, map[int]string{3: "the registry has no schema 4", 4: "", 5: "does not name its Avro schema"})
	})
}

func TestAnAvroMessageIsReplayedWithoutTheRegistry(t *testing.T) {
	t.Parallel()
	p, topic, registry := harness.DuckDB(t), harness.NewTopic(t, 1), newRegistry(t)
	pipeline := func(columns string) {
		p.Pipeline("facts: {f: {source: " + topic.Block(registry.block) + ", columns: {offset: {type: int, from: _offset}, " + columns + "}}}")
	}
	pipeline("id: int")
	topic.Send(kgo.SliceRecord(framed(secondSchema, secondBranch+avroString("York")+avroString("5000000000"))),
		kgo.SliceRecord(framed(firstSchema, avroString("cut short")[:4])))
	p.Do(3, "run", "--once")
	registry.down.Store(true)
	pipeline("id: bigint, city: {type: text, from: home.city}")
	p.Do(3, "rejects", "--replay")
	p.Expect(`select "offset", id, city from fact_f`, "0|5000000000|York")
	expectRejects(p, topic, map[int]string{1: ""})
}

func TestARegistryOutageIsRetried(t *testing.T) {
	t.Parallel()
	p, topic, registry := harness.Postgres(t), harness.NewTopic(t, 1), newRegistry(t)
	p.Pipeline(registry.pipeline(topic))
	topic.Send(kgo.SliceRecord(framed(firstSchema, avroString("a"))))
	refusal := p.Do(1, "run", "--set", "dimensions.c.source.registry.password=barley").Stderr
	require.Contains(t, refusal, "401 Unauthorized; check the registry's url, user and password")
	require.NotContains(t, refusal, "barley")

	registry.down.Store(true)
	running := p.Start("run")
	awaitLog(p, running, `(?s)(trying again.*503 Service Unavailable.*){2}`)
	registry.down.Store(false)
	await(p, running, liveMembers, "a|-")
	stop(t, running)
	expectRejects(p, topic, nil)
}
