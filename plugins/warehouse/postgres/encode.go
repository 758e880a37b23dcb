package postgres

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/starload/starload/plugins/warehouse/pgclient"
	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk/column"
)

const (
	binaryFormat = pgtype.BinaryFormatCode
	jsonbVersion = 1
	nullLength   = 0xffffffff
)

var be, le = binary.BigEndian, binary.LittleEndian

// rowEncoder writes a batch's rows as a binary COPY has them.
type rowEncoder struct {
	vectors []*column.Vector
	rows    int
}

func newRowEncoder(fields []column.Field, rows arrow.RecordBatch) rowEncoder {
	vectors := column.Views(rows.Columns())
	for i, f := range fields {
		vectors[i].Type = f.Type // only the field tells JSON from text
	}
	return rowEncoder{vectors, int(rows.NumRows())}
}

// encode appends rows from the given one until out has size bytes, and returns the next.
func (e rowEncoder) encode(out []byte, row, size int) ([]byte, int) {
	for ; row < e.rows && len(out) < size; row++ {
		out = appendCells(be.AppendUint16(out, uint16(len(e.vectors))), e.vectors, row)
	}
	return out, row
}

// appendCells appends each vector's value in a row, after its length.
func appendCells(out []byte, vectors []*column.Vector, row int) []byte {
	for _, v := range vectors {
		if v.IsNull(row) {
			out = be.AppendUint32(out, nullLength)
			continue
		}
		switch v.Type.Kind {
		case column.SmallInt:
			out = be.AppendUint16(be.AppendUint32(out, 2), le.Uint16(v.Data[row*2:]))
		case column.Int:
			out = be.AppendUint64(out, 4<<32|uint64(le.Uint32(v.Data[row*4:])))
		case column.Date:
			out = be.AppendUint64(out, 4<<32|uint64(le.Uint32(v.Data[row*4:])-pgclient.EpochDays))
		case column.BigInt, column.Double:
			out = be.AppendUint64(be.AppendUint32(out, 8), le.Uint64(v.Data[row*8:]))
		case column.Timestamp:
			out = be.AppendUint64(be.AppendUint32(out, 8), le.Uint64(v.Data[row*8:])-pgclient.EpochMicros)
		case column.Decimal:
			out = appendNumeric(out, v.Decimal(row), int(v.Type.Scale))
		case column.JSON:
			text := v.Bytes(row)
			out = append(append(be.AppendUint32(out, uint32(len(text)+1)), jsonbVersion), text...)
		default:
			value := v.Bytes(row)
			out = append(be.AppendUint32(out, uint32(len(value))), value...)
		}
	}
	return out
}

func encodeParams(params []sqlwarehouse.Param) (values [][]byte, types []uint32) {
	values, types = make([][]byte, len(params)), make([]uint32, len(params))
	var cells []byte
	for i, p := range params {
		types[i] = pgclient.OIDs[p.Values.Type.Kind]
		if !p.Values.IsNull(p.Row) {
			start := len(cells) + 4
			cells = appendCells(cells, []*column.Vector{p.Values}, p.Row)
			values[i] = cells[start:]
		}
	}
	return values, types
}
