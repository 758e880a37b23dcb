package cli

import (
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"
)

// table is text in aligned columns.
type table struct {
	header  []string
	numeric []bool // by column; these align to the right
	rows    [][]string
}

// newTable starts a table. A name that ends in # is that of a column of numbers.
func newTable(names ...string) *table {
	t := &table{}
	for _, name := range names {
		name, numeric := strings.CutSuffix(name, "#")
		t.header, t.numeric = append(t.header, name), append(t.numeric, numeric)
	}
	return t
}

// add adds a row of texts and counts.
func (t *table) add(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		if count, ok := cell.(int64); ok {
			row[i] = grouped(count)
		} else {
			row[i] = fmt.Sprint(cell)
		}
	}
	t.rows = append(t.rows, row)
}

func (t *table) String() string {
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
