package avro

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	library "github.com/twmb/avro"

	"github.com/starload/starload/sdk/column"
)

// kind is how a value is encoded.
type kind uint8

const (
	null kind = iota
	boolean
	integer // int or long
	float
	double
	text
	binary
	fixed
	enum
	record
	list
	mapping
	union
)

var kinds = map[string]kind{
	"null": null, "boolean": boolean, "int": integer, "long": integer, "float": float, "double": double, "string": text,
	"bytes": binary, "fixed": fixed, "enum": enum, "record": record, "error": record, "array": list, "map": mapping, "union": union,
}

// node is a type of a schema. A recursive type makes a cycle.
type node struct {
	kind     kind
	names    []string // of a record's fields, or an enum's symbols
	children []*node  // a record's fields, a union's branches, or the item of an array or map
	size     int      // of a fixed

	// A scalar is collected in an array of type built, and then read as one of type meaning, which has that layout.
	built   column.Type
	meaning arrow.DataType
}

func parseSchema(schema string) (*node, error) {
	parsed, err := library.Parse(schema, library.WithLaxNames(nil))
	if err != nil {
		return nil, fmt.Errorf("the Avro schema is not valid: %w", err)
	}
	return namedTypes{}.compile(parsed.Root(), "")
}

type namedTypes map[string]*node

func fullName(namespace, name string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

func (named namedTypes) compile(s *library.SchemaNode, namespace string) (*node, error) {
	k, known := kinds[s.Type]
	if !known {
		if n := cmp.Or(named[fullName(namespace, s.Type)], named[s.Type]); n != nil {
			return n, nil
		}
		return nil, fmt.Errorf("the Avro schema uses the type %s before it defines it", s.Type)
	}
	n := &node{kind: k}
	if k == record || k == enum || k == fixed {
		name := fullName(s.Namespace, s.Name)
		named[name], namespace = n, name[:max(strings.LastIndexByte(name, '.'), 0)]
	}
	var children []*library.SchemaNode
	switch k {
	case record:
		for i, f := range s.Fields {
			n.names, children = append(n.names, f.Name), append(children, &s.Fields[i].Type)
		}
	case union:
		for i := range s.Branches {
			children = append(children, &s.Branches[i])
		}
	case list:
		children = append(children, s.Items)
	case mapping:
		children = append(children, s.Values)
	case null:
	default:
		if s.Precision > 0 && max(s.Precision, s.Size) > maxDigits {
			return nil, fmt.Errorf("the Avro schema has a decimal of more than %d digits", maxDigits)
		}
		n.names, n.size = s.Symbols, s.Size
		if n.built, n.meaning = scalarType(k, s); n.meaning == nil {
			n.meaning = n.built.Arrow()
		}
	}
	for _, child := range children {
		c, err := named.compile(child, namespace)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, c)
	}
	return n, nil
}

var times = map[string]arrow.DataType{
	"timestamp-millis":       &arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "UTC"},
	"timestamp-micros":       &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"},
	"timestamp-nanos":        &arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "UTC"},
	"local-timestamp-millis": &arrow.TimestampType{Unit: arrow.Millisecond},
	"local-timestamp-micros": &arrow.TimestampType{Unit: arrow.Microsecond},
	"local-timestamp-nanos":  &arrow.TimestampType{Unit: arrow.Nanosecond},
	"time-micros":            arrow.FixedWidthTypes.Time64us,
}

// scalarType returns a node's built type, and its meaning if that differs. A logical type that is unknown, or on the
// wrong type, is ignored, as the specification asks.
func scalarType(k kind, s *library.SchemaNode) (column.Type, arrow.DataType) {
	switch logical := s.LogicalType; {
	case k == boolean:
		return column.Boolean.Type(), nil
	case s.Type == "long":
		return column.BigInt.Type(), times[logical]
	case k == integer && logical == "date":
		return column.Date.Type(), nil
	case k == integer && logical == "time-millis":
		return column.Int.Type(), arrow.FixedWidthTypes.Time32ms
	case k == integer:
		return column.Int.Type(), nil
	case k == float:
		return column.Int.Type(), arrow.PrimitiveTypes.Float32
	case k == double:
		return column.Double.Type(), nil
	case k == text || k == enum:
		return column.Text.Type(), nil
	case logical == "decimal" && s.Precision > 0:
		return column.DecimalType(int32(s.Precision), int32(s.Scale)), nil
	case logical == "uuid" && k == fixed && s.Size == 16:
		return column.UUID.Type(), nil
	}
	return column.Bytes.Type(), nil
}
