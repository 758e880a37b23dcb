// Package parquet reads and writes Parquet files.
package parquet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Decode is a [format.Func] that reads in.At: only the wanted columns, and several row groups at once.
// Rows are numbered from 1.
func Decode(ctx context.Context, in format.Input, req format.Request, emit format.Emit) error {
	r := reader{req: req}
	if err := r.guard(func() error { return r.open(in.At) }); err != nil {
		return err
	}
	var err error
	if r.sources, err = locate(r.file.Manifest.Fields, req.Fields); err != nil {
		return fmt.Errorf("%s: %w", req.Origin, err)
	}
	return format.Parallel(ctx, func(yield func(format.Task) bool) {
		next := int64(1)
		for i, group := range r.file.ParquetReader().MetaData().RowGroups {
			first := next
			next += group.NumRows
			if !yield(func(emit format.Emit) error { return r.readGroup(ctx, i, first, emit) }) {
				return
			}
		}
	}, emit)
}

type reader struct {
	req     format.Request
	file    *pqarrow.FileReader
	sources []source
}

// guard runs a call into the library, which answers some kinds of damage with a panic.
func (r *reader) guard(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			err = fmt.Errorf("%s cannot be read as Parquet, and may be damaged or cut short: %w", r.req.Origin, err)
		}
	}()
	return call()
}

func (r *reader) open(at *io.SectionReader) error {
	properties := parquet.NewReaderProperties(boundedAllocator{memory.NewGoAllocator()})
	properties.BufferedStreamEnabled, properties.BufferSize = true, 64<<10
	properties.MaxCompressedPageSize, properties.MaxUncompressedPageSize = min(at.Size(), format.MaxUnpacked), format.MaxUnpacked
	opened, err := file.NewParquetReader(at, file.WithReadProps(properties))
	if err != nil {
		return err
	}
	rows := int64(0)
	for _, group := range opened.MetaData().RowGroups {
		if rows += group.NumRows; group.NumRows < 0 {
			return errRowCount
		}
	}
	if rows != opened.NumRows() {
		return errRowCount
	}
	// The Arrow schema that some writers attach asks for layouts that the library cannot read. Parquet's own will do.
	opened.MetaData().FileMetaData.KeyValueMetadata = nil
	r.file, err = pqarrow.NewFileReader(opened, pqarrow.ArrowReadProperties{}, properties.Allocator())
	return err
}

var errRowCount = errors.New("its counts of rows disagree")

// boundedAllocator turns a damaged length into a panic that guard catches, where the runtime would end the process.
type boundedAllocator struct{ memory.Allocator }

func (a boundedAllocator) Allocate(size int) []byte { return a.Allocator.Allocate(bounded(size)) }

func (a boundedAllocator) Reallocate(size int, b []byte) []byte {
	return a.Allocator.Reallocate(bounded(size), b)
}

func bounded(size int) int {
	if size > format.MaxUnpacked {
		panic(fmt.Sprintf("a part of a column is larger than the limit of %d MiB", format.MaxUnpacked>>20))
	}
	return size
}

func (r *reader) readGroup(ctx context.Context, group int, first int64, emit format.Emit) error {
	left := r.file.ParquetReader().MetaData().RowGroups[group].NumRows
	if left == 0 {
		return nil
	}
	columns := make([]nextValues, len(r.sources))
	var size int64
	err := r.guard(func() (err error) {
		for i, s := range r.sources {
			if columns[i], err = s.open(ctx, r.file, group); err != nil {
				return err
			}
		}
		size = r.batchSize(group)
		return nil
	})
	for err == nil && left > 0 {
		count := min(size, left)
		var batch *sdk.Batch
		if batch, err = r.readBatch(columns, first, int(count)); err == nil {
			err = emit(batch)
		}
		first, left = first+count, left-count
	}
	return err
}

// batchSize returns fewer rows where they are wide.
func (r *reader) batchSize(group int) int64 {
	const batchBytes = 8 << 20
	g, bytes := r.file.ParquetReader().MetaData().RowGroups[group], int64(0)
	for _, s := range r.sources {
		for leaf := range s.leaves {
			bytes += max(g.Columns[leaf].MetaData.TotalUncompressedSize, 0)
		}
	}
	return min(max(batchBytes/(bytes/g.NumRows+1), 1), format.BatchRows)
}

func (r *reader) readBatch(columns []nextValues, first int64, count int) (*sdk.Batch, error) {
	rows := format.NewRows(r.req, count)
	rows.Batch.First = first
	err := r.guard(func() error {
		read := make([]arrow.Array, len(columns))
		for i, next := range columns {
			var err error
			if read[i], err = next(count); err != nil {
				return err
			}
			if read[i].Len() != count {
				return errRowCount
			}
			for _, field := range r.sources[i].fields {
				rows.Cast(field, r.req.ApplyNullValues(read[i]))
			}
		}
		r.keepRecords(rows, read)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return rows.Finish(count)
}

// keepRecords gives each row that has a fault its values as they came, in a JSON object.
func (r *reader) keepRecords(rows *format.Rows, read []arrow.Array) {
	if len(rows.Batch.Faults) == 0 {
		return
	}
	texts := make([]*column.Vector, len(read))
	for i, values := range read {
		text, _ := column.Cast(values, column.Bytes.Type(), column.Dialect{}) // any value can be bytes
		texts[i] = column.View(text)
	}
	for i, fault := range rows.Batch.Faults {
		record := map[string]any{}
		for j, text := range texts {
			name := r.req.Fields[r.sources[j].fields[0]].Name
			if record[name] = nil; !text.IsNull(fault.Row) {
				record[name] = text.Text(fault.Row)
			}
		}
		rows.Batch.Faults[i].Record, _ = json.Marshal(record) // strings always can be
	}
}
