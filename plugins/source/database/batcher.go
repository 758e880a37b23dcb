package database

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk/column"
)

const batchBytes = 8 << 20

// Batcher gathers a result that comes row by row.
type Batcher struct {
	// Builders take the current row's values, one each.
	Builders []*column.Builder

	columns    []Column
	yield      func([]arrow.Array) error
	rows, size int
}

// NewBatcher returns a batcher for the arguments of [Session.Query].
func NewBatcher(columns []Column, yield func([]arrow.Array) error) *Batcher {
	b := &Batcher{Builders: make([]*column.Builder, len(columns)), columns: columns, yield: yield}
	for i, c := range columns {
		b.Builders[i] = column.NewBuilder(c.Type, 0)
	}
	return b
}

// EndRow ends a row of about size bytes, and yields the batch if it is full.
func (b *Batcher) EndRow(size int) error {
	if b.rows, b.size = b.rows+1, b.size+size; b.rows < format.BatchRows && b.size < batchBytes {
		return nil
	}
	return b.Flush()
}

// Flush yields the rows so far, if there are any.
func (b *Batcher) Flush() error {
	if b.rows == 0 {
		return nil
	}
	arrays := make([]arrow.Array, len(b.columns))
	for i, c := range b.columns {
		arrays[i] = b.Builders[i].Finish()
		b.Builders[i] = column.NewBuilder(c.Type, b.rows)
		b.Builders[i].Reserve(column.Size(arrays[i])) // the next batch is likely to be as large
	}
	b.rows, b.size = 0, 0
	return b.yield(arrays)
}
