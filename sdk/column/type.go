// Package column holds Starload's column types, their Arrow layout, and every conversion into and out of them.
//
// Arrays and record batches are immutable and belong to the garbage collector: keep them as long as you like,
// and never call Release on one that you were given.
package column

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// Kind is a type without its precision and scale.
type Kind uint8

// The kinds. A pipeline file can name all but Bytes, which holds encoded natural keys and raw records.
const (
	Text      Kind = iota // utf8: valid UTF-8 without NUL
	Boolean               // bool
	SmallInt              // int16
	Int                   // int32
	BigInt                // int64
	Double                // float64, with one zero and one NaN, so that equal values have equal bytes
	Decimal               // decimal128
	Date                  // date32: days since 1970, in the years 1 to 9999
	Timestamp             // timestamp[us, UTC], in the years 1 to 9999
	UUID                  // fixed_size_binary[16]
	JSON                  // utf8, in canonical form
	Bytes                 // binary
)

// MaxPrecision is the most digits that a decimal holds.
const MaxPrecision = 38

var kindNames = []string{
	"text", "boolean", "smallint", "int", "bigint", "double", "decimal", "date", "timestamp", "uuid", "json", "bytes",
}

// Type is a column's type. Types compare with ==.
type Type struct {
	Kind             Kind
	Precision, Scale int32 // of a Decimal
}

// Type returns the type of a kind that has no parameters.
func (k Kind) Type() Type { return Type{Kind: k} }

// IsInteger reports whether k is SmallInt, Int or BigInt.
func (k Kind) IsInteger() bool { return k == SmallInt || k == Int || k == BigInt }

// IsTime reports whether k is Date or Timestamp.
func (k Kind) IsTime() bool { return k == Date || k == Timestamp }

// DecimalType returns decimal(precision,scale).
func DecimalType(precision, scale int32) Type { return Type{Decimal, precision, scale} }

// TypeNames lists the types as a pipeline file writes them.
func TypeNames() []string {
	names := slices.Clone(kindNames[:Bytes])
	names[Decimal] = "decimal(p,s)"
	return names
}

var decimalSyntax = regexp.MustCompile(`^decimal\s*\(\s*(\d{1,3})\s*(?:,\s*(\d{1,3})\s*)?\)$`)

// ParseType reads a type as String writes it.
func ParseType(text string) (Type, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	if m := decimalSyntax.FindStringSubmatch(name); m != nil {
		precision, _ := strconv.ParseInt(m[1], 10, 32)
		scale, _ := strconv.ParseInt("0"+m[2], 10, 32)
		if precision < 1 || precision > MaxPrecision || scale > precision {
			return Type{}, fmt.Errorf("%s needs a precision from 1 to %d and a scale no larger", text, MaxPrecision)
		}
		return DecimalType(int32(precision), int32(scale)), nil
	}
	if name == "decimal" {
		return Type{}, fmt.Errorf("%s needs its digits, as in decimal(12,2)", text)
	}
	if kind := slices.Index(kindNames, name); kind >= 0 {
		return Kind(kind).Type(), nil
	}
	return Type{}, fmt.Errorf("unknown type %q; the types are %s", text, strings.Join(TypeNames(), ", "))
}

func (t Type) String() string {
	if t.Kind == Decimal {
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	}
	return kindNames[t.Kind]
}

// MarshalText implements [encoding.TextMarshaler].
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (t *Type) UnmarshalText(text []byte) (err error) {
	*t, err = ParseType(string(text))
	return err
}

// Arrow returns the layout of the type's arrays.
func (t Type) Arrow() arrow.DataType {
	if t.Kind == Decimal {
		return &arrow.Decimal128Type{Precision: t.Precision, Scale: t.Scale}
	}
	return layouts[t.Kind]
}

var layouts = [...]arrow.DataType{
	Text:      arrow.BinaryTypes.String,
	Boolean:   arrow.FixedWidthTypes.Boolean,
	SmallInt:  arrow.PrimitiveTypes.Int16,
	Int:       arrow.PrimitiveTypes.Int32,
	BigInt:    arrow.PrimitiveTypes.Int64,
	Double:    arrow.PrimitiveTypes.Float64,
	Date:      arrow.FixedWidthTypes.Date32,
	Timestamp: &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"},
	UUID:      &arrow.FixedSizeBinaryType{ByteWidth: 16},
	JSON:      arrow.BinaryTypes.String,
	Bytes:     arrow.BinaryTypes.Binary,
}

// TypeOf returns the type whose layout is exactly dt. A JSON array reads as Text: only its [Field] tells them apart.
func TypeOf(dt arrow.DataType) (Type, bool) {
	if d, ok := dt.(*arrow.Decimal128Type); ok {
		return DecimalType(d.Precision, d.Scale), true
	}
	if kind := slices.Index(layouts[:], dt); kind >= 0 { // most arrays have the very same value
		return Kind(kind).Type(), true
	}
	for kind, layout := range layouts {
		if layout != nil && layout.ID() == dt.ID() && arrow.TypeEqual(layout, dt) {
			return Kind(kind).Type(), true
		}
	}
	return Type{}, false
}

// widths holds the bytes that one value takes in a Vector or Builder; 0 where values differ in length.
var widths = [...]int{Boolean: 1, SmallInt: 2, Int: 4, BigInt: 8, Double: 8, Decimal: 16, Date: 4, Timestamp: 8, UUID: 16, Bytes: 0}

// Holds reports whether every value of type narrow is also, exactly, a value of t.
func (t Type) Holds(narrow Type) bool {
	switch {
	case t.Kind == Decimal && narrow.Kind == Decimal:
		return t.Scale >= narrow.Scale && t.Precision-t.Scale >= narrow.Precision-narrow.Scale
	case t.Kind == Decimal && narrow.Kind.IsInteger():
		return t.Precision-t.Scale >= map[Kind]int32{SmallInt: 5, Int: 10, BigInt: 19}[narrow.Kind]
	case t.Kind.IsInteger() && narrow.Kind.IsInteger():
		return t.Kind >= narrow.Kind
	case t.Kind == Double:
		return narrow.Kind == Double || narrow.Kind == SmallInt || narrow.Kind == Int
	}
	return t == narrow
}
