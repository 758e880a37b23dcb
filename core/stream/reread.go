package stream

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// returnedRow is a bad row on its way back.
type returnedRow struct {
	ledger.Reject
	provenance
	mended string // the record that a user gave in place of the stored one, if any
}

// reading is one row as a source's text for each field and each of its extras. Null is empty.
type reading struct {
	values    []string
	extras    [len(extraKinds)]string
	faults    map[int]string // by field, or sdk.WholeRow
	unchanged []sdk.Cell
}

func (r reading) unreadable() bool { return r.faults[sdk.WholeRow] != "" }

func (v returnedRow) original() []byte {
	if v.Raw != nil {
		return v.Raw
	}
	return []byte(v.Record)
}

func (v returnedRow) record() []byte {
	if v.mended != "" {
		return []byte(v.mended)
	}
	return v.original()
}

// reread reads the row under the present pipeline. A field that the source had read well keeps that value unless it
// was mended, because a record is not always the row's true form: a workbook's dates are not text, and a message's key
// is not in it.
func (v returnedRow) reread(ctx context.Context, reader sdk.Rereader, req sdk.Request) reading {
	req.Fields = slices.Clone(req.Fields)
	for c, f := range req.Fields {
		_, known := v.Values[label(f)]
		req.Fields[c].Optional = f.Optional || known
	}
	was := v.read(ctx, reader, req, v.original())
	now := was
	if v.mended != "" {
		now = v.read(ctx, reader, req, v.record())
	}
	for c, f := range req.Fields {
		var keep bool
		switch same := now.values[c] == was.values[c] && now.faults[c] == was.faults[c]; {
		case now.unreadable():
			keep = v.mended == "" || isEnvelope(f)
		case now.values[c] == "" && now.faults[c] == "": // null_values may be what was mended
			keep = same && isEnvelope(f)
		default:
			keep = same && !was.unreadable()
		}
		if kept := v.Values[label(f)]; keep && kept != "" {
			now.values[c] = kept
			delete(now.faults, c)
		}
	}
	for e, kept := range v.Extras {
		if now.extras[e] == "" {
			now.extras[e] = kept
		}
	}
	return now
}

func (v returnedRow) read(ctx context.Context, reader sdk.Rereader, req sdk.Request, text []byte) reading {
	r := reading{values: make([]string, len(req.Fields)), faults: map[int]string{}}
	batch, err := reader.Reread(ctx, req, sdk.Record{Origin: v.Origin, Header: []byte(v.Header), Text: text})
	if err != nil {
		r.faults[sdk.WholeRow] = err.Error()
		return r
	}
	for c, values := range batch.Rows.Columns() {
		r.values[c] = textAt(values, 0)
	}
	for e, values := range extras(batch) {
		r.extras[e] = textAt(*values, 0)
	}
	for cell, reason := range faultsOf(batch) {
		r.faults[cell.Field] = reason
	}
	r.unchanged = batch.Unchanged
	return r
}

// rereadAll makes a batch of rows that have one origin and header.
func rereadAll(ctx context.Context, reader sdk.Rereader, req sdk.Request, rows []returnedRow) (*sdk.Batch, error) {
	batch := &sdk.Batch{Origin: rows[0].Origin, Header: []byte(rows[0].Header)}
	var converters []*column.Converter // of the fields, and then of the extras
	for _, f := range req.Fields {
		converters = append(converters, column.NewConverter(f.Type, column.Dialect{DecimalPoint: true}, len(rows)))
	}
	for _, kind := range extraKinds {
		converters = append(converters, column.NewConverter(kind.Type(), column.Dialect{}, len(rows)))
	}
	records := column.NewBuilder(column.Bytes.Type(), len(rows))
	for row, v := range rows {
		r := v.reread(ctx, reader, req)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for c, text := range append(r.values, r.extras[:]...) {
			if err := converters[c].Parse([]byte(text)); err != nil {
				r.faults[sdk.WholeRow] = err.Error()
			}
		}
		for field := sdk.WholeRow; field < len(req.Fields); field++ {
			if reason, faulty := r.faults[field]; faulty {
				batch.Faults = append(batch.Faults, sdk.Fault{Row: row, Field: field, Reason: reason})
			}
		}
		for _, cell := range r.unchanged {
			batch.Unchanged = append(batch.Unchanged, sdk.Cell{Row: row, Field: cell.Field})
		}
		records.AppendBytes(v.record())
		batch.Numbers = append(batch.Numbers, v.Number)
	}
	arrays := make([]arrow.Array, len(converters))
	for c, converter := range converters {
		arrays[c] = converter.Finish()
	}
	for e, values := range extras(batch) {
		if given := arrays[len(req.Fields)+e]; given.NullN() < len(rows) {
			*values = given
		}
	}
	batch.Records = records.Finish()
	batch.Rows = array.NewRecordBatch(column.Schema(req.Columns()), arrays[:len(req.Fields)], int64(len(rows)))
	return batch, nil
}
