package debezium

import (
	"bytes"
	"encoding/base64"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/starload/starload/plugins/format/json"
	"github.com/starload/starload/plugins/format/twos"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

const marker = "__debezium_unavailable_value"

// markers are the forms that stand for a large value which an update left as it was: in text, in bytes, in arrays of
// these, of integers and of UUIDs, and in an hstore as a map and as text.
var markers = func() map[string]bool {
	forms := map[string]bool{}
	pair, _ := stdjson.Marshal(map[string]string{marker: marker})
	for _, form := range []any{
		marker, []byte(marker), []string{marker}, [][]byte{[]byte(marker)}, []rune(marker),
		[]string{"b68a35a7-17ad-35b3-af2a-ae46edb4545a"}, stdjson.RawMessage(pair), string(pair),
	} {
		text, _ := stdjson.Marshal(form) // all of them can be
		forms[string(text)] = true
	}
	return forms
}()

func isUnavailable(raw []byte) bool { return len(raw) > len(marker) && markers[string(raw)] }

var (
	errNoUnit = fmt.Errorf("%w: without a schema it may count milliseconds or microseconds; "+
		"give the column format: epoch_ms or epoch_us", column.ErrAmbiguous)
	errBase64OrText = fmt.Errorf("%w: without a schema it may be a number or Base64; "+
		"set decimal_handling to the connector's decimal.handling.mode, precise or string", column.ErrAmbiguous)
	errNotDecimal = errors.New("is not a decimal in Base64, as its schema says it is")
	errTimeRange  = errors.New("is outside the years 1 to 9999")
)

// isPlain reports whether a value is sure to mean what it would in ordinary JSON.
func isPlain(t valueType, wanted column.Kind, v json.Kind) bool {
	return t.meaning == literal || v < json.Number ||
		t.meaning == unknown && (wanted == column.Text || v == json.Number && !wanted.IsTime() || v == json.String && wanted.IsTime())
}

// rewrite returns a value as ordinary JSON would have it. With an error, the value is absent.
func (d *Decoder) rewrite(field *sdk.Field, t valueType, v json.Value, row *image) (json.Value, error) {
	kind, data := field.Type.Kind, row.data
	if t.meaning == unknown {
		var err error
		if t, err = d.infer(field, v, data); err != nil {
			return json.Value{}, err
		}
	}
	switch {
	case t.meaning == decimal && v.Kind == json.String:
		d.text = v.AppendText(d.text[:0], data)
		return d.decimal(d.text, t.scale)
	case t.meaning == variableDecimal && v.Kind == json.Object:
		var parts struct {
			Scale *int
			Value string
		}
		if err := stdjson.Unmarshal(v.Raw(data), &parts); err != nil || parts.Scale == nil {
			return json.Value{}, errors.New("is not a number")
		}
		return d.decimal([]byte(parts.Value), *parts.Scale)
	case t.meaning == document && v.Kind == json.String && kind == column.JSON:
		if d.text = v.AppendText(d.text[:0], data); stdjson.Valid(d.text) {
			return d.put(json.Object, d.text), nil // of any kind: the column parses it
		}
	case t.meaning >= date && t.meaning <= timeOfDay && v.Kind == json.Number && (kind.IsTime() || kind == column.Text):
		if count, err := strconv.ParseInt(string(v.Raw(data)), 10, 64); err == nil {
			return d.time(count, t, field.Format)
		}
	}
	return v.Moved(row.at), nil
}

// infer takes from the pipeline what a missing schema would have said.
func (d *Decoder) infer(field *sdk.Field, v json.Value, data []byte) (valueType, error) {
	kind := field.Type.Kind
	exact := kind == column.Decimal || kind.IsInteger()
	switch {
	case kind == column.JSON:
		return valueType{meaning: document}, nil
	case v.Kind == json.Object && (exact || kind == column.Double):
		return valueType{meaning: variableDecimal}, nil
	case v.Kind == json.Number && kind == column.Date && field.Format == "":
		return valueType{meaning: date}, nil
	case v.Kind == json.Number && kind == column.Timestamp && field.Format == "":
		return valueType{}, errNoUnit
	case v.Kind != json.String || !exact || d.DecimalHandling == "string":
		return valueType{}, nil
	}
	var err error
	d.text = v.AppendText(d.text[:0], data)
	if d.raw, err = base64.StdEncoding.Strict().AppendDecode(d.raw[:0], d.text); err != nil || len(d.raw) == 0 {
		return valueType{}, nil
	}
	if d.DecimalHandling == "" && len(bytes.Trim(d.text, "0123456789")) == 0 {
		return valueType{}, errBase64OrText
	}
	return valueType{decimal, int(field.Type.Scale)}, nil
}

// put appends a value to those that follow the record.
func (d *Decoder) put(kind json.Kind, raw []byte) json.Value {
	start := len(d.more)
	d.more = append(d.more, raw...)
	return d.since(start, kind)
}

func (d *Decoder) since(start int, kind json.Kind) json.Value {
	return json.Value{Start: uint32(d.moreAt + start), End: uint32(d.moreAt + len(d.more)), Kind: kind}
}

// decimal appends a big-endian integer in Base64, with the point that its scale gives it.
func (d *Decoder) decimal(encoded []byte, scale int) (_ json.Value, err error) {
	const mostDigits = 1000 // printing takes more than linear time
	d.raw, err = base64.StdEncoding.AppendDecode(d.raw[:0], encoded)
	if err != nil || len(d.raw) == 0 || max(len(d.raw), scale, -scale) > mostDigits {
		return json.Value{}, errNotDecimal
	}
	text := twos.AppendDigits(d.text[:0], d.raw)
	for ; scale < 0; scale++ {
		text = append(text, '0')
	}
	digits, start := bytes.TrimPrefix(text, []byte("-")), len(d.more)
	whole := max(len(digits)-scale, 0)
	if d.more = append(d.more, text[:len(text)-len(digits)+whole]...); whole == 0 {
		d.more = append(d.more, '0')
	}
	if scale > 0 {
		d.more = append(d.more, '.')
		for range scale - len(digits) {
			d.more = append(d.more, '0')
		}
		d.more = append(d.more, digits[whole:]...)
	}
	d.text = text
	return d.since(start, json.Number), nil
}

var (
	layouts     = map[meaning]string{date: `"2006-01-02"`, timestamp: `"2006-01-02T15:04:05.999999"`, timeOfDay: `"15:04:05.999999"`}
	epochScales = map[string]int{"epoch_s": 0, "epoch_ms": 3, "epoch_us": 6}
)

// time appends a date, or a time that carries no offset. A column that has an epoch format gets the count, in its own
// unit whatever the schema's is.
func (d *Decoder) time(count int64, t valueType, format string) (json.Value, error) {
	if strings.HasPrefix(format, "epoch_") {
		d.text = strconv.AppendInt(d.text[:0], count, 10)
		if scale, ok := epochScales[format]; ok && t.meaning == timestamp {
			d.text = strconv.AppendInt(append(d.text, 'e'), int64(scale-t.scale), 10)
		} else if t.meaning != date || format != "epoch_days" {
			return json.Value{}, fmt.Errorf("is not in the format %s, its schema says; leave the format out", format)
		}
		return d.put(json.Number, d.text), nil
	}
	var at time.Time
	switch {
	case t.meaning == date:
		at = time.Unix(min(max(count, -1<<32), 1<<32)*24*60*60, 0)
	case t.scale == 3:
		at = time.UnixMilli(count)
	case t.scale == 6:
		at = time.UnixMicro(count)
	default:
		at = time.Unix(0, count)
	}
	if at = at.UTC(); at.Year() < 1 || at.Year() > 9999 {
		return json.Value{}, errTimeRange
	}
	if t.meaning == timeOfDay && at.YearDay() != 1 { // MySQL's TIME is a span, which may be negative or last for days
		return json.Value{}, errors.New("is not a time of day; read it as bigint")
	}
	d.text = at.AppendFormat(d.text[:0], layouts[t.meaning])
	return d.put(json.String, d.text), nil
}
