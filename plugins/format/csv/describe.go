package csv

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Describe is a [format.Describe]. The delimiter is the one under which the most rows are as wide as the header.
func (f Format) Describe(_ context.Context, in format.Input, origin string) ([]sdk.Input, error) {
	const enough = 1 << 20
	data, ended, err := format.Fill(in.Reader, nil, enough)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	if ended {
		data = append(data, '\n')
	}
	var tables []sdk.Input
	bestFit := 0
	syntaxes, skip := f.syntaxes(data, column.Dialect{})
	for _, s := range syntaxes {
		rows := s.firstRows(data, skip)
		at := format.GuessHeader(rows)
		if at < 0 {
			continue
		}
		header, fit := rows[at], 0
		for _, row := range rows[at:] {
			if len(row) != len(header) {
				fit--
			} else if len(header) > 1 {
				fit++
			}
		}
		columns := format.Columns(header)
		if tables == nil || fit > bestFit || fit == bestFit && len(columns) > len(tables[0].Columns) {
			tables, bestFit = []sdk.Input{{Columns: columns, DecimalComma: s.delimiter == ';'}}, fit
		}
	}
	if tables == nil && !ended {
		return nil, fmt.Errorf("%s: its first %d MiB hold no header of at most %d columns", origin, enough>>20, format.MaxColumns)
	}
	return tables, nil
}

// firstRows returns the records that may be the header, less blank ones.
func (s syntax) firstRows(data []byte, skip int) (rows [][]string) {
	var x index
	s.padded = s.delimiter != ' '
	x.fill(s, data)
	var next uint32
	for i, last := range x.records {
		var row []string
		for ; next < last; next++ {
			row = append(row, string(s.appendValue(nil, x.field(data, next))))
		}
		if i >= skip && slices.ContainsFunc(row, func(cell string) bool { return strings.TrimSpace(cell) != "" }) {
			if rows = append(rows, row); len(rows) > format.MaxTitleRows {
				break
			}
		}
	}
	return rows
}
