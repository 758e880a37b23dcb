// Package file is the source that reads files: each once, whole, and known by its path and its content.
package file

import (
	"context"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/format/debezium"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// Settings are those of a file source.
type Settings struct {
	Path       []string      `setting:"path,required" help:"a file or a glob such as data/**/*.csv, or a list of them"`
	Format     string        `oneof:"csv tsv jsonl json parquet avro xlsx debezium" help:"how to read the files; by default, as their extension says"`
	NullValues []string      `help:"texts that stand for null, beside the empty one"`
	Encoding   string        `help:"of text files that have no byte-order mark, such as windows-1252, utf-16le, shift_jis or another that browsers know; by default UTF-8"`
	Delimiter  string        `help:"the ASCII character between fields, or tab; by default, whichever of , ; tab and | the header uses"`
	Quotes     bool          `default:"true" help:"whether double quotes can enclose a field"`
	Sheet      string        `help:"the sheet of a workbook; by default, the one visible sheet that has the columns"`
	Totals     format.Totals `default:"reject" oneof:"reject skip load" help:"what to do with a table's last row if it has a label such as Total and then only figures"`
	Decimal    string        `oneof:". ," help:"the decimal mark; by default a point, and numbers such as 1,234 are refused"`
	DateOrder  string        `oneof:"dmy mdy" help:"whether the day or the month comes first in dates such as 03/01/2026"`
	Follow     bool          `help:"keep running, and load new files and whole new lines as they appear"`
	PollEvery  time.Duration `default:"1s" help:"how often to look at followed files"`
	OnRewrite  string        `oneof:"append replace" help:"for a fact without a key: whether the rows of a rewritten file join its earlier ones or replace them; otherwise it is refused"`
	OnRepeat   string        `oneof:"load skip" help:"for a fact without a key: what to do with a file that was loaded under another path, which is otherwise refused"`

	debezium.Connector
}

// Plugin describes the file source.
func Plugin() sdk.Plugin {
	return sdk.NewSource("file", "reads CSV, JSON, Parquet and other files, each once",
		func(_ context.Context, env sdk.Env, s Settings) (sdk.Source, error) { return &source{s, env}, nil })
}

// Traits implements the method that [sdk.Traits] describes.
func (s Settings) Traits() sdk.Traits {
	// Two sheets of one workbook have one path.
	return sdk.Traits{DistinctPositions: s.Sheet == "", Changelog: s.Format == "debezium", Gauged: true}
}

// Validate implements the method that package settings describes.
func (s Settings) Validate() (problems []settings.Problem) {
	add := func(message string, path ...string) {
		problems = append(problems, settings.Problem{Path: path, Message: message})
	}
	for i, path := range s.Path {
		if strings.Contains(path, "*") && !doublestar.ValidatePattern(filepath.ToSlash(path)) {
			add("is not a valid glob: a bracket or brace is not closed", "path", strconv.Itoa(i))
		} else if path == "" {
			add("is empty", "path", strconv.Itoa(i))
		}
	}
	if _, ok := s.delimiter(); !ok {
		add("must be tab, or one ASCII character other than a quote or a line end", "delimiter")
	}
	if _, err := s.encoding(); err != nil {
		add("is not a known encoding, such as utf-8, utf-16le, windows-1252 or shift_jis", "encoding")
	}
	if s.Follow && s.PollEvery <= 0 {
		add("must be more than zero", "poll_every")
	}
	return problems
}

// delimiter returns 0 if none is set.
func (s Settings) delimiter() (byte, bool) {
	switch d := s.Delimiter; d {
	case "":
		return 0, true
	case "tab", `\t`:
		return '\t', true
	default:
		return d[0], len(d) == 1 && d[0] < utf8.RuneSelf && !strings.ContainsAny(d, "\"\r\n\x00")
	}
}

// encoding leaves UTF-8 as it is, so that formats see bytes that are invalid, which a decoder would replace.
func (s Settings) encoding() (encoding.Encoding, error) {
	if s.Encoding == "" {
		return encoding.Nop, nil
	}
	e, err := htmlindex.Get(s.Encoding)
	if e == unicode.UTF8 {
		e = encoding.Nop
	}
	return e, err
}
