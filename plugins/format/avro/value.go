package avro

import (
	"encoding/json"
	"math/big"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/shopspring/decimal"

	"github.com/starload/starload/plugins/format"
	jsonformat "github.com/starload/starload/plugins/format/json"
	"github.com/starload/starload/sdk/column"
)

// isColumnar reports whether the node's values can be collected in an array.
func (n *node) isColumnar() bool { return n.meaning != nil && n.built.Precision <= column.MaxPrecision }

// appendScalar reads a value of a columnar node, which walk has checked.
func (c *cursor) appendScalar(b *column.Builder, n *node) {
	number, bytes := c.scalar(n)
	switch {
	case n.kind == integer:
		b.AppendInt(number)
	case n.kind == enum:
		b.AppendText(n.names[number])
	case n.kind == boolean:
		b.AppendBool(bytes[0] != 0)
	case n.built.Kind == column.Decimal:
		value := widen(bytes)
		b.AppendBytes(value[:])
	default:
		b.AppendBytes(bytes)
	}
}

// widen turns a big-endian integer into a little-endian one of 16 bytes. One that is too large stays too large for any
// decimal.
func widen(bytes []byte) (value [16]byte) {
	sign := byte(0)
	if len(bytes) > 0 {
		sign = byte(int8(bytes[0]) >> 7)
	}
	for i := range value {
		if value[i] = sign; i < len(bytes) {
			value[i] = bytes[len(bytes)-1-i]
		}
	}
	excess := bytes[:max(len(bytes)-len(value), 0)]
	if (value[15]^sign)&0x80 != 0 || slices.ContainsFunc(excess, func(b byte) bool { return b != sign }) {
		value[15] = 0x7f
	}
	return value
}

// finish returns the values of a columnar node.
func (n *node) finish(b *column.Builder) arrow.Array {
	data := b.Finish().Data()
	return array.MakeFromData(array.NewData(n.meaning, data.Len(), data.Buffers(), nil, data.NullN(), 0))
}

// appendJSON reads any value, which walk has checked. A union is the value of its branch.
func (c *cursor) appendJSON(dst []byte, n *node) []byte {
	if len(dst) > format.MaxRecord {
		c.fail(format.ErrTooLong)
	}
	if c.err != nil {
		return dst
	}
	start := len(dst)
	item := func(key []byte, child *node) {
		if len(dst) > start+1 {
			dst = append(dst, ',')
		}
		if n.kind != list {
			dst = append(jsonformat.AppendString(dst, key), ':')
		}
		dst = c.appendJSON(dst, child)
	}
	switch n.kind {
	case null:
		return append(dst, "null"...)
	case union:
		return c.appendJSON(dst, n.children[c.long()])
	case record:
		dst = append(dst, '{')
		for i, field := range n.children {
			item([]byte(n.names[i]), field)
		}
		return append(dst, '}')
	case mapping:
		dst = append(dst, '{')
		c.items(n, 0, func(key []byte) { item(key, n.children[0]) })
		return append(dst, '}')
	case list:
		dst = append(dst, '[')
		c.items(n, 0, func([]byte) { item(nil, n.children[0]) })
		return append(dst, ']')
	}
	return c.appendScalarJSON(dst, n)
}

func (c *cursor) appendScalarJSON(dst []byte, n *node) []byte {
	before := *c
	number, bytes := c.scalar(n)
	switch id := n.meaning.ID(); {
	case id == arrow.INT32 || id == arrow.INT64:
		return strconv.AppendInt(dst, number, 10)
	case id == arrow.BOOL:
		return strconv.AppendBool(dst, bytes[0] != 0)
	case id == arrow.DECIMAL128:
		return appendDecimal(dst, bytes, n.built.Scale)
	case n.kind == enum:
		return jsonformat.AppendString(dst, []byte(n.names[number]))
	case id == arrow.STRING:
		return jsonformat.AppendString(dst, bytes)
	case id == arrow.BINARY:
		quoted, _ := json.Marshal(bytes) // as Base64, which always works
		return append(dst, quoted...)
	}
	// Floats, times and UUIDs are spelled as a text column would have them.
	b := column.NewBuilder(n.built, 1)
	before.appendScalar(b, n)
	cast, _ := column.Cast(n.finish(b), column.Text.Type(), column.Dialect{}) // they all have a spelling
	spelling := column.View(cast).Bytes(0)
	if n.kind != integer && json.Valid(spelling) {
		return append(dst, spelling...)
	}
	return jsonformat.AppendString(dst, spelling)
}

func appendDecimal(dst, bytes []byte, scale int32) []byte {
	unscaled := new(big.Int).SetBytes(bytes)
	if len(bytes) > 0 && int8(bytes[0]) < 0 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bytes))))
	}
	return append(dst, decimal.NewFromBigInt(unscaled, -scale).String()...)
}
