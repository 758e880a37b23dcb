package message

import (
	"strings"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// envelopes decodes what a message has besides its key and value.
type envelopes struct {
	req   format.Request
	rows  *format.Rows
	times *column.Builder
	count int
}

func newEnvelopes(req format.Request) *envelopes {
	return &envelopes{req: req, rows: format.NewRows(req, 0), times: column.NewBuilder(column.Timestamp.Type(), 0)}
}

// isInstant reports whether a field takes the timestamp as a time. A number takes its milliseconds.
func isInstant(f sdk.Field) bool { return f.Name == timestampField && f.Type.Kind != column.BigInt }

func (e *envelopes) add(m *Message, partition int32) {
	if hasTime(m.Millis) {
		e.times.AppendInt(m.Millis * 1000)
	} else {
		e.times.AppendNull()
	}
	for i, f := range e.req.Fields {
		if isInstant(f) {
			continue
		}
		var err error
		switch c := e.rows.Converter(i); {
		case f.Name == timestampField && m.Millis < 0:
			c.AppendNull()
		case f.Name == timestampField:
			err = c.Int(m.Millis)
		case f.Name == partitionField:
			err = c.Int(int64(partition))
		case f.Name == offsetField:
			err = c.Int(m.Offset)
		default:
			err = c.Parse(m.header(strings.TrimPrefix(f.Name, headerPrefix)))
		}
		if err != nil {
			e.rows.Fault(e.count, i, err)
		}
	}
	e.count++
}

func (e *envelopes) Finish() (*sdk.Batch, error) {
	defer func() { *e = *newEnvelopes(e.req) }()
	times := e.times.Finish()
	for i, f := range e.req.Fields {
		if isInstant(f) {
			e.rows.Cast(i, times)
		}
	}
	return e.rows.Finish(e.count)
}
