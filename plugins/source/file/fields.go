package file

import (
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// The fields that come from a file's name.
const (
	nameField = "_file"
	dateField = "_file_date"
)

// layout divides a request's fields between a file's content and its name.
type layout struct {
	request   format.Request
	schema    *arrow.Schema
	places    []int         // in the whole request, of each field in the content
	constants []arrow.Array // by place: the one value of a field from the name, else nil
}

func (s *source) layout(req sdk.Request, name string) (*layout, error) {
	l := &layout{
		request: format.Request{
			Origin: name, NullValues: s.NullValues, Totals: s.Totals, Records: req.Records,
			Dialect: column.Dialect{
				Zone: req.Timezone, DateOrder: s.DateOrder, DecimalComma: s.Decimal == ",", DecimalPoint: s.Decimal == ".",
			},
		},
		schema: column.Schema(req.Columns()), constants: make([]arrow.Array, len(req.Fields)),
	}
	for i, f := range req.Fields {
		var text string
		switch f.Name {
		case nameField:
			text = name
		case dateField:
			if date, err := dateIn(name); err == nil {
				text = date.Format(time.DateOnly)
			} else if !f.Optional {
				return nil, fmt.Errorf("%w: %s needs one", err, dateField)
			}
		default:
			l.request.Fields, l.places = append(l.request.Fields, f), append(l.places, i)
			continue
		}
		c := column.NewConverter(f.Type, column.Dialect{Zone: req.Timezone}, 1)
		if err := c.Value(text); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", name, f.Name, err)
		}
		l.constants[i] = c.Finish()
	}
	return l, nil
}

// complete adds the fields from the name to a batch of those in the content.
func (l *layout) complete(batch *sdk.Batch) {
	if len(l.places) == len(l.constants) {
		return
	}
	arrays := column.TakeAll(l.constants, make([]int32, batch.Rows.NumRows()))
	for i, place := range l.places {
		arrays[place] = batch.Rows.Column(i)
	}
	batch.Rows = array.NewRecordBatch(l.schema, arrays, batch.Rows.NumRows())
	for i, f := range batch.Faults {
		if f.Field != sdk.WholeRow {
			batch.Faults[i].Field = l.places[f.Field]
		}
	}
	for i, cell := range batch.Unchanged {
		batch.Unchanged[i].Field = l.places[cell.Field]
	}
}
