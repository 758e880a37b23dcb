package xlsx

import (
	"bytes"
	"encoding/xml"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/starload/starload/plugins/format"
)

// parser reads the XML of a part. It refuses a row or a shared text that is longer than a record may be.
type parser struct {
	decoder *xml.Decoder
	room    *io.LimitedReader
}

func newParser(data []byte) parser {
	room := &io.LimitedReader{R: bytes.NewReader(data)}
	return parser{xml.NewDecoder(room), room}
}

func (p parser) token() (xml.Token, error) {
	token, err := p.decoder.Token()
	if p.room.N <= 0 {
		return nil, format.ErrTooLong
	}
	return token, err
}

// find reads on to the start of the next element of a name, at any depth, or to [io.EOF].
func (p parser) find(name string) (xml.StartElement, error) {
	for {
		p.room.N = format.MaxRecord
		token, err := p.token()
		if start, ok := token.(xml.StartElement); err != nil || ok && start.Name.Local == name {
			return start, err
		}
	}
}

// within reads the rest of an element, and returns its own text. visit must read each child to its end; nil skips them.
func (p parser) within(visit func(xml.StartElement) error) (text string, err error) {
	var own strings.Builder
	for depth := 0; depth >= 0 && err == nil; {
		var token xml.Token
		switch token, err = p.token(); token := token.(type) {
		case xml.CharData:
			own.Write(token)
		case xml.EndElement:
			depth--
		case xml.StartElement:
			if visit == nil {
				depth++
			} else {
				err = visit(token)
			}
		}
	}
	return own.String(), err
}

// richText reads the rest of an element whose text may be in several runs. It leaves out guides to pronunciation.
func (p parser) richText() (string, error) {
	var whole strings.Builder
	plain := func(child xml.StartElement) error {
		text, err := p.within(nil)
		if child.Name.Local == "t" {
			whole.WriteString(text)
		}
		return err
	}
	_, err := p.within(func(child xml.StartElement) (err error) {
		if child.Name.Local != "r" {
			return plain(child)
		}
		_, err = p.within(plain)
		return err
	})
	return unescape(whole.String()), err
}

// escapes stand for the UTF-16 code units that XML cannot hold.
var escapes = regexp.MustCompile(`(_x[[:xdigit:]]{4}_)+`)

func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapes.ReplaceAllStringFunc(text, func(run string) string {
		var units []uint16
		for ; run != ""; run = run[len("_x0000_"):] {
			unit, _ := strconv.ParseUint(run[2:6], 16, 16) // the pattern has checked it
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
