package message

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// recordDecoder is what the formats' decoders have in common.
type recordDecoder interface {
	Finish() (*sdk.Batch, error)
}

// tile is a decoder that gives some fields of some rows of a batch: the values of one schema, say, or the keys of
// tombstones. Tiles do not overlap, and a cell that none covers is null.
type tile struct {
	decoder recordDecoder
	fields  []int   // in the request, by the decoder's field
	rows    []int32 // in the batch, by the decoder's row
}

// piece is a tile's part of a column.
type piece struct {
	values arrow.Array
	rows   []int32
}

// assemble finishes the tiles, and puts their columns and faults in their places in a batch of count rows.
func assemble(batch *sdk.Batch, fields []column.Field, tiles []*tile, count int) error {
	pieces := make([][]piece, len(fields))
	var sequences, times, deletes []piece
	for _, t := range tiles {
		part, err := t.decoder.Finish()
		if err != nil {
			return err
		}
		for i, field := range t.fields {
			pieces[field] = append(pieces[field], piece{part.Rows.Column(i), t.rows})
		}
		for _, f := range part.Faults {
			if f.Row = int(t.rows[f.Row]); f.Field != sdk.WholeRow {
				f.Field = t.fields[f.Field]
			}
			batch.Faults = append(batch.Faults, f)
		}
		for _, cell := range part.Unchanged {
			batch.Unchanged = append(batch.Unchanged, sdk.Cell{Row: int(t.rows[cell.Row]), Field: t.fields[cell.Field]})
		}
		if part.Times != nil { // a changelog, which gives all three
			times, sequences = append(times, piece{part.Times, t.rows}), append(sequences, piece{part.Sequences, t.rows})
			deletes = append(deletes, piece{part.Deletes, t.rows})
		}
	}
	columns := make([]arrow.Array, len(fields))
	for i, f := range fields {
		columns[i] = join(f.Type, pieces[i], count)
	}
	batch.Rows = array.NewRecordBatch(column.Schema(fields), columns, int64(count))
	if times != nil {
		batch.Times = orElse(join(column.Timestamp.Type(), times, count), batch.Times)
		batch.Sequences, batch.Deletes = join(column.BigInt.Type(), sequences, count), join(column.Boolean.Type(), deletes, count)
	}
	return nil
}

func join(t column.Type, pieces []piece, count int) arrow.Array {
	if len(pieces) == 1 && len(pieces[0].rows) == count {
		return pieces[0].values
	}
	var parts []arrow.Array
	from, next := make([]int32, count), int32(0)
	for i := range from {
		from[i] = -1
	}
	for _, p := range pieces {
		parts = append(parts, p.values)
		for _, row := range p.rows {
			from[row] = next
			next++
		}
	}
	return column.Take(column.Concat(t, parts...), from)
}

// orElse fills the nulls of a from b.
func orElse(a, b arrow.Array) arrow.Array {
	if a.NullN() == 0 {
		return a
	}
	first, second := column.View(a), column.View(b)
	out := column.NewBuilder(first.Type, a.Len())
	for i := range a.Len() {
		if first.IsNull(i) {
			out.AppendFrom(second, i)
		} else {
			out.AppendFrom(first, i)
		}
	}
	return out.Finish()
}
