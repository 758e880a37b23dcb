package parquet

import (
	"context"
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/starload/starload/plugins/format/twos"
	"github.com/starload/starload/sdk/column"
)

// nextValues reads on in a column.
type nextValues func(count int) (arrow.Array, error)

// open starts to read a row group's part of the column.
func (s source) open(ctx context.Context, from *pqarrow.FileReader, group int) (nextValues, error) {
	if s.IsLeaf() && s.LevelInfo.RepLevel == 0 {
		stored := from.ParquetReader().MetaData().Schema.Column(s.ColIndex).PhysicalType()
		if read := ownReader(stored, s.Field.Type); read != nil {
			chunk, err := from.ParquetReader().RowGroup(group).Column(s.ColIndex)
			if err != nil {
				return nil, err
			}
			return read(chunk), nil
		}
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

// ownReader returns the reader for a type of which the library makes arrays slowly or wrongly, else nil.
func ownReader(stored parquet.Type, meant arrow.DataType) func(file.ColumnChunkReader) nextValues {
	t, known := column.TypeOf(meant)
	switch {
	case stored == parquet.Types.Int96:
		return func(chunk file.ColumnChunkReader) nextValues {
			return readEach(chunk, chunk.(*file.Int96ColumnChunkReader).ReadBatch, column.Timestamp.Type(), appendInt96s)
		}
	case known && stored == parquet.Types.ByteArray && t.Kind != column.Decimal:
		return func(chunk file.ColumnChunkReader) nextValues {
			return readEach(chunk, chunk.(*file.ByteArrayColumnChunkReader).ReadBatchInPage, t, appendTexts)
		}
	case known && stored == parquet.Types.FixedLenByteArray && t.Kind == column.Decimal:
		return func(chunk file.ColumnChunkReader) nextValues {
			return readEach(chunk, chunk.(*file.FixedLenByteArrayColumnChunkReader).ReadBatchInPage, t, appendDecimals)
		}
	}
	return nil
}

// readEach makes arrays of the values that read gives, which are good only until it is called again. It takes a few at
// a time, so that they stay in the processor's cache. add is given each run that has no nulls.
func readEach[T any](
	chunk file.ColumnChunkReader, read func(int64, []T, []int16, []int16) (int64, int, error),
	t column.Type, add func(*column.Builder, []T) (size int),
) nextValues {
	const few = 1024
	values, levels, defined := make([]T, few), make([]int16, few), chunk.Descriptor().MaxDefinitionLevel()
	return func(count int) (arrow.Array, error) {
		b, size := column.NewBuilder(t, count), 0
		for reserved := false; b.Len() < count; {
			rows, filled, err := read(int64(min(count-b.Len(), few)), values, levels, nil)
			if err != nil || rows == 0 {
				return b.Finish(), err
			}
			rest, run := values[:filled:filled], 0 // too few for the levels is a panic, as the library has it
			for _, level := range levels[:rows] {  // all zero in a column that cannot be null
				if level == defined {
					run++
					continue
				}
				size, rest, run = bounded(size+add(b, rest[:run])), rest[run:], 0
				b.AppendNull()
			}
			if size = bounded(size + add(b, rest[:run])); !reserved && b.Len() >= few/2 {
				b.Reserve(min(size/b.Len()+2, batchBytes/count) * (count - b.Len())) // the rest are likely to be as long
				reserved = true
			}
		}
		return b.Finish(), nil
	}
}

func appendTexts(b *column.Builder, values []parquet.ByteArray) (size int) {
	for _, value := range values {
		size = bounded(size + len(value))
		b.AppendBytes(value)
	}
	return size
}

func appendDecimals(b *column.Builder, values []parquet.FixedLenByteArray) int {
	for _, value := range values {
		b.AppendDecimal(twos.Decimal(value))
	}
	return 0
}

// appendInt96s takes the timestamps of Spark and Hive. The library would make nanoseconds of them, which cannot hold
// the 9999-12-31 that dimensions are full of.
func appendInt96s(b *column.Builder, values []parquet.Int96) int {
	const julianEpoch = 2_440_588
	for _, value := range values {
		nanos, day := int64(binary.LittleEndian.Uint64(value[:])), int64(int32(binary.LittleEndian.Uint32(value[8:])))
		b.AppendInt((day-julianEpoch)*column.MicrosPerDay + nanos/1000) // this wraps round where Spark's writer did
	}
	return 0
}
