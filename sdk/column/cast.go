package column

import (
	"encoding/json"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// Cast converts an array of any Arrow type. Values that do not convert are null, and listed in order. Timestamps
// without a zone are wall times, nested values become JSON, and empty text becomes null.
// An array that needs no change is returned itself.
func Cast(a arrow.Array, t Type, d Dialect) (arrow.Array, []Fault) {
	switch a := a.(type) {
	case array.ExtensionArray:
		return Cast(a.Storage(), t, d)
	case *array.Dictionary:
		if a.Dictionary().Len() <= a.Len() {
			return castDictionary(a, t, d)
		}
	}
	if times, ok := a.(*array.Timestamp); ok && t.Kind == Timestamp {
		a = asInstants(times, d.Zone)
	}
	from, known := TypeOf(a.DataType())
	if known && from == t && fits(View(a)) {
		return a, nil
	}
	c := NewConverter(t, d, a.Len())
	if known && (from.Kind == Text || from.Kind == Bytes && t.Kind != UUID) {
		if v := View(a); allText(v) {
			faults := c.ParseCells(v.Data, cellsOf(v))
			return c.Finish(), faults
		}
	}
	var faults []Fault
	convert := c.reader(a)
	for i := range a.Len() {
		if a.IsNull(i) {
			c.AppendNull()
		} else if err := convert(i); err != nil {
			faults = append(faults, Fault{i, err})
		}
	}
	return c.Finish(), faults
}

// fits reports whether all of v's values are ones that its type allows.
func fits(v *Vector) bool {
	switch v.Type.Kind {
	case Text:
		for i := range v.length {
			if v.Offsets[i] == v.Offsets[i+1] && !v.IsNull(i) {
				return false
			}
		}
		return allText(v)
	case Double:
		const negativeZero = 1 << 63
		for i, value := range arrow.GetData[float64](v.Data) {
			if bits := math.Float64bits(value); (bits == negativeZero || math.IsNaN(value) && bits != math.Float64bits(math.NaN())) && !v.IsNull(i) {
				return false
			}
		}
	case Decimal:
		most := decimal128.GetMaxValue(v.Type.Precision)
		least := most.Negate()
		for i, value := range arrow.GetData[decimal128.Num](v.Data) {
			if (most.Less(value) || value.Less(least)) && !v.IsNull(i) {
				return false
			}
		}
	case Date:
		return within[int32](v, firstDay, lastDay)
	case Timestamp:
		return within[int64](v, firstDay*MicrosPerDay, (lastDay+1)*MicrosPerDay-1)
	}
	return true
}

func within[T int32 | int64](v *Vector, least, most T) bool {
	for i, value := range arrow.GetData[T](v.Data) {
		if (value < least || value > most) && !v.IsNull(i) {
			return false
		}
	}
	return true
}

// asInstants relabels timestamps that hold what a Timestamp column does: microseconds since 1970 in UTC.
func asInstants(a *array.Timestamp, zone *time.Location) arrow.Array {
	t, data := a.DataType().(*arrow.TimestampType), a.Data()
	if t.Unit != arrow.Microsecond || t.TimeZone == "" && zone != nil && zone != time.UTC || arrow.TypeEqual(t, layouts[Timestamp]) {
		return a
	}
	return array.MakeFromData(array.NewData(layouts[Timestamp], data.Len(), data.Buffers(), nil, a.NullN(), data.Offset()))
}

// allText reports whether each value satisfies IsText: they do if all of them together do, and none splits a character.
func allText(v *Vector) bool {
	end := v.Offsets[v.length]
	for _, at := range v.Offsets {
		if at < end && !utf8.RuneStart(v.Data[at]) {
			return false
		}
	}
	return IsText(v.Data[v.Offsets[0]:end])
}

func cellsOf(v *Vector) []Span {
	cells := make([]Span, v.length)
	for i := range cells {
		if !v.IsNull(i) {
			cells[i] = Span{uint32(v.Offsets[i]), uint32(v.Offsets[i+1])}
		}
	}
	return cells
}

// castDictionary converts each distinct value once.
func castDictionary(a *array.Dictionary, t Type, d Dialect) (arrow.Array, []Fault) {
	values, bad := Cast(a.Dictionary(), t, d)
	reasons := make([]error, values.Len())
	for _, f := range bad {
		reasons[f.Row] = f.Err
	}
	var faults []Fault
	rows := make([]int32, a.Len())
	for i := range rows {
		if rows[i] = -1; a.IsValid(i) {
			if rows[i] = int32(a.GetValueIndex(i)); reasons[rows[i]] != nil {
				faults = append(faults, Fault{i, reasons[rows[i]]})
			}
		}
	}
	return Take(values, rows), faults
}

type valuesOf[T any] interface{ Value(i int) T }

func integers[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32](c *Converter, a valuesOf[T]) func(int) error {
	return func(i int) error { return c.Int(int64(a.Value(i))) }
}

func decimals(c *Converter, a arrow.Array, value func(i int) decimal128.Num) func(int) error {
	scale := a.DataType().(arrow.DecimalType).GetScale()
	return func(i int) error { return c.decimal(value(i), scale) }
}

// reader returns a function that appends value i of a, which is not null.
func (c *Converter) reader(a arrow.Array) func(i int) error {
	switch a := a.(type) {
	case *array.Null:
		return func(int) error { return c.Value(nil) }
	case array.ExtensionArray:
		return c.reader(a.Storage())
	case *array.Dictionary:
		convert := c.reader(a.Dictionary())
		return func(i int) error {
			if i = a.GetValueIndex(i); a.Dictionary().IsNull(i) {
				return c.Value(nil)
			}
			return convert(i)
		}
	case *array.Boolean:
		return func(i int) error { return c.bool(a.Value(i)) }
	case *array.Int8:
		return integers(c, a)
	case *array.Int16:
		return integers(c, a)
	case *array.Int32:
		return integers(c, a)
	case *array.Int64:
		return integers(c, a)
	case *array.Uint8:
		return integers(c, a)
	case *array.Uint16:
		return integers(c, a)
	case *array.Uint32:
		return integers(c, a)
	case *array.Uint64:
		return func(i int) error { return c.number(strconv.AppendUint(c.text[:0], a.Value(i), 10)) }
	case *array.Float16:
		return func(i int) error { return c.float(float64(a.Value(i).Float32()), 32) }
	case *array.Float32:
		return func(i int) error { return c.float(float64(a.Value(i)), 32) }
	case *array.Float64:
		return func(i int) error { return c.float(a.Value(i), 64) }
	case *array.Decimal32:
		return decimals(c, a, func(i int) decimal128.Num { return decimalOf(int64(a.Value(i))) })
	case *array.Decimal64:
		return decimals(c, a, func(i int) decimal128.Num { return decimalOf(int64(a.Value(i))) })
	case *array.Decimal128:
		return decimals(c, a, a.Value)
	case valuesOf[string]:
		return func(i int) error { return c.Parse(bytesOf(a.Value(i))) }
	case valuesOf[[]byte]:
		if isUUID(a.(arrow.Array)) && c.b.typ.Kind != UUID && c.b.typ.Kind != Bytes {
			return func(i int) error { return c.word(appendUUID(c.text[:0], a.Value(i))) }
		}
		return func(i int) error { return c.binary(a.Value(i)) }
	case *array.Struct, array.ListLike:
		return func(i int) error { return c.Value(nested(a, i)) }
	}
	if at := momentsOf(a); at != nil {
		return func(i int) error { return c.moment(at(i)) }
	}
	if decimal := decimalsOf(a); decimal != nil {
		return func(i int) error { return c.number(decimal(c.text[:0], i)) }
	}
	return func(i int) error { return c.word(append(c.text[:0], a.ValueStr(i)...)) }
}

func isUUID(a arrow.Array) bool { return arrow.TypeEqual(a.DataType(), layouts[UUID]) }

// momentsOf returns a reader of a's values if they are dates or timestamps, else nil.
func momentsOf(a arrow.Array) func(i int) moment {
	switch a := a.(type) {
	case *array.Date32:
		return func(i int) moment { return moment{scaleTime(int64(a.Value(i)), MicrosPerDay), dateOnly} }
	case *array.Date64:
		return func(i int) moment { return moment{scaleTime(int64(a.Value(i)), 1000), dateOnly} }
	case *array.Timestamp:
		t, kind := a.DataType().(*arrow.TimestampType), instant
		if t.TimeZone == "" {
			kind = wallTime
		}
		if t.Unit == arrow.Nanosecond {
			return func(i int) moment {
				nanos := int64(a.Value(i))
				return moment{nanos/1000 + nanos%1000>>63, kind} // rounded down
			}
		}
		micros := t.Unit.Multiplier().Microseconds()
		return func(i int) moment { return moment{scaleTime(int64(a.Value(i)), micros), kind} }
	}
	return nil
}

// decimalsOf returns a printer of a's values if they are decimals, else nil.
func decimalsOf(a arrow.Array) func(dst []byte, i int) []byte {
	t, ok := a.DataType().(arrow.DecimalType)
	if !ok {
		return nil
	}
	scale := t.GetScale()
	return func(dst []byte, i int) []byte {
		switch a := a.(type) {
		case *array.Decimal32:
			return appendDecimal(dst, decimalOf(int64(a.Value(i))), scale)
		case *array.Decimal64:
			return appendDecimal(dst, decimalOf(int64(a.Value(i))), scale)
		case *array.Decimal128:
			return appendDecimal(dst, a.Value(i), scale)
		}
		unscaled := a.(*array.Decimal256).Value(i).BigInt().Append(nil, 10)
		n, _ := scanNumber(nil, strconv.AppendInt(append(unscaled, 'e'), int64(-scale), 10), pointMarks)
		return n.appendPlain(dst)
	}
}

// nested returns value i as encoding/json should see it.
func nested(a arrow.Array, i int) any {
	if a.IsNull(i) {
		return nil
	}
	switch a := a.(type) {
	case array.ExtensionArray:
		return nested(a.Storage(), i)
	case *array.Dictionary:
		return nested(a.Dictionary(), a.GetValueIndex(i))
	case *array.Struct:
		object := make(map[string]any, a.NumField())
		for j := range a.NumField() {
			object[a.DataType().(*arrow.StructType).Field(j).Name] = nested(a.Field(j), i)
		}
		return object
	case *array.Map:
		start, end := a.ValueOffsets(i)
		object := make(map[string]any, end-start)
		for j := int(start); j < int(end); j++ {
			object[a.Keys().ValueStr(j)] = nested(a.Items(), j)
		}
		return object
	case array.ListLike:
		start, end := a.ValueOffsets(i)
		list := make([]any, end-start)
		for j := range list {
			list[j] = nested(a.ListValues(), int(start)+j)
		}
		return list
	case *array.FixedSizeBinary:
		if isUUID(a) {
			return string(appendUUID(nil, a.Value(i)))
		}
	}
	if at := momentsOf(a); at != nil {
		return string(at(i).appendText(nil))
	}
	if decimal := decimalsOf(a); decimal != nil {
		return json.Number(decimal(nil, i))
	}
	return a.GetOneForMarshal(i)
}
