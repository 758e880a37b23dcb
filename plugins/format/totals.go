package format

import (
	"errors"
	"regexp"
	"strings"
)

// Totals says what becomes of a table's last row if it looks like a spreadsheet's totals. By default it is a row
// like any other.
type Totals string

// The choices that have an effect.
const (
	RejectTotals Totals = "reject"
	SkipTotals   Totals = "skip"
)

// ErrTotals is the reason of a row that RejectTotals made bad.
var ErrTotals = errors.New("the last row looks like totals, which would count twice; set totals: skip, or totals: load if it is data")

var (
	totalLabel = regexp.MustCompile(`(?i)^((grand )?totals?|sum|summe|gesamt|totaal|totale):?$`)
	figure     = regexp.MustCompile(`^[-+(\p{Sc}\s]*\d+([.,'\pZ]\d{3})*([.,]\d+)?[-)%\p{Sc}\pZ]*$`)
)

// Applies reports whether a row is subject to the choice: it has a label such as Total, and after that only figures.
func (t Totals) Applies(cells []string) bool {
	if t != RejectTotals && t != SkipTotals {
		return false
	}
	filled := 0
	for _, cell := range cells {
		if cell = strings.TrimSpace(cell); cell == "" {
			continue
		}
		if filled++; filled == 1 && !totalLabel.MatchString(cell) || filled > 1 && !figure.MatchString(cell) {
			return false
		}
	}
	return filled > 1
}
