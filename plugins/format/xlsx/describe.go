package xlsx

import (
	"context"
	"fmt"
	"strings"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// Describe is a [format.Describe]. It lists the chosen sheet, or else each one that is visible and not empty.
func (f Format) Describe(_ context.Context, in format.Input, origin string) (tables []sdk.Input, err error) {
	b, err := open(in, origin)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	for _, sheet := range b.GetSheetList() {
		if !strings.EqualFold(sheet, f.Sheet) && (f.Sheet != "" || b.hides(sheet)) {
			continue
		}
		rows, err := b.topOf(sheet)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", origin, err)
		}
		if at := format.GuessHeader(rows); at >= 0 {
			tables = append(tables, sdk.Input{Name: sheet, Settings: settings.Values{"sheet": sheet}, Columns: format.Columns(rows[at])})
		}
	}
	if len(tables) == 1 {
		tables[0].Name, tables[0].Settings = "", nil
	}
	return tables, nil
}

// topOf returns the rows of a sheet that may be its header.
func (b *book) topOf(name string) (rows [][]string, err error) {
	s, err := b.openSheet(name)
	if err != nil {
		return nil, err
	}
	top, err := s.peek(format.MaxTitleRows + 1)
	for _, r := range top {
		rows = append(rows, r.texts())
	}
	return rows, err
}
