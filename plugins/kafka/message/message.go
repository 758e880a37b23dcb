// Package message turns Kafka messages into batches: their values in any of the formats, their keys, their headers
// and their places in the log.
package message

import (
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/format/debezium"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// The formats.
const (
	JSON     = "json"
	Avro     = "avro"
	Debezium = "debezium"
)

// Settings say how messages are encoded. The source's settings embed them.
type Settings struct {
	Format    string            `default:"json" oneof:"json avro debezium" help:"how values are encoded"`
	KeyFormat string            `oneof:"text integer" help:"for keys that are plain text even where they look like JSON, or are big-endian integers"`
	Registry  *RegistrySettings `help:"the Confluent schema registry of Avro values and keys"`

	debezium.Connector
}

// Validate implements the method that package settings describes.
func (s Settings) Validate() []settings.Problem {
	switch {
	case s.Format == Avro && s.Registry == nil:
		return []settings.Problem{{Path: []string{"format"}, Message: "avro needs the setting registry, the schema registry's URL"}}
	case s.Format == Debezium && s.Registry != nil:
		return []settings.Problem{{Path: []string{"registry"}, Message: "is not for debezium, which reads events in JSON"}}
	}
	return nil
}

// Message is a record of a partition.
type Message struct {
	Offset     int64
	Millis     int64  // its timestamp; negative if it has none
	Key, Value []byte // nil is null, and differs from empty
	Headers    []kmsg.Header
	// AfterGap says that compaction has removed what stood just before it.
	AfterGap bool
	// Err says why it cannot be read. Value is then its beginning.
	Err error
}

// header returns the last header of a name.
func (m *Message) header(name string) []byte {
	for _, h := range slices.Backward(m.Headers) {
		if h.Key == name {
			return h.Value
		}
	}
	return nil
}

// The fields that do not come from the value.
const (
	keyField       = "_key"
	headerPrefix   = "_headers."
	timestampField = "_timestamp"
	partitionField = "_partition"
	offsetField    = "_offset"
)

// Plan says where each field of a request comes from, and lends decoders. It is safe for concurrent use.
type Plan struct {
	Settings
	req      sdk.Request
	columns  []column.Field
	registry *Registry
	log      *slog.Logger

	value, key, envelope []int // the request's fields, by where they are
	decoders             sync.Pool

	rows   atomic.Int64
	filled []atomic.Bool // by field: some row has had a value
	warn   sync.Once
}

// NewPlan plans a request. The registry is nil unless the settings name one.
func (s Settings) NewPlan(req sdk.Request, registry *Registry, log *slog.Logger) *Plan {
	p := &Plan{Settings: s, req: req, columns: req.Columns(), registry: registry, log: log, filled: make([]atomic.Bool, len(req.Fields))}
	for i, f := range req.Fields {
		switch name := f.Name; {
		case name == keyField || strings.HasPrefix(name, keyField+"."):
			p.key = append(p.key, i)
		case name == timestampField || name == partitionField || name == offsetField || strings.HasPrefix(name, headerPrefix):
			p.envelope = append(p.envelope, i)
		default:
			p.value = append(p.value, i)
		}
	}
	return p
}

// request returns the request for some of the fields.
func (p *Plan) request(fields []int) format.Request {
	req := format.Request{Dialect: column.Dialect{Zone: p.req.Timezone}, Stream: true}
	for _, i := range fields {
		f := p.req.Fields[i]
		f.Optional = true // an older message may lack a newer field
		req.Fields = append(req.Fields, f)
	}
	return req
}

// note watches for fields that never have a value.
func (p *Plan) note(batch *sdk.Batch) {
	const enough = 1000
	for i, values := range batch.Rows.Columns() {
		if values.NullN() < values.Len() {
			p.filled[i].Store(true)
		}
	}
	if p.rows.Add(batch.Rows.NumRows()) >= enough {
		p.WarnOfEmptyFields()
	}
}

// WarnOfEmptyFields logs, once, the fields that no message has had a value for. A topic has no header to check names
// against, and its messages may leave out what is null, so this is all that tells of a misspelled one.
func (p *Plan) WarnOfEmptyFields() {
	if p.rows.Load() == 0 {
		return
	}
	p.warn.Do(func() {
		var empty []string
		for i, f := range p.req.Fields {
			if !f.Optional && !p.filled[i].Load() {
				empty = append(empty, f.Name)
			}
		}
		if empty != nil {
			p.log.Warn("no message so far has a value for these fields; if a name is wrong, set from", "fields", strings.Join(empty, ", "))
		}
	})
}
