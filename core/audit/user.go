package audit

import (
	"context"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk/column"
)

func (a *audit) user(ctx context.Context, c pipeline.Check) error {
	if !c.IsTotal() {
		rows, err := a.ask(ctx, c.SQL)
		a.report(c.Name, "gives no rows", rows)
		return err
	}
	got, err := a.number(ctx, c.SQL)
	want := c.Total
	if err == nil && want == nil {
		want, err = a.number(ctx, c.TotalSQL)
	}
	if err != nil {
		return err
	}
	var off faults
	if difference := new(big.Rat).Sub(got, want); difference.Abs(difference).Cmp(c.Within) > 0 {
		off.add("it is %s instead of %s", decimal(got), decimal(want))
	}
	a.report(c.Name, "equals its control total", off)
	return nil
}

// ask counts a query's rows, and keeps the first.
func (a *audit) ask(ctx context.Context, query string) (rows faults, err error) {
	err = a.tx.Ask(ctx, query, func(batch arrow.RecordBatch) error {
		if rows.count == 0 && batch.NumRows() > 0 {
			rows.first = column.View(batch.Column(0)).Text(0)
		}
		rows.count += batch.NumRows()
		return nil
	})
	return rows, err
}

// oneValue matches a JSON object with one member. Decoding would lose a second of the same name.
var oneValue = regexp.MustCompile(`^\{"(?:[^"\\]|\\.)*":([^,]*)\}$`)

// number returns a query's one number. Null, which is the sum of no rows, counts as 0.
func (a *audit) number(ctx context.Context, query string) (*big.Rat, error) {
	rows, err := a.ask(ctx, query)
	if err != nil {
		return nil, err
	}
	if value := oneValue.FindStringSubmatch(rows.first); rows.count == 1 && value != nil {
		if number, ok := new(big.Rat).SetString(strings.Replace(value[1], "null", "0", 1)); ok {
			return number, nil
		}
	}
	return nil, fmt.Errorf("a control total's query must give one row of one number, and this gave %d, such as %s", rows.count, rows.first)
}

func decimal(number *big.Rat) string {
	digits, _ := number.FloatPrec()
	return number.FloatString(digits)
}
