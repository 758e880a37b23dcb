package cli

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
)

// table is text in aligned columns.
type table struct {
	header  []string
	numeric []bool // by column; these align to the right
	rows    [][]string
}

func (t table) String() string {
	lines, widths := append([][]string{t.header}, t.rows...), make([]int, len(t.header))
	for _, line := range lines {
		for c, cell := range line {
			widths[c] = max(widths[c], runewidth.StringWidth(printable(cell)))
		}
	}
	var out strings.Builder
	cells := make([]string, len(widths))
	for _, line := range lines {
		for c, cell := range line {
			if t.numeric[c] {
				cells[c] = runewidth.FillLeft(printable(cell), widths[c])
			} else {
				cells[c] = runewidth.FillRight(printable(cell), widths[c])
			}
		}
		out.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
	return out.String()
}

// printable spells out control characters, so that data cannot break a line or command the terminal.
func printable(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	quoted := strconv.Quote(text)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

func grouped(n int64) string { return humanize.Comma(n) }

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return grouped(int64(n)) + " " + noun
}
