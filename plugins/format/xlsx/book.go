package xlsx

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/starload/starload/plugins/format"
)

// book is an open workbook. The library unpacks it, and reads its styles and its list of sheets.
type book struct {
	*excelize.File
	links  []link
	shared []string // the texts that cells refer to by number
}

// link leads from the workbook to one of its parts.
type link struct {
	ID           string `xml:"Id,attr"`
	Type, Target string `xml:",attr"`
}

func open(in format.Input, origin string) (*book, error) {
	file, err := excelize.OpenReader(in.At, excelize.Options{UnzipSizeLimit: format.MaxUnpacked, UnzipXMLSizeLimit: format.MaxUnpacked})
	if err != nil {
		return nil, fmt.Errorf("%s: %w; it must be an xlsx workbook, with no password, that unpacks to at most %d MiB",
			origin, err, format.MaxUnpacked>>20)
	}
	b := &book{File: file}
	var links struct{ Relationship []link }
	if err = xml.Unmarshal(b.part("xl/_rels/workbook.xml.rels"), &links); err == nil {
		b.links = links.Relationship
		err = b.readShared()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", origin, err), file.Close())
	}
	return b, nil
}

// part returns nil if there is none of that name, in any case.
func (b *book) part(name string) (data []byte) {
	for key, value := range b.Pkg.Range {
		if strings.EqualFold(key.(string), name) {
			data, _ = value.([]byte)
		}
	}
	return data
}

// linked returns the part that the first matching link leads to, or nil.
func (b *book) linked(matches func(link) bool) []byte {
	for _, l := range b.links {
		if matches(l) {
			name, absolute := strings.CutPrefix(strings.ReplaceAll(l.Target, `\`, "/"), "/")
			if !absolute {
				name = path.Join("xl", name)
			}
			return b.part(name)
		}
	}
	return nil
}

func (b *book) readShared() error {
	data := b.linked(func(l link) bool { return path.Base(l.Type) == "sharedStrings" })
	if data == nil {
		data = b.part("xl/sharedStrings.xml")
	}
	for p := newParser(data); ; {
		if _, err := p.find("si"); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		text, err := p.richText()
		if err != nil {
			return err
		}
		b.shared = append(b.shared, text)
	}
}

func (b *book) openSheet(name string) (*sheet, error) {
	for _, s := range b.WorkBook.Sheets.Sheet {
		if s.Name != name {
			continue
		}
		if data := b.linked(func(l link) bool { return l.ID == s.ID }); data != nil {
			return &sheet{parser: newParser(data), name: name, shared: b.shared}, nil
		}
	}
	return nil, fmt.Errorf("sheet %q: the workbook lacks the part that holds it", name)
}

func (b *book) hides(sheet string) bool {
	visible, err := b.GetSheetVisible(sheet)
	return err == nil && !visible
}
