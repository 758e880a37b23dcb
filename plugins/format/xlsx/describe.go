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
	book, err := open(in, origin)
	if err != nil {
		return nil, err
	}
	defer book.Close()
	for _, sheet := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(sheet); !strings.EqualFold(sheet, f.Sheet) && (f.Sheet != "" || !visible) {
			continue
		}
		t := &table{sheet: sheet}
		var rows [][]string
		for err = t.rewind(book); err == nil && !t.ended && len(rows) <= format.MaxTitleRows; {
			var cells []string
			cells, err = t.next()
			rows = append(rows, cells)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: sheet %q: %w", origin, sheet, err)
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
