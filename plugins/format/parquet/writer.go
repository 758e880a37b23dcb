package parquet

import (
	"encoding/binary"
	"fmt"
	"io"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"
	"golang.org/x/sync/errgroup"

	"github.com/starload/starload/sdk/column"
)

// A row group ends with the batch that takes it to either size. Only one is held in memory.
const (
	groupRows  = 128 << 10
	groupBytes = 32 << 20
)

const magic = "PAR1"

// Writer writes a Parquet file.
//
// The encodings, codecs and metadata are parquet-go's. Its own writer boxes every value and fixes a column's encoding
// in advance, so this one hands whole columns to the encoders, and picks the encoding for each row group.
type Writer struct {
	out     io.Writer
	offset  int64
	footer  meta.FileMetaData
	columns []columnWriter

	rows, bytes int // held by the columns
}

// NewWriter returns a writer of batches that have the given fields.
func NewWriter(out io.Writer, fields []column.Field) *Writer {
	w := &Writer{out: out, footer: meta.FileMetaData{
		Version: 2, CreatedBy: "starload", RowGroups: []meta.RowGroup{},
		Schema: []meta.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(fields)))}},
	}}
	for _, f := range fields {
		c := newColumnWriter(f)
		w.columns = append(w.columns, c)
		w.footer.Schema = append(w.footer.Schema, c.schemaElement())
		w.footer.ColumnOrders = append(w.footer.ColumnOrders, *c.stored.ColumnOrder())
	}
	return w
}

// Write adds rows to the file.
func (w *Writer) Write(batch arrow.RecordBatch) error {
	const arrayOverhead = 256
	for i, a := range batch.Columns() {
		w.columns[i].held = append(w.columns[i].held, column.View(a))
		w.bytes += column.Size(a) + arrayOverhead
	}
	if w.rows += int(batch.NumRows()); w.rows < groupRows && w.bytes < groupBytes {
		return nil
	}
	return w.writeGroup()
}

// Close finishes the file, and leaves the underlying writer open.
func (w *Writer) Close() error {
	if err := w.writeGroup(); err != nil {
		return err
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &w.footer)
	if err != nil {
		return fmt.Errorf("encoding the Parquet footer: %w", err)
	}
	return w.write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
}

func (w *Writer) writeGroup() error {
	if w.offset == 0 {
		if err := w.write([]byte(magic)); err != nil {
			return err
		}
	}
	if w.rows == 0 {
		return nil
	}
	group := meta.RowGroup{NumRows: int64(w.rows), FileOffset: w.offset, Ordinal: int16(len(w.footer.RowGroups))}
	chunks, err := w.encode()
	if err != nil {
		return err
	}
	for i, chunk := range chunks {
		if chunk.DataPageOffset > 0 {
			chunk.DictionaryPageOffset = w.offset
		}
		chunk.DataPageOffset += w.offset
		if err := w.write(w.columns[i].pages); err != nil {
			return err
		}
		group.Columns = append(group.Columns, meta.ColumnChunk{MetaData: chunk})
		group.TotalByteSize += chunk.TotalUncompressedSize
		group.TotalCompressedSize += chunk.TotalCompressedSize
	}
	w.footer.RowGroups = append(w.footer.RowGroups, group)
	w.footer.NumRows += group.NumRows
	w.rows, w.bytes = 0, 0
	return nil
}

// encode encodes the columns side by side.
func (w *Writer) encode() ([]meta.ColumnMetaData, error) {
	chunks := make([]meta.ColumnMetaData, len(w.columns))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range w.columns {
		group.Go(func() (err error) {
			if chunks[i], err = w.columns[i].encode(w.rows); err != nil {
				return fmt.Errorf("encoding column %s: %w", w.columns[i].Name, err)
			}
			return nil
		})
	}
	return chunks, group.Wait()
}

func (w *Writer) write(data []byte) error {
	n, err := w.out.Write(data)
	w.offset += int64(n)
	return err
}
