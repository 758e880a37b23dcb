package xlsx

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/starload/starload/plugins/format"
)

// sheet reads the rows that are not blank. The library's own reader leaves out types and styles, takes damage for the
// end, and has no bound on a row.
type sheet struct {
	parser
	name   string
	shared []string
	number int64 // of the last row that was read
	ahead  []row // read, and not yet taken
}

type row struct {
	number int64
	cells  []cell // by column, up to the last that is not empty
}

type cell struct {
	raw     string
	kind    string // as ECMA-376 has it: "" or n for a number, b, e, str for a formula's text, and others for text
	style   int
	formula bool
}

// lacksResult reports whether the cell has a formula that was never worked out.
func (c cell) lacksResult() bool { return c.formula && c.raw == "" && c.kind != "str" }

func (r row) texts() []string {
	texts := make([]string, len(r.cells))
	for i, c := range r.cells {
		texts[i] = c.raw
	}
	return texts
}

func (r row) isBlank() bool {
	return !slices.ContainsFunc(r.cells, func(c cell) bool { return c.lacksResult() || strings.TrimSpace(c.raw) != "" })
}

// peek returns the next rows, and fewer than count only at the sheet's end.
func (s *sheet) peek(count int) ([]row, error) {
	for len(s.ahead) < count {
		r, err := s.read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("sheet %q, row %d: %w", s.name, s.number, err)
		}
		if !r.isBlank() {
			s.ahead = append(s.ahead, r)
		}
	}
	return s.ahead[:min(count, len(s.ahead))], nil
}

// drop moves past rows that peek has returned.
func (s *sheet) drop(count int) { s.ahead = s.ahead[count:] }

func (s *sheet) read() (r row, err error) {
	start, err := s.find("row")
	if err != nil {
		return r, err
	}
	if s.number++; attribute(start, "r") != "" {
		if s.number, err = strconv.ParseInt(attribute(start, "r"), 10, 64); err != nil {
			return r, err
		}
	}
	r.number = s.number
	last, size := 0, 0
	_, err = s.within(func(child xml.StartElement) (err error) {
		if child.Name.Local != "c" {
			_, err = s.within(nil)
			return err
		}
		if last, err = columnOf(child, last); err != nil {
			return err
		}
		c, err := s.readCell(child)
		if size += len(c.raw); size > format.MaxRecord {
			return format.ErrTooLong
		}
		if c.raw != "" || c.formula {
			r.cells = append(append(r.cells, make([]cell, last-1-len(r.cells))...), c)
		}
		return err
	})
	return r, err
}

// columnOf returns a cell's column, counted from 1, given that of the cell before.
func columnOf(start xml.StartElement, before int) (col int, err error) {
	if col = before + 1; attribute(start, "r") != "" {
		col, _, err = excelize.CellNameToCoordinates(attribute(start, "r"))
	}
	if err == nil && (col <= before || col > excelize.MaxColumns) {
		err = errors.New("its cells are out of order, or too many")
	}
	return col, err
}

func (s *sheet) readCell(start xml.StartElement) (c cell, err error) {
	c.kind = attribute(start, "t")
	c.style, _ = strconv.Atoi(attribute(start, "s")) // 0 if it has none
	_, err = s.within(func(child xml.StartElement) (err error) {
		switch child.Name.Local {
		case "is":
			c.raw, err = s.richText()
		case "v":
			var value string
			if value, err = s.within(nil); value != "" {
				c.raw = unescape(value)
			}
		default:
			c.formula = c.formula || child.Name.Local == "f"
			_, err = s.within(nil)
		}
		return err
	})
	if err != nil || c.kind != "s" || c.raw == "" {
		return c, err
	}
	i, err := strconv.Atoi(strings.TrimSpace(c.raw))
	if err != nil || i < 0 || i >= len(s.shared) {
		return c, errors.New("a cell refers to a text that the workbook lacks")
	}
	c.raw = s.shared[i]
	return c, nil
}
