package column

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Field is a named column.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
}

// Field returns a field of a kind that has no precision or scale.
func (k Kind) Field(name string) Field { return Field{name, k.Type()} }

// Names returns the fields' names.
func Names(fields []Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}

// typeKey is the Arrow field metadata that marks a utf8 column as JSON.
const typeKey = "starload.type"

// recentSchemas is a cache, because making a schema costs more than filling a small batch.
var recentSchemas [64]atomic.Pointer[recentSchema]

type recentSchema struct {
	fields []Field
	schema *arrow.Schema
}

// Schema returns the Arrow schema of batches that hold the fields. Every field is nullable.
func Schema(fields []Field) *arrow.Schema {
	hash := len(fields)
	for _, f := range fields {
		hash = 31*hash + len(f.Name)
	}
	slot := &recentSchemas[uint(hash)%uint(len(recentSchemas))]
	recent := slot.Load()
	if recent == nil || !slices.Equal(recent.fields, fields) {
		recent = &recentSchema{slices.Clone(fields), newSchema(fields)}
		slot.Store(recent)
	}
	return recent.schema
}

func newSchema(fields []Field) *arrow.Schema {
	out := make([]arrow.Field, len(fields))
	for i, f := range fields {
		out[i] = arrow.Field{Name: f.Name, Type: f.Type.Arrow(), Nullable: true}
		if f.Type.Kind == JSON {
			out[i].Metadata = arrow.NewMetadata([]string{typeKey}, []string{f.Type.String()})
		}
	}
	return arrow.NewSchema(out, nil)
}

// Fields is the inverse of [Schema].
func Fields(schema *arrow.Schema) ([]Field, error) {
	fields := make([]Field, schema.NumFields())
	for i, f := range schema.Fields() {
		t, ok := TypeOf(f.Type)
		if !ok {
			return nil, fmt.Errorf("column %q has the Arrow type %s, which is no column type", f.Name, f.Type)
		}
		if marked, _ := f.Metadata.GetValue(typeKey); t.Kind == Text && marked == JSON.Type().String() {
			t = JSON.Type()
		}
		fields[i] = Field{f.Name, t}
	}
	return fields, nil
}

// Record joins arrays of one length, at least one, into a batch.
func Record(fields []Field, arrays ...arrow.Array) arrow.RecordBatch {
	return array.NewRecordBatch(Schema(fields), arrays, int64(arrays[0].Len()))
}
