package message

import (
	"context"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/format/json"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Reread implements [sdk.Rereader] for the source that embeds the settings. An Avro message was recorded as JSON.
func (s Settings) Reread(ctx context.Context, req sdk.Request, record sdk.Record) (*sdk.Batch, error) {
	if s.Format != Debezium {
		_, record.Text = frame(record.Text, nil)
		return json.Rereader{}.Reread(ctx, req, record)
	}
	event := format.Func(func(_ context.Context, _ format.Input, req format.Request, emit format.Emit) error {
		d := s.NewDecoder(req)
		d.Add(record.Text, nil, 1) // which, unlike a file's, may span lines
		batch, err := d.Finish()
		if err != nil {
			return err
		}
		return emit(batch)
	})
	return format.One(ctx, event, nil, format.Request{Origin: record.Origin, Fields: req.Fields, Dialect: column.Dialect{Zone: req.Timezone}})
}
