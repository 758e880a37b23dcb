package format

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Rows builds one batch. Give each field a value for each row, through its Converter or by Cast, and then Finish.
type Rows struct {
	// Batch is what Finish returns. Set its First or Numbers, and any of its optional arrays.
	Batch sdk.Batch

	req        Request
	capacity   int
	converters []*column.Converter
	arrays     []arrow.Array
	ambiguous  *ambiguity
}

type ambiguity struct {
	sdk.Cell
	err error
}

// NewRows starts a batch with room for capacity rows.
func NewRows(req Request, capacity int) *Rows {
	return &Rows{
		Batch: sdk.Batch{Origin: req.Origin}, req: req, capacity: capacity,
		converters: make([]*column.Converter, len(req.Fields)), arrays: make([]arrow.Array, len(req.Fields)),
	}
}

// Converter returns the converter of a field. A field that is neither converted nor cast is null in every row.
func (r *Rows) Converter(field int) *column.Converter {
	if r.converters[field] == nil {
		r.converters[field] = column.NewConverter(r.req.Fields[field].Type, r.req.DialectOf(field), r.capacity)
	}
	return r.converters[field]
}

// Cast takes all of a field's values from an array of any type.
func (r *Rows) Cast(field int, values arrow.Array) {
	var faults []column.Fault
	r.arrays[field], faults = column.Cast(values, r.req.Fields[field].Type, r.req.DialectOf(field))
	r.Faults(field, faults)
}

// Fault notes that a value, or with [sdk.WholeRow] a row, is bad.
func (r *Rows) Fault(row, field int, err error) {
	r.Batch.Faults = append(r.Batch.Faults, sdk.Fault{Row: row, Field: field, Reason: err.Error()})
	if !r.req.Stream && field != sdk.WholeRow && errors.Is(err, column.ErrAmbiguous) && (r.ambiguous == nil || row < r.ambiguous.Row) {
		r.ambiguous = &ambiguity{sdk.Cell{Row: row, Field: field}, err}
	}
}

// Faults notes the faults of a field.
func (r *Rows) Faults(field int, faults []column.Fault) {
	for _, f := range faults {
		r.Fault(f.Row, field, f.Err)
	}
}

// Number sets the rows' numbers, and copies them only if they are not consecutive.
func (r *Rows) Number(numbers []int64) {
	for i, number := range numbers {
		if r.Batch.First = numbers[0]; number != numbers[0]+int64(i) {
			r.Batch.Numbers = slices.Clone(numbers)
			return
		}
	}
}

// Keep copies rows as they came: all of them if the request asks for records, else those that have faults.
// Call it after the last Fault.
func (r *Rows) Keep(data []byte, records []column.Span) {
	if r.req.Records {
		c := column.NewConverter(column.Bytes.Type(), column.Dialect{}, len(records))
		c.ParseCells(data, records)
		r.Batch.Records = c.Finish()
		return
	}
	copies := map[int][]byte{}
	for i, f := range r.Batch.Faults {
		if copies[f.Row] == nil {
			copies[f.Row] = bytes.Clone(data[records[f.Row].Start:records[f.Row].End])
		}
		r.Batch.Faults[i].Record = copies[f.Row]
	}
}

// Finish returns a batch of count rows, or the error that refuses the input if a value was ambiguous.
func (r *Rows) Finish(count int) (*sdk.Batch, error) {
	batch := r.Batch
	if a := r.ambiguous; a != nil {
		return nil, fmt.Errorf("%s: column %s: %w", batch.Position(a.Row), r.req.Fields[a.Field].Name, a.err)
	}
	for i, f := range r.req.Fields {
		if c := r.converters[i]; c != nil {
			r.arrays[i] = c.Finish()
		} else if r.arrays[i] == nil {
			r.arrays[i] = column.Nulls(f.Type, count)
		}
	}
	batch.Rows = array.NewRecordBatch(column.Schema(sdk.Request{Fields: r.req.Fields}.Columns()), r.arrays, int64(count))
	return &batch, nil
}
