package draft

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// What spreadsheets add for the eye: rows of totals, and currency signs.

var (
	totalLabel = regexp.MustCompile(`(?i)^\s*((grand )?totals?|sum|summe|gesamt|totaal|totale):?\s*$`)
	figure     = regexp.MustCompile(`^[^\pL]*$`)
)

// endsInTotals reports whether a batch's last row has a label such as Total and then only figures, and notes the label.
func (t *table) endsInTotals(batch *sdk.Batch) bool {
	row, labelled := int(batch.Rows.NumRows())-1, -1
	if t.plugin != "file" || row < 1 {
		return false
	}
	vectors := column.Views(batch.Rows.Columns())
	for i, v := range vectors {
		switch {
		case v.IsNull(row):
		case labelled < 0 && totalLabel.Match(v.Bytes(row)):
			labelled = i
		case labelled < 0 || !figure.Match(v.Bytes(row)):
			return false
		}
	}
	if labelled < 0 || t.totalsIn != nil && t.totalsIn != t.columns[labelled] {
		return false
	}
	if label := strconv.Quote(vectors[labelled].Text(row)); !slices.Contains(t.totals, label) {
		t.totalsIn, t.totals = t.columns[labelled], append(t.totals, label)
	}
	return true
}

// skipTotals returns the column and the condition that leave the rows of totals out.
func (t *table) skipTotals(names namespace) (label, where setting) {
	label = setting{name: names.take([]string{"row_label"}, ""), value: "{type: text, from: " + scalar(t.totalsIn.Name) + ", store: false}"}
	labels := strings.Join(t.totals, ", ")
	return label, setting{
		"where", expression(fmt.Sprintf(`(%s ?? "") not in [%s]`, label.name, labels)),
		t.check(fmt.Sprintf("rows with %s in %s are taken for totals, and skipped", labels, t.totalsIn.Name)),
	}
}

var currencySign = regexp.MustCompile(`\p{Sc}`)

// withoutCurrency returns texts less the currency sign that the column's first value has, if it has one.
func (p *profile) withoutCurrency(texts arrow.Array) arrow.Array {
	v := column.View(texts)
	if p.values == 0 && v.Len() > 0 {
		p.currency = string(currencySign.Find(v.Bytes(0)))
	}
	if p.currency == "" {
		return texts
	}
	b := column.NewBuilder(column.Text.Type(), v.Len())
	for i := range v.Len() {
		b.AppendBytes(bytes.ReplaceAll(v.Bytes(i), []byte(p.currency), nil))
	}
	return b.Finish()
}

// amount returns the expression that reads a number with a currency sign.
func (p *profile) amount() string {
	text := fmt.Sprintf("replace($env[%q], %q, \"\")", p.Name, p.currency)
	if p.trial == p.trials.comma {
		return expression(fmt.Sprintf(`decimal(replace(replace(%s, ".", ""), ",", "."))`, text))
	}
	return expression(fmt.Sprintf(`decimal(replace(%s, ",", ""))`, text))
}

// expression returns an expression as YAML, in the quotes that leave its own readable.
func expression(text string) string {
	return "'" + strings.NewReplacer("'", "''", "${", "$${").Replace(text) + "'"
}
