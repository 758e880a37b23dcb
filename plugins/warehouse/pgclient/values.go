package pgclient

import (
	"encoding/binary"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/starload/starload/sdk/column"
)

// The server counts from 2000-01-01.
const (
	EpochDays   = 10_957
	EpochMicros = EpochDays * column.MicrosPerDay
)

// OIDs are the server's types, by kind.
var OIDs = [...]uint32{
	column.Text: pgtype.TextOID, column.Boolean: pgtype.BoolOID, column.SmallInt: pgtype.Int2OID,
	column.Int: pgtype.Int4OID, column.BigInt: pgtype.Int8OID, column.Double: pgtype.Float8OID,
	column.Decimal: pgtype.NumericOID, column.Date: pgtype.DateOID, column.Timestamp: pgtype.TimestamptzOID,
	column.UUID: pgtype.UUIDOID, column.JSON: pgtype.JSONBOID, column.Bytes: pgtype.ByteaOID,
}

var be = binary.BigEndian

// Decode appends a value of any kind but Decimal: text and JSON as text, and all else in binary. An infinite time wraps
// round to one that is still out of range.
func Decode(b *column.Builder, kind column.Kind, value []byte) {
	if value == nil {
		b.AppendNull()
		return
	}
	switch kind {
	case column.SmallInt:
		b.AppendInt(int64(be.Uint16(value)))
	case column.Int:
		b.AppendInt(int64(be.Uint32(value)))
	case column.Date:
		b.AppendInt(int64(be.Uint32(value) + EpochDays))
	case column.BigInt, column.Double:
		b.AppendInt(int64(be.Uint64(value)))
	case column.Timestamp:
		b.AppendInt(int64(be.Uint64(value) + EpochMicros))
	default:
		b.AppendBytes(value)
	}
}
