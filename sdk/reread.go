package sdk

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/starload/starload/sdk/column"
)

// Rereader is a source that reads its own bad rows when they are replayed, under its present settings. Those of any
// other source, and of any child process, are read as JSON objects.
type Rereader interface {
	// Reread returns a batch of the record's one row, and reaches no file or server. Its error is why the row is bad.
	Reread(ctx context.Context, req Request, record Record) (*Batch, error)
}

// Record is a bad row as its source gave it, or as a user has mended it since.
type Record struct {
	Origin       string
	Header, Text []byte
}

// RecordOf returns a row of columns, which may have any Arrow types, as a JSON object that reads back to the same
// values in any dialect. What is not UTF-8 becomes NUL, so that it stays a bad value until it is mended.
func RecordOf(names []string, columns []arrow.Array, row int) []byte {
	object := make(map[string]any, len(names))
	for i, a := range columns {
		spelled, _ := column.Cast(array.NewSlice(a, int64(row), int64(row)+1), column.Bytes.Type(), column.Dialect{}) // any value can be
		id, text := a.DataType().ID(), column.View(spelled).Bytes(0)
		switch isJSON := arrow.IsPrimitive(id) || arrow.IsDecimal(id) || arrow.IsNested(id); {
		case spelled.IsNull(0):
			object[names[i]] = nil
		case isJSON && json.Valid(text):
			object[names[i]] = json.RawMessage(text)
		default:
			object[names[i]] = string(bytes.ToValidUTF8(text, []byte{0}))
		}
	}
	return toJSON(object)
}
