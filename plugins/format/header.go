package format

import (
	"strings"

	"github.com/starload/starload/sdk"
)

// MaxTitleRows is the most rows, empty ones aside, that may stand above a table's header.
const MaxTitleRows = 50

// Rating says how much a row looks like the header that a request needs. The header is the first row that is
// complete, or else the first of those with the best rating, whose names then explain what is missing.
type Rating struct {
	Complete bool // it names every field that is not optional, and at least one if any is wanted
	matches  int
	names    int // cells that are not blank, counted up to two: a title has one
}

// Rate rates a row as the header.
func (r Request) Rate(cells []string) Rating {
	folded := make(map[string]bool, len(cells))
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			folded[sdk.FoldName(cell)] = true
		}
	}
	rating := Rating{Complete: true, names: min(len(folded), 2)}
	for _, f := range r.Fields {
		if folded[sdk.FoldName(f.Name)] {
			rating.matches++
		} else if !f.Optional {
			rating.Complete = false
		}
	}
	rating.Complete = rating.Complete && (rating.matches > 0 || len(r.Fields) == 0 && !rating.Blank())
	return rating
}

// Blank reports whether the row is empty. The zero Rating is blank.
func (a Rating) Blank() bool { return a.names == 0 }

// Beats reports whether a is a better header than b.
func (a Rating) Beats(b Rating) bool {
	switch {
	case a.Complete != b.Complete:
		return a.Complete
	case a.matches != b.matches:
		return a.matches > b.matches
	}
	return a.names > b.names
}
