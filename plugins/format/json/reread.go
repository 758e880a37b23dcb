package json

import (
	"context"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Reread reads one object again. It must name each field that is not optional: a record that was made for a row holds
// only the fields that were wanted then.
func Reread(record []byte, req format.Request) (*sdk.Batch, error) {
	req.Stream = true
	d := NewDecoder(req)
	d.Add(record, 1)
	for i, f := range req.Fields {
		if d.bad == 0 && !d.seen[i] && !f.Optional {
			return nil, format.Missing(f.Name, d.scanner.top.appendNames(nil))
		}
	}
	return d.Finish()
}

// Rereader is the [sdk.Rereader] of sources whose records are JSON objects, and that have no settings for them.
type Rereader struct{}

func (Rereader) Reread(_ context.Context, req sdk.Request, record sdk.Record) (*sdk.Batch, error) {
	return Reread(record.Text, format.Request{Origin: record.Origin, Fields: req.Fields, Dialect: column.Dialect{Zone: req.Timezone}})
}
