package column

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/text/width"
)

// ErrAmbiguous is wrapped by the error for a value whose meaning depends on a setting that is not set. It casts doubt
// on the values around it, so it refuses a whole file rather than a row.
var ErrAmbiguous = errors.New("is ambiguous")

// Dialect says how a source spells its values. The zero Dialect is in UTC, and accepts only what is unambiguous.
type Dialect struct {
	Zone         *time.Location // of times that carry no offset, and of calendar days
	Format       string         // of dates and timestamps: a strftime pattern, or epoch_s, epoch_ms, epoch_us or epoch_days
	DecimalComma bool           // 1.234,5
	DecimalPoint bool           // 1,234.5, and so 1,234 is not ambiguous
	DateOrder    string         // "", "dmy" or "mdy"
}

// Fault is a value that did not convert.
type Fault struct {
	Row int
	Err error
}

// Converter is a [Builder] that checks. Each call appends one value for each that it is given; where it reports an
// error, that is a null.
type Converter struct {
	b       *Builder
	dialect Dialect
	clock   clock
	pattern pattern
	plain   plainParser
	lone    [1]Span  // scratch for a value as a cell
	digits  [96]byte // scratch for a number's digits
	text    []byte   // scratch for a typed value's text
}

// NewConverter returns a converter to type t, with room for rows values.
func NewConverter(t Type, d Dialect, rows int) *Converter {
	if d.Zone == nil {
		d.Zone = time.UTC
	}
	return &Converter{b: NewBuilder(t, rows), dialect: d, clock: clock{zone: d.Zone}, pattern: newPattern(d.Format), plain: plainParserOf(t, d)}
}

// Type returns the type that values are converted to.
func (c *Converter) Type() Type { return c.b.typ }

// Len returns the number of values appended.
func (c *Converter) Len() int { return c.b.length }

// AppendNull appends a null.
func (c *Converter) AppendNull() { c.b.AppendNull() }

// Finish returns the array. The converter must not be used again.
func (c *Converter) Finish() arrow.Array { return c.b.Finish() }

// Parse appends the value that text spells. Empty text is null. Text is kept as it is; other types ignore the blanks
// around a value.
func (c *Converter) Parse(text []byte) error {
	if c.lone[0].End = uint32(len(text)); c.plain(c, text, c.lone[:]) == 1 {
		return nil
	}
	return c.parseSpelled(text)
}

func (c *Converter) parseSpelled(text []byte) error { return c.settle(text, c.parse(text, c.marks())) }

// ParseNumber is Parse for a number that a program wrote, as in JSON: its point is a decimal point in any dialect.
func (c *Converter) ParseNumber(text []byte) error { return c.settle(text, c.parse(text, pointMarks)) }

// settle appends the null that stands for a value that failed, and puts the value in front of the reason.
func (c *Converter) settle(text []byte, reason error) error {
	if reason == nil {
		return nil
	}
	c.b.AppendNull()
	if IsNullWord(text) {
		return fmt.Errorf("%s %w; if it stands for null, list it in null_values", Quote(text), reason)
	}
	return fmt.Errorf("%s %w", Quote(text), reason)
}

var nullWords = []string{"null", "none", "na", "n/a", "#n/a", "nan", `\N`, "-"}

// IsNullWord reports whether text is one that people and programs write for a missing value, such as NA.
func IsNullWord(text []byte) bool { return indexFold(nullWords, text) >= 0 }

// parse appends a value, or appends nothing and returns the rest of a sentence about it.
func (c *Converter) parse(text []byte, m marks) error {
	kind := c.b.typ.Kind
	if kind != Text && kind != Bytes {
		text = bytes.TrimSpace(text)
		if kind != JSON && len(text) > 0 && text[0] >= utf8.RuneSelf {
			text = width.Fold.Bytes(text) // １２３
		}
	}
	if len(text) == 0 {
		c.b.AppendNull()
		return nil
	}
	switch kind {
	case Text:
		if err := checkText(text); err != nil {
			return err
		}
		c.b.AppendBytes(text)
	case Bytes:
		c.b.AppendBytes(text)
	case Boolean:
		return c.parseBool(text)
	case SmallInt, Int, BigInt:
		return c.parseInt(text, m)
	case Double:
		return c.parseDouble(text, m)
	case Decimal:
		return c.parseDecimal(text, m)
	case Date, Timestamp:
		return c.parseTime(text, m)
	case UUID:
		return c.parseUUID(text)
	case JSON:
		return c.parseJSON(text)
	}
	return nil
}

// IsText reports whether a Text column can hold data: whether it is valid UTF-8 without NUL.
func IsText(data []byte) bool { return checkText(data) == nil }

var (
	errNotUTF8 = errors.New("is not valid UTF-8")
	errNUL     = errors.New("holds a NUL character, which text cannot")
)

func checkText(data []byte) error {
	if !utf8.Valid(data) {
		return errNotUTF8
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return errNUL
	}
	return nil
}

var (
	truths     = []string{"true", "1", "t", "yes", "y", "on"}
	falsehoods = []string{"false", "0", "f", "no", "n", "off"}
)

func (c *Converter) parseBool(text []byte) error {
	switch {
	case indexFold(truths, text) >= 0:
		c.b.AppendBool(true)
	case indexFold(falsehoods, text) >= 0:
		c.b.AppendBool(false)
	default:
		return errors.New("is not a boolean, such as true, false, yes, no, 1 or 0")
	}
	return nil
}

// indexFold finds text among words, in any letter case.
func indexFold(words []string, text []byte) int {
	return slices.IndexFunc(words, func(word string) bool {
		return len(word) == len(text) && bytes.EqualFold(bytesOf(word), text)
	})
}

// Quote returns a value as messages show it: in quotes, escaped, and cut if it is long.
func Quote(text []byte) string {
	const most = 80
	if len(text) <= most {
		return strconv.Quote(string(text))
	}
	end := most
	for end > most-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return strconv.Quote(string(text[:end]) + "…")
}

// bytesOf and stringOf share memory with their argument, which must not change while they are in use.
func bytesOf(s string) []byte  { return unsafe.Slice(unsafe.StringData(s), len(s)) }
func stringOf(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
