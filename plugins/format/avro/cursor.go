package avro

import (
	varint "encoding/binary"
	"errors"
	"fmt"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk/column"
)

// maxDigits bounds the digits and the bytes of a decimal, which take more than linear time to print.
const maxDigits = 1000

var (
	errShort    = errors.New("the record ends too soon for its schema")
	errRange    = errors.New("the record holds a number that its schema does not allow")
	errTooDeep  = fmt.Errorf("the record nests more than %d deep", format.MaxNesting)
	errTooEmpty = errors.New("the record has too many values that take no bytes")
)

// cursor reads Avro's binary encoding. After an error it reads zeros.
type cursor struct {
	data []byte
	at   int
	err  error
	free int // the records and items that may yet be read, since some take no bytes and so could go on for ever

	textBytes bool // JSON has bytes that are text as that text, which a column would take, and not in Base64
}

func newCursor(data []byte) cursor { return cursor{data: data, free: 1<<16 + 64*len(data)} }

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.at = len(c.data)
}

func (c *cursor) long() int64 {
	if at := c.at; at < len(c.data) && c.data[at] < 0x80 { // most lengths and all branches take a byte
		c.at++
		return int64(c.data[at]>>1) ^ -int64(c.data[at]&1)
	}
	value, n := varint.Varint(c.data[c.at:])
	if n <= 0 {
		c.fail(errShort)
		return 0
	}
	c.at += n
	return value
}

func (c *cursor) take(n int64) []byte {
	if n < 0 || n > int64(len(c.data)-c.at) {
		c.fail(errShort)
		return nil
	}
	c.at += int(n)
	return c.data[c.at-int(n) : c.at]
}

// index reads the number of a branch or symbol, and reports whether there is one.
func (c *cursor) index(count int) (int, bool) {
	i := c.long()
	if i < 0 || i >= int64(count) {
		c.fail(errRange)
	}
	return int(i), c.err == nil
}

// scalar is a value that has no parts: an integer, or else that many bytes, which end at an offset.
type scalar struct {
	number int64
	end    int
}

func (s scalar) bytes(data []byte) []byte { return data[s.end-int(s.number) : s.end] }

func (c *cursor) scalar(n *node) scalar {
	var size int64
	switch n.kind {
	case integer:
		value := c.long()
		if n.built.Kind != column.BigInt && value != int64(int32(value)) {
			c.fail(errRange)
		}
		return scalar{number: value}
	case enum:
		i, _ := c.index(len(n.names))
		return scalar{number: int64(i)}
	case text, binary:
		if size = c.long(); size > maxDigits && n.built.Kind == column.Decimal {
			c.fail(errRange)
		}
	case fixed:
		size = int64(n.size)
	default:
		size = widths[n.kind]
	}
	size = int64(len(c.take(size)))
	return scalar{size, c.at}
}

var widths = [...]int64{null: 0, boolean: 1, float: 4, double: 8}

// enter reports whether a record or item at a depth may be read.
func (c *cursor) enter(depth int) bool {
	if c.free--; c.free < 0 {
		c.fail(errTooEmpty)
	} else if depth >= format.MaxNesting {
		c.fail(errTooDeep)
	}
	return c.err == nil
}

// items calls read for each item of an array or map, with its key if it has one.
func (c *cursor) items(n *node, depth int, read func(key []byte)) {
	for count := c.long(); count != 0; count = c.long() {
		if count < 0 {
			count = -count
			c.long() // the bytes in the block
		}
		for ; count > 0 && c.enter(depth); count-- {
			var key []byte
			if n.kind == mapping {
				key = c.take(c.long())
			}
			read(key)
		}
	}
}
