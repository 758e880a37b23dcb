package column

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// WallTime is a time that has no zone, such as a database's date or datetime: only what its clock reads counts.
type WallTime time.Time

// MarshalText implements [encoding.TextMarshaler].
func (w WallTime) MarshalText() ([]byte, error) {
	return time.Time(w).AppendFormat(nil, wallLayout), nil
}

// Value appends a Go value. A string or []byte is text to [Converter.Parse], also for a JSON column, and a [16]byte is
// a UUID. A time.Time is an instant, whose date is the one in the dialect's zone; see [WallTime]. Maps, slices and
// structs become JSON, and a [fmt.Stringer], such as a decimal, its text.
func (c *Converter) Value(value any) error {
	switch v := value.(type) {
	case nil:
		c.b.AppendNull()
		return nil
	case string:
		return c.Parse(bytesOf(v))
	case int:
		return c.Int(int64(v))
	case int64:
		return c.Int(v)
	case float64:
		return c.float(v, 64)
	case bool:
		return c.bool(v)
	case []byte:
		return c.binary(v)
	case [16]byte:
		return c.word(appendUUID(c.text[:0], v[:]))
	case json.Number:
		return c.ParseNumber(bytesOf(string(v)))
	case json.RawMessage:
		return c.ParseJSON(v)
	case time.Time:
		return c.moment(moment{microsOf(v), instant})
	case WallTime:
		_, offset := time.Time(v).Zone()
		return c.moment(moment{microsOf(time.Time(v)) + int64(offset)*microsPerSecond, wallTime})
	}
	return c.reflected(value)
}

func (c *Converter) reflected(value any) error {
	v := reflect.ValueOf(value)
	switch kind := v.Kind(); {
	case (kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice) && v.IsNil():
		return c.Value(nil)
	case kind == reflect.Pointer && (!v.Type().Implements(stringer) || v.Type().Elem().Implements(stringer)):
		return c.Value(v.Elem().Interface())
	case v.Type().Implements(stringer):
		text := []byte(value.(fmt.Stringer).String())
		if _, numeric := scanNumber(c.digits[:0], text, pointMarks); numeric {
			return c.number(text)
		}
		return c.word(text)
	case kind == reflect.String:
		return c.Value(v.String())
	case kind == reflect.Bool:
		return c.bool(v.Bool())
	case v.CanInt():
		return c.Int(v.Int())
	case v.CanUint():
		return c.number(strconv.AppendUint(c.text[:0], v.Uint(), 10))
	case v.CanFloat():
		return c.float(v.Float(), v.Type().Bits())
	}
	text, err := json.Marshal(value)
	if err != nil {
		return c.settle(fmt.Append(nil, value), fmt.Errorf("cannot be written as JSON: %w", err))
	}
	return c.ParseJSON(text)
}

var stringer = reflect.TypeFor[fmt.Stringer]()

// ParseJSON appends the value that one JSON value holds. JSON's null is null; in any column but a JSON one, a string
// is its text, and an array or object its canonical form.
func (c *Converter) ParseJSON(text []byte) error {
	switch text = bytes.TrimSpace(text); {
	case len(text) == 0 || string(text) == "null":
		return c.Value(nil)
	case c.b.typ.Kind == JSON:
		return c.Parse(text)
	case text[0] == '"':
		var s string
		if err := checkText(text); err != nil {
			return c.settle(text, err)
		}
		if err := json.Unmarshal(text, &s); err != nil {
			return c.settle(text, fmt.Errorf("is not JSON: %w", err))
		}
		return c.Value(s)
	case text[0] == '{' || text[0] == '[':
		canonical, err := canonicalJSON(text)
		if err != nil {
			return c.settle(text, err)
		}
		return c.Parse(canonical)
	}
	return c.ParseNumber(text)
}

// Int is [Converter.Value] for an integer.
func (c *Converter) Int(value int64) error {
	if c.b.typ.Kind.IsInteger() && c.appendInt(value) == nil {
		return nil
	}
	return c.decimal(decimalOf(value), 0)
}

func (c *Converter) bool(value bool) error {
	if c.b.typ.Kind == Boolean {
		c.b.AppendBool(value)
		return nil
	}
	return c.number(strconv.AppendBool(c.text[:0], value))
}

// decimal appends an unscaled value. One that gains digits, or keeps them, needs no trip through text.
func (c *Converter) decimal(value decimal128.Num, scale int32) error {
	if t, low := c.b.typ, int64(value.LowBits()); t.Kind == Decimal && value.HighBits() == low>>63 && c.widened(low, int(scale)) {
		return nil
	}
	return c.number(appendDecimal(c.text[:0], value, scale))
}

// float appends a value of 32 or 64 bits. Other types get the shortest decimal that identifies it.
func (c *Converter) float(value float64, bits int) error {
	if c.b.typ.Kind == Double {
		c.b.AppendFloat(value)
		return nil
	}
	return c.number(appendFloat(c.text[:0], value, bits))
}

// number appends a number or boolean that was printed into the scratch.
func (c *Converter) number(text []byte) error {
	c.text = text
	return c.ParseNumber(text)
}

// word appends a value that was printed into the scratch, and that JSON would hold as a string.
func (c *Converter) word(text []byte) error {
	if c.text = text; c.b.typ.Kind == JSON {
		text, _ = json.Marshal(string(text)) // a string always can be
	}
	return c.Parse(text)
}

func (c *Converter) binary(value []byte) error {
	if c.b.typ.Kind == UUID && len(value) == 16 {
		c.b.AppendBytes(value)
		return nil
	}
	return c.Parse(value)
}

// moment appends a time that came typed, and so is not subject to the dialect's format.
func (c *Converter) moment(m moment) error {
	var err error
	if c.b.typ.Kind.IsTime() {
		if err = c.appendMoment(m); err == nil {
			return nil
		}
	}
	text := m.appendText(c.text[:0])
	if err != nil {
		return c.settle(text, err)
	}
	return c.word(text)
}

func (m moment) appendText(dst []byte) []byte {
	layouts := [...]string{dateOnly: time.DateOnly, wallTime: wallLayout, instant: time.RFC3339Nano}
	return time.UnixMicro(m.micros).UTC().AppendFormat(dst, layouts[m.kind])
}

// microsOf is UnixMicro, except that a time too far off stays out of range instead of overflowing.
func microsOf(t time.Time) int64 {
	return scaleTime(t.Unix(), microsPerSecond) + int64(t.Nanosecond()/1000)
}

func scaleTime(count, microsPerUnit int64) int64 {
	const far = 1 << 62
	return min(max(count, -far/microsPerUnit), far/microsPerUnit) * microsPerUnit
}
