package draft

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk/column"
)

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
