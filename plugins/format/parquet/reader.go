// Package parquet reads and writes Parquet files.
package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"golang.org/x/sync/errgroup"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
)

// Decode is a [format.Func] that reads in.At: only the wanted columns, side by side.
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
		first := int64(1)
		for i, group := range r.file.ParquetReader().MetaData().RowGroups {
			for read, err := range r.readGroup(ctx, i, group.NumRows) {
				if err != nil {
					yield(format.Fail(err))
					return
				}
				if read.first = first; !yield(func(emit format.Emit) error { return r.convert(read, emit) }) {
					return
				}
				first += int64(read.count)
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

// stretch is a batch of rows as the file has them.
type stretch struct {
	first   int64
	count   int
	columns []arrow.Array // by source
}

// readGroup yields a row group in batches, and ends with the first error.
func (r *reader) readGroup(ctx context.Context, group int, rows int64) iter.Seq2[stretch, error] {
	return func(yield func(stretch, error) bool) {
		if rows == 0 {
			return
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
		for left := rows; left > 0; left -= size {
			var read stretch
			if err == nil {
				read, err = r.readStretch(columns, int(min(size, left)))
			}
			if !yield(read, err) || err != nil {
				return
			}
		}
	}
}

func (r *reader) readStretch(columns []nextValues, count int) (stretch, error) {
	read := stretch{count: count, columns: make([]arrow.Array, len(columns))}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, next := range columns {
		group.Go(func() error {
			return r.guard(func() (err error) {
				if read.columns[i], err = next(count); err == nil && read.columns[i].Len() != count {
					return errRowCount
				}
				return err
			})
		})
	}
	return read, group.Wait()
}

const batchBytes = 8 << 20

// batchSize returns fewer rows where they are wide.
func (r *reader) batchSize(group int) int64 {
	g, bytes := r.file.ParquetReader().MetaData().RowGroups[group], int64(0)
	for _, s := range r.sources {
		for leaf := range s.leaves {
			bytes += max(g.Columns[leaf].MetaData.TotalUncompressedSize, 0)
		}
	}
	return min(max(batchBytes/(bytes/g.NumRows+1), 1), format.BatchRows)
}

func (r *reader) convert(read stretch, emit format.Emit) error {
	rows := format.NewRows(r.req, read.count)
	rows.Batch.First = read.first
	err := r.guard(func() error {
		for i, values := range read.columns {
			for _, field := range r.sources[i].fields {
				rows.Cast(field, r.req.ApplyNullValues(values))
			}
		}
		r.keepRecords(rows, read.columns)
		return nil
	})
	if err != nil {
		return err
	}
	batch, err := rows.Finish(read.count)
	if err != nil {
		return err
	}
	return emit(batch)
}

// keepRecords gives each row that has a fault its values as they came, in a JSON object.
func (r *reader) keepRecords(rows *format.Rows, read []arrow.Array) {
	var names []string
	for _, s := range r.sources {
		names = append(names, r.req.Fields[s.fields[0]].Name)
	}
	for i, fault := range rows.Batch.Faults {
		rows.Batch.Faults[i].Record = sdk.RecordOf(names, read, fault.Row)
	}
}
