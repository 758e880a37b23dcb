package column

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Field is a named column.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
}

// typeKey is the Arrow field metadata that marks a utf8 column as JSON.
const typeKey = "starload.type"

// Schema returns the Arrow schema of batches that hold the fields. Every field is nullable.
func Schema(fields []Field) *arrow.Schema {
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
