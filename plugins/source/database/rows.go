package database

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/zeebo/xxh3"

	"github.com/starload/starload/plugins/format"
	jsonformat "github.com/starload/starload/plugins/format/json"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// rows is a batch as the database gave it.
type rows struct {
	*selection
	arrays []arrow.Array // by column; nil where it is not selected
	count  int
}

func (r *rows) take(chosen []int32) *rows {
	return &rows{r.selection, column.TakeAll(r.arrays, chosen), len(chosen)}
}

// blank returns the rows with null for all of a column's values.
func (r *rows) blank(i int) *rows {
	arrays := slices.Clone(r.arrays)
	arrays[i] = column.Nulls(r.columns[i].Type, r.count)
	return &rows{r.selection, arrays, r.count}
}

// digests hashes each row's values in the named columns, where they exist. Digests are stored, so how they are made
// must never change. They do not depend on the pipeline's types, or on the width of an integer.
func (r *rows) digests(names []string) []uint64 {
	const null = 0x6e756c6c_9e3779b9
	digests := make([]uint64, r.count)
	for _, name := range names {
		i := slices.Index(r.names, name)
		if i < 0 {
			continue
		}
		v := column.View(r.arrays[i])
		small := v.Type.Kind.IsInteger() || v.Type.Kind.IsTime()
		for row, digest := range digests {
			switch {
			case v.IsNull(row):
				digest ^= null
			case small:
				digest ^= uint64(v.Int(row))
			default:
				digest ^= xxh3.Hash(v.Bytes(row))
			}
			digests[row] = mix(digest)
		}
	}
	return digests
}

// mix is a step of SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// values returns a column as [column.Cast] should see it.
func (r *rows) values(i int) arrow.Array {
	a := r.arrays[i]
	if c := r.columns[i]; c.Class != WallTime || c.Type.Kind != column.Timestamp {
		return a
	}
	zoneless := &arrow.TimestampType{Unit: arrow.Microsecond}
	return array.MakeFromData(array.NewData(zoneless, a.Len(), a.Data().Buffers(), nil, a.NullN(), a.Data().Offset()))
}

// convert returns the requested fields, with the rows numbered from first.
func (r *rows) convert(first int64) (*sdk.Batch, error) {
	out := format.NewRows(r.request, r.count)
	out.Batch.First = first
	for i, f := range r.fields {
		switch {
		case f.column < 0:
		case f.path == "":
			out.Cast(i, r.values(f.column))
		default:
			if err := r.extract(out, i); err != nil {
				return nil, err
			}
		}
	}
	r.record(out.Batch.Faults)
	return out.Finish(r.count)
}

// extract takes a field from inside a column of JSON objects.
func (r *rows) extract(out *format.Rows, i int) error {
	request := r.request
	request.Fields, request.Stream = []sdk.Field{request.Fields[i]}, true
	request.Fields[0].Name = r.fields[i].path
	decoder, objects := jsonformat.NewDecoder(request), column.View(r.arrays[r.fields[i].column])
	for row := range r.count {
		object := objects.Bytes(row)
		if objects.IsNull(row) || len(object) == 0 || string(object) == "null" {
			object = []byte("{}")
		}
		decoder.Add(object, int64(row))
	}
	batch, err := decoder.Finish()
	if err != nil {
		return err
	}
	out.Cast(i, batch.Rows.Column(0))
	for _, f := range batch.Faults {
		out.Fault(f.Row, i, errors.New(f.Reason))
	}
	return nil
}

// record gives each fault its row as a JSON object, with the values that conversion has turned to null.
func (r *rows) record(faults []sdk.Fault) {
	var names []string
	var values []arrow.Array
	for _, i := range r.picked {
		names, values = append(names, r.names[i]), append(values, r.values(i))
	}
	for i, f := range faults {
		faults[i].Record = sdk.RecordOf(names, values, f.Row)
	}
}
