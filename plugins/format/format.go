// Package format holds what the record formats share: their contract, the building of batches, the matching of names,
// decoding on all cores, and the limits.
package format

import (
	"context"
	"io"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// The limits, all far above real use. They keep a damaged or hostile input from taking all memory.
const (
	// MaxRecord is the most bytes in a line, record or message, and so in a field.
	MaxRecord = 64 << 20
	// MaxColumns is the most columns in a header.
	MaxColumns = 16_384
	// MaxNesting is the deepest that records may nest.
	MaxNesting = column.MaxNesting
	// MaxUnpacked is the most bytes that may be decompressed and held at once. Streams have no such limit.
	MaxUnpacked = 1 << 30
)

// BatchRows is the size of batch to aim for.
const BatchRows = 16_384

// Format decodes inputs of one kind.
type Format interface {
	// Decode emits the input's rows in order, in batches with their Origin and row numbers set. A bad row is a fault
	// in its batch. An error refuses the whole input, and names it. No goroutine outlives the call.
	Decode(ctx context.Context, in Input, req Request, emit Emit) error
}

// Measurer is a text format whose records can span lines, so that a line end does not show a record to be whole.
type Measurer interface {
	// Measure returns the length of the whole records at the front of an input that is still being written.
	Measure(in Input, req Request) (int64, error)
}

// Describe lists the tables in an input, which its errors call origin. An empty input has none.
type Describe func(ctx context.Context, in Input, origin string) ([]sdk.Input, error)

// Func is a [Format] that has no settings.
type Func func(ctx context.Context, in Input, req Request, emit Emit) error

// Decode calls f.
func (f Func) Decode(ctx context.Context, in Input, req Request, emit Emit) error {
	return f(ctx, in, req, emit)
}

// Emit takes a batch. Call it from one goroutine at a time, and return its error as it is.
type Emit func(*sdk.Batch) error

// Input is one file, decompressed.
type Input struct {
	// Reader is set for a format that reads from front to back. For a text format it gives UTF-8 without a byte-order
	// mark, unless the file is not in the encoding that was stated: validity is the format's to check.
	Reader io.Reader
	// At is set instead for a format that jumps about.
	At *io.SectionReader

	// When a text file has grown, Reader starts at a line's start, after Lines lines that were loaded before, and Head
	// reads those lines, for a format that needs its header again.
	Lines int64
	Head  io.Reader
}

// Request says what to take from an input.
type Request struct {
	Origin     string      // the input's name in batches and errors
	Fields     []sdk.Field // may be empty: the batches then have rows and no columns
	Dialect    column.Dialect
	NullValues []string // texts that stand for null, beside the empty one
	Totals     Totals
	Records    bool // fill Batch.Records; otherwise each fault carries its Record
	Stream     bool // the input cannot be refused, so an ambiguous value is only a fault
}

// DialectOf returns the dialect of a field's values.
func (r Request) DialectOf(field int) column.Dialect {
	d := r.Dialect
	d.Format = r.Fields[field].Format
	return d
}

// IsNull reports whether text is one of the NullValues.
func (r Request) IsNull(text []byte) bool {
	for _, null := range r.NullValues {
		if string(text) == null {
			return true
		}
	}
	return false
}
