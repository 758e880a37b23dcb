package parquet

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// source is a column of the file, perhaps inside structs, and the wanted fields that it feeds.
type source struct {
	*pqarrow.SchemaField
	top, depth int          // the top-level column that it is or is in, and the structs around it
	leaves     map[int]bool // the physical columns under it
	fields     []int
}

// nextValues reads on in a column.
type nextValues func(count int) (arrow.Array, error)

// flatten lists the columns, and those inside structs, with their dotted names.
func flatten(columns []pqarrow.SchemaField) (names []string, all []source) {
	var walk func(name string, s source)
	walk = func(name string, s source) {
		names, all = append(names, name), append(all, s)
		for i := 0; s.Field.Type.ID() == arrow.STRUCT && i < len(s.Children); i++ {
			walk(name+"."+s.Children[i].Field.Name, source{SchemaField: &s.Children[i], top: s.top, depth: s.depth + 1})
		}
	}
	for i := range columns {
		walk(columns[i].Field.Name, source{SchemaField: &columns[i], top: i})
	}
	return names, all
}

// Describe is a [format.Describe] that reads in.At.
func Describe(_ context.Context, in format.Input, origin string) ([]sdk.Input, error) {
	r := reader{req: format.Request{Origin: origin}}
	if err := r.guard(func() error { return r.open(in.At) }); err != nil {
		return nil, err
	}
	var table sdk.Input
	names, all := flatten(r.file.Manifest.Fields)
	for i, s := range all {
		if s.Field.Type.ID() != arrow.STRUCT {
			table.Columns = append(table.Columns, format.Column(names[i], column.Nearest(s.Field.Type)))
		}
	}
	return []sdk.Input{table}, nil
}

// locate finds the columns of the wanted fields.
func locate(columns []pqarrow.SchemaField, fields []sdk.Field) ([]source, error) {
	names, all := flatten(columns)
	indexes, err := format.Request{Fields: fields}.Locate(names)
	for field, i := range indexes {
		if i >= 0 {
			all[i].fields, all[i].leaves = append(all[i].fields, field), map[int]bool{}
			addLeaves(all[i].leaves, all[i].SchemaField)
		}
	}
	return slices.DeleteFunc(all, func(s source) bool { return s.fields == nil }), err
}

func addLeaves(leaves map[int]bool, f *pqarrow.SchemaField) {
	if f.IsLeaf() {
		leaves[f.ColIndex] = true
	}
	for i := range f.Children {
		addLeaves(leaves, &f.Children[i])
	}
}

func (s source) open(ctx context.Context, from *pqarrow.FileReader, group int) (nextValues, error) {
	if s.IsLeaf() && from.ParquetReader().MetaData().Schema.Column(s.ColIndex).PhysicalType() == parquet.Types.Int96 {
		chunk, err := from.ParquetReader().RowGroup(group).Column(s.ColIndex)
		if err != nil {
			return nil, err
		}
		return func(count int) (arrow.Array, error) { return readInt96(chunk.(*file.Int96ColumnChunkReader), count) }, nil
	}
	reader, err := from.GetFieldReader(ctx, s.top, s.leaves, []int{group})
	if err != nil {
		return nil, err
	}
	return func(count int) (arrow.Array, error) {
		chunked, err := reader.NextBatch(int64(count))
		if err != nil {
			return nil, err
		}
		values := chunked.Chunk(0)
		if len(chunked.Chunks()) > 1 {
			if values, err = array.Concatenate(chunked.Chunks(), memory.DefaultAllocator); err != nil {
				return nil, err
			}
		}
		for range s.depth {
			values = values.(*array.Struct).Field(0) // the only one read, and null wherever its struct is
		}
		return values, nil
	}, nil
}

// readInt96 reads the timestamps of Spark and Hive. The library would make nanoseconds of them, which cannot hold
// the 9999-12-31 that dimensions are full of.
func readInt96(chunk *file.Int96ColumnChunkReader, count int) (arrow.Array, error) {
	const julianEpoch = 2_440_588
	values, levels := make([]parquet.Int96, count), make([]int16, count)
	rows, _, err := chunk.ReadBatch(int64(count), values, levels, nil)
	b, defined := column.NewBuilder(column.Timestamp.Type(), count), chunk.Descriptor().MaxDefinitionLevel()
	for _, level := range levels[:rows] {
		if level < defined {
			b.AppendNull()
			continue
		}
		nanos, day := int64(binary.LittleEndian.Uint64(values[0][:])), int64(int32(binary.LittleEndian.Uint32(values[0][8:])))
		b.AppendInt((day-julianEpoch)*column.MicrosPerDay + nanos/1000) // this wraps round where Spark's writer did
		values = values[1:]
	}
	return b.Finish(), err
}
