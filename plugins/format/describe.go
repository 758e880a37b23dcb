package format

import (
	"slices"
	"strings"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Column describes a column of a file. Text counts as untyped, since files of every format hold dates and numbers in it.
func Column(name string, t column.Type) sdk.InputColumn {
	return sdk.InputColumn{Field: column.Field{Name: name, Type: t}, Untyped: t.Kind == column.Text}
}

// Columns describes the columns under a header, less those that have no name.
func Columns(header []string) (columns []sdk.InputColumn) {
	for _, name := range header {
		if strings.TrimSpace(name) != "" {
			columns = append(columns, Column(name, column.Text.Type()))
		}
	}
	return columns
}

// GuessHeader finds the header among a table's first rows when no names are known: it is the first row that reaches
// as far to the right as most do, and is more than half full. It returns -1 if all are blank.
func GuessHeader(rows [][]string) int {
	reach, filled := make([]int, len(rows)), make([]int, len(rows))
	votes, usual := map[int]int{}, 1
	for i, row := range rows {
		for j, cell := range row {
			if strings.TrimSpace(cell) != "" {
				reach[i], filled[i] = j+1, filled[i]+1
			}
		}
		if filled[i] > 1 { // a title has no vote
			if votes[reach[i]]++; votes[reach[i]] > votes[usual] || votes[reach[i]] == votes[usual] && reach[i] > usual {
				usual = reach[i]
			}
		}
	}
	for i := range rows {
		if reach[i] >= usual && 2*filled[i] > slices.Max(filled) {
			return i
		}
	}
	return slices.IndexFunc(filled, func(n int) bool { return n > 0 })
}
