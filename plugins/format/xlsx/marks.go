package xlsx

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// mark is what a sheet says of a cell beside its value.
type mark struct {
	kind    string // as ECMA-376 has it: "" or n for a number, b, e, str for a formula's text, and others for text
	style   int
	formula bool
}

// marks reads a sheet's XML a second time, for what excelize's row reader leaves out: types, styles, and damage, which
// that takes for the end. Its other way to them holds the sheet in about 25 times the memory.
type marks struct {
	decoder *xml.Decoder
	number  int64  // of the row
	row     []mark // by column
}

func newMarks(book *excelize.File, sheet string) (*marks, error) {
	part := func(name string) []byte {
		value, _ := book.Pkg.Load(name)
		data, _ := value.([]byte)
		return data
	}
	var links struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:",attr"`
		}
	}
	if err := xml.Unmarshal(part("xl/_rels/workbook.xml.rels"), &links); err != nil {
		return nil, err
	}
	for _, s := range book.WorkBook.Sheets.Sheet {
		for _, link := range links.Relationship {
			name, absolute := strings.CutPrefix(strings.ReplaceAll(link.Target, `\`, "/"), "/")
			if !absolute {
				name = path.Join("xl", name)
			}
			if s.Name == sheet && s.ID == link.ID && part(name) != nil {
				return &marks{decoder: xml.NewDecoder(bytes.NewReader(part(name)))}, nil
			}
		}
	}
	return nil, errors.New("the workbook lacks the part that holds it")
}

// seek reads on to the end of a row, or of the sheet if there is no such row.
func (m *marks) seek(number int64) error {
	for {
		token, err := m.decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if err := m.start(token); err != nil {
				return err
			}
		case xml.EndElement:
			if token.Name.Local == "row" && m.number >= number {
				return nil
			}
		}
	}
}

func (m *marks) start(element xml.StartElement) (err error) {
	attribute := func(name string) string {
		for _, a := range element.Attr {
			if a.Name.Local == name {
				return a.Value
			}
		}
		return ""
	}
	switch element.Name.Local {
	case "row":
		if m.number, m.row = m.number+1, m.row[:0]; attribute("r") != "" {
			m.number, err = strconv.ParseInt(attribute("r"), 10, 64)
		}
	case "c":
		col := len(m.row) + 1
		if name := attribute("r"); name != "" {
			if col, _, err = excelize.CellNameToCoordinates(name); err != nil {
				return err
			}
		}
		if col <= len(m.row) || col > excelize.MaxColumns {
			return errors.New("a row's cells are out of order, or too many")
		}
		style, _ := strconv.Atoi(attribute("s")) // 0 if it has none
		m.row = append(append(m.row, make([]mark, col-1-len(m.row))...), mark{kind: attribute("t"), style: style})
	case "f":
		if len(m.row) > 0 {
			m.row[len(m.row)-1].formula = true
		}
	}
	return err
}

// at returns the mark of a cell in the row.
func (m *marks) at(col int) mark {
	if col < len(m.row) {
		return m.row[col]
	}
	return mark{}
}
