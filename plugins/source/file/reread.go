package file

import (
	"context"
	"slices"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/format/csv"
	"github.com/starload/starload/plugins/format/json"
	"github.com/starload/starload/sdk"
)

// Reread implements [sdk.Rereader]. A workbook's rows were recorded as CSV, and those of binary formats as JSON.
func (s *source) Reread(ctx context.Context, req sdk.Request, record sdk.Record) (batch *sdk.Batch, err error) {
	l, err := s.layout(req, record.Origin)
	if err != nil {
		return nil, err
	}
	k, _, err := s.kindOf(record.Origin)
	if err != nil {
		return nil, err
	}
	lines := slices.Concat(record.Header, []byte{'\n'}, record.Text, []byte{'\n'})
	switch k.name {
	case "csv", "tsv", "debezium":
		batch, err = format.One(ctx, k.format, lines, l.request)
	case "xlsx":
		batch, err = format.One(ctx, csv.Format{Delimiter: ','}, lines, l.request)
	default:
		batch, err = json.Reread(record.Text, l.request)
	}
	if err == nil {
		l.complete(batch)
	}
	return batch, err
}
