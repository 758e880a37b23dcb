package avro

import (
	"encoding/json"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/shopspring/decimal"

	"github.com/starload/starload/plugins/format"
	jsonformat "github.com/starload/starload/plugins/format/json"
	"github.com/starload/starload/plugins/format/twos"
	"github.com/starload/starload/sdk/column"
)

// isColumnar reports whether the node's values can be collected in an array.
func (n *node) isColumnar() bool { return n.meaning != nil && n.built.Precision <= column.MaxPrecision }

// appendTo appends a value of a columnar node.
func (s scalar) appendTo(b *column.Builder, n *node, data []byte) {
	switch {
	case n.kind == integer:
		b.AppendInt(s.number)
	case n.kind == enum:
		b.AppendText(n.names[s.number])
	case n.kind == boolean:
		b.AppendBool(s.bytes(data)[0] != 0)
	case n.built.Kind == column.Decimal:
		b.AppendDecimal(twos.Decimal(s.bytes(data)))
	default:
		b.AppendBytes(s.bytes(data))
	}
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
	value := c.scalar(n)
	var bytes []byte
	if n.kind != integer && n.kind != enum {
		bytes = value.bytes(c.data)
	}
	switch id := n.meaning.ID(); {
	case id == arrow.INT32 || id == arrow.INT64:
		return strconv.AppendInt(dst, value.number, 10)
	case id == arrow.BOOL:
		return strconv.AppendBool(dst, bytes[0] != 0)
	case id == arrow.DECIMAL128:
		return append(dst, decimal.NewFromBigInt(twos.Big(bytes), -n.built.Scale).String()...)
	case n.kind == enum:
		return jsonformat.AppendString(dst, []byte(n.names[value.number]))
	case id == arrow.STRING || id == arrow.BINARY && c.textBytes && column.IsText(bytes):
		return jsonformat.AppendString(dst, bytes)
	case id == arrow.BINARY:
		quoted, _ := json.Marshal(bytes) // as Base64, which always works
		return append(dst, quoted...)
	}
	// Floats, times and UUIDs are spelled as a text column would have them.
	b := column.NewBuilder(n.built, 1)
	value.appendTo(b, n, c.data)
	cast, _ := column.Cast(n.finish(b), column.Text.Type(), column.Dialect{}) // they all have a spelling
	spelling := column.View(cast).Bytes(0)
	if n.kind != integer && json.Valid(spelling) {
		return append(dst, spelling...)
	}
	return jsonformat.AppendString(dst, spelling)
}
