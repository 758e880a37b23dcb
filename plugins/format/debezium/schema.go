package debezium

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
)

// meaning is what a schema says that a value stands for.
type meaning uint8

const (
	unknown         meaning = iota // there is no schema
	literal                        // it is what it looks like
	decimal                        // Base64, with a fixed scale
	variableDecimal                // {scale, value}
	date                           // days since 1970
	timestamp                      // units since 1970, on the wall clock
	timeOfDay                      // units since midnight
	document                       // JSON in a string
)

type valueType struct {
	meaning meaning
	scale   int // digits after the point: of a decimal, or of a time's seconds
}

var namedTypes = map[string]valueType{
	"org.apache.kafka.connect.data.Decimal":   {meaning: decimal},
	"org.apache.kafka.connect.data.Date":      {meaning: date},
	"org.apache.kafka.connect.data.Timestamp": {timestamp, 3},
	"org.apache.kafka.connect.data.Time":      {timeOfDay, 3},
	"io.debezium.data.VariableScaleDecimal":   {meaning: variableDecimal},
	"io.debezium.data.Json":                   {meaning: document},
	"io.debezium.time.Date":                   {meaning: date},
	"io.debezium.time.Timestamp":              {timestamp, 3},
	"io.debezium.time.MicroTimestamp":         {timestamp, 6},
	"io.debezium.time.NanoTimestamp":          {timestamp, 9},
	"io.debezium.time.Time":                   {timeOfDay, 3},
	"io.debezium.time.MicroTime":              {timeOfDay, 6},
	"io.debezium.time.NanoTime":               {timeOfDay, 9},
}

// schema is a Kafka Connect schema.
type schema struct {
	Field      string
	Name       string
	Fields     []schema
	Parameters struct{ Scale json.Number }
}

// schemas remembers the types that each recent schema gives the fields, since every event repeats its schema.
type schemas struct {
	fields []sdk.Field
	known  map[string][]valueType
	size   int
}

// types reads the schema of an envelope or of a key, which may be empty.
func (s *schemas) types(text []byte) ([]valueType, error) {
	if types, ok := s.known[string(text)]; ok {
		return types, nil
	}
	var row schema
	if len(text) > 0 {
		if err := json.Unmarshal(text, &row); err != nil {
			return nil, fmt.Errorf("the event's schema is not one of Kafka Connect's: %w", err)
		}
	}
	if after := row.child("after"); len(after.Fields) > 0 {
		row = *after
	}
	types := make([]valueType, len(s.fields))
	for i, f := range s.fields {
		types[i] = row.typeAt(f.Name)
	}
	const mostRemembered = 4 << 20
	if s.size += len(text); s.known == nil || s.size > mostRemembered {
		s.known, s.size = map[string][]valueType{}, len(text)
	}
	s.known[string(text)] = types
	return types, nil
}

// child returns an empty schema if there is no such field.
func (s *schema) child(name string) *schema {
	names := make([]string, len(s.Fields))
	for i, f := range s.Fields {
		names[i] = f.Field
	}
	if i, _ := format.Match(names, name); i >= 0 { // the scanner refuses a name that two match
		return &s.Fields[i]
	}
	return &schema{}
}

func (s *schema) typeAt(path string) valueType {
	found := s.child(path)
	if first, rest, nested := strings.Cut(path, "."); found.Field == "" && nested {
		return s.child(first).typeAt(rest)
	}
	t, named := namedTypes[found.Name]
	switch {
	case found.Field != "" && !named:
		t.meaning = literal
	case t.meaning == decimal:
		t.scale, _ = strconv.Atoi(found.Parameters.Scale.String())
	}
	return t
}
