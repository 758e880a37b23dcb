// Command price-policy is an SCD plugin that opens a version only when a price has moved by more than some percent.
//
// A price is compared with the one that opened the current version, so small steps add up. Any other type 2 column
// opens a version as usual.
package main

import (
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/history"
)

type policy struct {
	Column  string  `default:"price" help:"the decimal column to watch"`
	Percent big.Rat `default:"5" help:"the largest move that opens no version"`
}

func main() {
	sdk.Serve(sdk.NewSCD("price", "Versions a price only when it really moves.", func(_ context.Context, _ sdk.Env, p policy) (sdk.SCD, error) {
		return &p, nil
	}))
}

func (p *policy) Versions(_ context.Context, timeline sdk.Timeline) (sdk.Versions, error) {
	if !slices.ContainsFunc(timeline.Attributes, func(a sdk.Attribute) bool { return a.Name == p.Column && a.Type.Kind == column.Decimal }) {
		return sdk.Versions{}, fmt.Errorf("the dimension has no decimal column %q; name the price with column", p.Column)
	}
	return history.Versions(timeline, p.changed), nil
}

func (p *policy) changed(a sdk.Attribute, values *column.Vector, from, to int) bool {
	if a.Name != p.Column || values.IsNull(from) || values.IsNull(to) {
		return history.AnyDifference(a, values, from, to)
	}
	// |new − old| × 100 > |old| × percent, in whole numbers: as floats, 2.00 to 2.10 would be more than 5%.
	old, move := values.Decimal(from).BigInt(), values.Decimal(to).BigInt()
	move.Sub(move, old).Mul(move, big.NewInt(100)).Mul(move, p.Percent.Denom())
	return move.CmpAbs(old.Mul(old, p.Percent.Num())) > 0
}
