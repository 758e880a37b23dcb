package xlsx

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/starload/starload/sdk/column"
)

// values gives cells their meaning, which lies in each one's type and number format.
type values struct {
	book  *excelize.File
	epoch time.Time
	looks map[int]look // by style
}

// look is what a number format says of a number.
type look struct {
	date, clock bool
	digits      int // that it is padded to with zeros, as a code is
}

func newValues(book *excelize.File) (*values, error) {
	props, err := book.GetWorkbookProps()
	v := &values{book: book, epoch: time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC), looks: map[int]look{}}
	if props.Date1904 != nil && *props.Date1904 {
		v.epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return v, err
}

// convert appends a cell's value.
func (v *values) convert(to *column.Converter, c cell) error {
	value, err := v.value(to.Type().Kind, c)
	if err != nil {
		to.AppendNull()
		return err
	}
	return to.Value(value)
}

func (v *values) value(kind column.Kind, c cell) (any, error) {
	switch {
	case c.lacksResult():
		return nil, errors.New("its formula has no stored result; open the workbook in a spreadsheet and save it")
	case c.kind == "e":
		return nil, fmt.Errorf("%s is a spreadsheet error", column.Quote([]byte(c.raw)))
	case c.kind == "b" && c.raw != "" && (kind == column.Text || kind == column.JSON):
		return c.raw == "1", nil
	case c.kind == "" || c.kind == "n":
		if number, err := strconv.ParseFloat(c.raw, 64); err == nil {
			look, err := v.look(c.style)
			return v.number(number, look, kind), err
		}
	}
	return c.raw, nil
}

func (v *values) number(value float64, l look, kind column.Kind) any {
	const day, lastSerial = 24 * time.Hour, 2_958_465
	if (l.date || l.clock) && value >= 0 && value <= lastSerial && (kind == column.Text || kind.IsTime()) {
		days, fraction := math.Modf(value)
		if v.epoch.Year() < 1900 && days < 61 && l.date { // Excel counts a 29 February 1900
			days++
		}
		t := v.epoch.AddDate(0, 0, int(days)).Add(time.Duration(fraction * float64(day)).Round(time.Millisecond))
		switch {
		case !l.date && value < 1:
			return t.Format("15:04:05.999")
		case kind == column.Text && fraction == 0 && !l.clock:
			return t.Format(time.DateOnly)
		case l.date || kind.IsTime():
			return column.WallTime(t)
		}
	}
	// A spreadsheet keeps 15 digits; the rest is the noise of binary arithmetic, as in 0.1+0.2.
	if kind != column.Double && math.Abs(value) < 1e15 {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 15, 64), 64)
	}
	if kind == column.Text && l.digits > 1 && value == math.Trunc(value) {
		return fmt.Sprintf("%0*.0f", l.digits, value)
	}
	return value
}

// literals matches the parts of a number format that show no part of a date or time of day.
var literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general`)

func (v *values) look(id int) (look, error) {
	l, known := v.looks[id]
	if known || id == 0 {
		return l, nil
	}
	style, err := v.book.GetStyle(id)
	if err != nil {
		return l, err
	}
	if style.CustomNumFmt != nil {
		code := literals.ReplaceAllString(strings.ToLower(*style.CustomNumFmt), "")
		l.clock = strings.ContainsAny(code, "hs")
		l.date = strings.ContainsAny(code, "yd") || !l.clock && strings.Contains(code, "mmm")
		if strings.Trim(code, "0") == "" {
			l.digits = len(code)
		}
	} else { // the formats that ECMA-376 builds in
		n := style.NumFmt
		l.clock = 18 <= n && n <= 22 || 32 <= n && n <= 35 || 45 <= n && n <= 47
		l.date = 14 <= n && n <= 17 || n == 22 || 27 <= n && n <= 31 || n == 36 || 50 <= n && n <= 58
	}
	v.looks[id] = l
	return l, nil
}
