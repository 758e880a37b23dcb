package xlsx

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/starload/starload/plugins/format"
)

// table is a sheet that has been read as far as its header.
type table struct {
	*sheet
	names  []string
	rating format.Rating
	line   int64
}

func (f Format) findTable(b *book, req format.Request) (best *table, err error) {
	sheets := b.GetSheetList()
	if f.Sheet != "" {
		i := slices.IndexFunc(sheets, func(sheet string) bool { return strings.EqualFold(sheet, f.Sheet) })
		if i < 0 {
			return nil, fmt.Errorf("there is no sheet %q among %q", f.Sheet, sheets)
		}
		return b.openTable(sheets[i], req)
	}
	for _, sheet := range slices.DeleteFunc(sheets, b.hides) {
		t, err := b.openTable(sheet, req)
		switch {
		case err != nil:
			return nil, err
		case best == nil:
			best = t
		case t.rating.Complete && best.rating.Complete:
			return nil, fmt.Errorf("the sheets %q and %q both have the columns; set sheet to the one that is meant", best.name, sheet)
		case t.rating.Beats(best.rating):
			best = t
		}
	}
	if best == nil {
		return nil, errors.New("all of its sheets are hidden; set sheet to the one that is meant")
	}
	return best, nil
}

func (b *book) openTable(name string, req format.Request) (*table, error) {
	s, err := b.openSheet(name)
	if err != nil {
		return nil, err
	}
	top, err := s.peek(format.MaxTitleRows + 1)
	t, above := &table{sheet: s}, 0
	for i, r := range top {
		if rating := req.Rate(r.texts()); !t.rating.Complete && rating.Beats(t.rating) {
			t.names, t.rating, t.line, above = r.texts(), rating, r.number, i+1
		}
	}
	s.drop(above)
	return t, err
}
