//go:build cgo

package duckclient

import (
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk/column"
)

// EachChunk gives the chunks of a result to use, one at a time.
func EachChunk(result *duck.Result, use func(duck.DataChunk) error) error {
	for {
		chunk := duck.FetchChunk(*result)
		if chunk.Ptr == nil {
			return ResultError(result)
		}
		err := use(chunk)
		duck.DestroyDataChunk(&chunk)
		if err != nil {
			return err
		}
	}
}

// ReadRows yields a result whose columns have the fields' types.
func ReadRows(result *duck.Result, fields []column.Field, yield func(arrow.RecordBatch) error) error {
	columns := make([]gatherer, len(fields))
	for i, f := range fields {
		columns[i].typ = f.Type
	}
	rows := 0
	flush := func() error {
		arrays := make([]arrow.Array, len(columns))
		for i := range columns {
			arrays[i] = columns[i].finish()
		}
		rows = 0
		return yield(column.Record(fields, arrays...))
	}
	err := EachChunk(result, func(chunk duck.DataChunk) error {
		count, size := int(duck.DataChunkGetSize(chunk)), 0
		for i := range columns {
			columns[i].add(duck.DataChunkGetVector(chunk, duck.IdxT(i)), count)
			size += len(columns[i].data)
		}
		if rows += count; sqlwarehouse.Full(rows, size) {
			return flush()
		}
		return nil
	})
	if err != nil || rows == 0 {
		return err
	}
	return flush()
}

// gatherer joins vectors into the buffers of an Arrow array.
type gatherer struct {
	typ      column.Type
	rows     int
	valid    []byte
	data     []byte
	offsets  []int32
	lastSize int // of the array before, which the next is likely to have too
}

func (g *gatherer) add(vector duck.Vector, count int) {
	if g.rows == 0 {
		g.data = make([]byte, 0, g.lastSize+g.lastSize/16)
	}
	g.valid = append(g.valid, make([]byte, (g.rows+count+7)/8-len(g.valid))...)
	if mask := duck.VectorGetValidity(vector); mask != nil {
		bitutil.CopyBitmap(bytesAt(mask, (count+7)/8), 0, count, g.valid, g.rows)
	} else {
		bitutil.SetBitsTo(g.valid, int64(g.rows), int64(count), true)
	}
	data := duck.VectorGetData(vector)
	switch kind := g.typ.Kind; {
	case kind == column.Text || kind == column.JSON || kind == column.Bytes:
		g.addStrings(unsafe.Slice((*[stringWidth]byte)(data), count))
	case kind == column.Boolean:
		g.data = append(g.data, make([]byte, len(g.valid)-len(g.data))...)
		for i, value := range bytesAt(data, count) {
			bitutil.SetBitTo(g.data, g.rows+i, value != 0)
		}
	case kind == column.UUID:
		for _, id := range unsafe.Slice((*[2]uint64)(data), count) {
			g.data = be.AppendUint64(be.AppendUint64(g.data, id[1]^uuidFlip), id[0])
		}
	case kind != column.Decimal || g.typ.Precision > 18:
		g.data = append(g.data, bytesAt(data, count*g.typ.Arrow().(arrow.FixedWidthDataType).Bytes())...)
	case g.typ.Precision > 9:
		g.data = widen[int64](g.data, data, count)
	case g.typ.Precision > 4:
		g.data = widen[int32](g.data, data, count)
	default:
		g.data = widen[int16](g.data, data, count)
	}
	g.rows += count
}

func (g *gatherer) addStrings(cells [][stringWidth]byte) {
	if g.rows == 0 {
		g.offsets = make([]int32, 1, max(cap(g.offsets), len(cells)+1))
	}
	text, offsets := g.data, slices.Grow(g.offsets, len(cells))
	for i := range cells {
		cell := &cells[i]
		switch size := int(le.Uint32(cell[:])); {
		case bitutil.BitIsNotSet(g.valid, g.rows+i): // the cell may hold anything
		case size <= maxInlined:
			text = append(text, cell[4:4+size]...)
		default:
			text = append(text, bytesAt(*(*unsafe.Pointer)(unsafe.Pointer(&cell[8])), size)...)
		}
		offsets = append(offsets, int32(len(text)))
	}
	g.data, g.offsets = text, offsets
}

func widen[T int16 | int32 | int64](out []byte, data unsafe.Pointer, count int) []byte {
	for _, value := range unsafe.Slice((*T)(data), count) {
		out = le.AppendUint64(le.AppendUint64(out, uint64(value)), uint64(int64(value)>>63))
	}
	return out
}

// finish returns the array, and starts the next.
func (g *gatherer) finish() arrow.Array {
	buffers := []*memory.Buffer{memory.NewBufferBytes(g.valid)}
	if g.offsets != nil {
		buffers = append(buffers, memory.NewBufferBytes(arrow.GetBytes(g.offsets)))
	}
	buffers = append(buffers, memory.NewBufferBytes(g.data))
	nulls := g.rows - bitutil.CountSetBits(g.valid, 0, g.rows)
	out := array.MakeFromData(array.NewData(g.typ.Arrow(), g.rows, buffers, nil, nulls, 0))
	g.rows, g.valid, g.lastSize = 0, nil, len(g.data)
	return out
}

// ColumnType returns the column type that a DuckDB type is, or else Text.
func ColumnType(t duck.LogicalType) (column.Type, bool) {
	kind := slices.Index(typeIDs[:], duck.GetTypeId(t))
	switch {
	case kind < 0:
		return column.Text.Type(), false
	case column.Kind(kind) == column.Decimal:
		return column.DecimalType(int32(duck.DecimalWidth(t)), int32(duck.DecimalScale(t))), true
	case duck.LogicalTypeGetAlias(t) == "JSON":
		return column.JSON.Type(), true
	}
	return column.Kind(kind).Type(), true
}
