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

// cells gives the values of a sheet their meaning, which lies in each cell's type and number format.
type cells struct {
	book  *excelize.File
	marks *marks
	epoch time.Time
	looks map[int]look // by style
}

// look is what a number format says of a number.
type look struct {
	date, clock bool
	digits      int // that it is padded to with zeros, as a code is
}

func newCells(book *excelize.File, sheet string) (*cells, error) {
	marks, err := newMarks(book, sheet)
	if err != nil {
		return nil, err
	}
	props, err := book.GetWorkbookProps()
	c := &cells{book: book, marks: marks, epoch: time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC), looks: map[int]look{}}
	if props.Date1904 != nil && *props.Date1904 {
		c.epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return c, err
}

// convert appends a cell of the row that the marks are at, given its raw value.
func (c *cells) convert(to *column.Converter, col int, raw string) error {
	value, err := c.value(to.Type().Kind, c.marks.at(col), raw)
	if err != nil {
		to.AppendNull()
		return err
	}
	return to.Value(value)
}

func (c *cells) value(kind column.Kind, m mark, raw string) (any, error) {
	switch {
	case raw == "" && m.formula && m.kind != "str":
		return nil, errors.New("its formula has no stored result; open the workbook in a spreadsheet and save it")
	case m.kind == "e":
		return nil, fmt.Errorf("%s is a spreadsheet error", column.Quote([]byte(raw)))
	case m.kind == "b" && raw != "" && (kind == column.Text || kind == column.JSON):
		return raw == "1", nil
	case m.kind == "" || m.kind == "n":
		if number, err := strconv.ParseFloat(raw, 64); err == nil {
			look, err := c.look(m.style)
			return c.number(number, look, kind), err
		}
	}
	return raw, nil
}

func (c *cells) number(value float64, l look, kind column.Kind) any {
	const day, lastSerial = 24 * time.Hour, 2_958_465
	if (l.date || l.clock) && value >= 0 && value <= lastSerial && (kind == column.Text || kind.IsTime()) {
		days, fraction := math.Modf(value)
		if c.epoch.Year() < 1900 && days < 61 && l.date { // Excel counts a 29 February 1900
			days++
		}
		t := c.epoch.AddDate(0, 0, int(days)).Add(time.Duration(fraction * float64(day)).Round(time.Millisecond))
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

func (c *cells) look(id int) (look, error) {
	l, known := c.looks[id]
	if known || id == 0 {
		return l, nil
	}
	style, err := c.book.GetStyle(id)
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
	c.looks[id] = l
	return l, nil
}
