package dimension

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Admit implements lookup.Dimension. A dimension with a source gets placeholders; one without, real members.
// They hold their key's normalized form, which is the same whichever spelling a fact brings first.
func (m *Manager) Admit(ctx context.Context, by []arrow.Array) (placeholders int64, err error) {
	parts := naturalkey.Normalize(by, m.IgnoreCase)
	parts = column.TakeAll(parts, naturalkey.Firsts(naturalkey.IDs(naturalkey.Encode(parts))))
	err = m.transact(ctx, func(c *commit) error {
		keys, err := c.resolve(ctx, m.lastVersions(parts))
		if err != nil {
			return err
		}
		var unknown []int32
		for row, key := range keys {
			if key == sdk.NoKey {
				unknown = append(unknown, int32(row))
			}
		}
		if len(unknown) == 0 {
			return nil
		}
		err = c.admit(ctx, column.TakeAll(parts, unknown))
		placeholders = c.counts.Placeholders
		return err
	})
	return placeholders, err
}

func (c *commit) admit(ctx context.Context, parts []arrow.Array) (err error) {
	count, inferred := parts[0].Len(), !c.FromFacts
	rows := make([]schema.Row, count)
	for i := range rows {
		key, err := c.issue()
		if err != nil {
			return err
		}
		rows[i] = schema.Timeless(key, inferred)
	}
	repeat := func(text string) arrow.Array { return column.Take(column.Texts(text), make([]int32, count)) }
	values, reasons := c.Labelled(repeat(c.Reserved[pipeline.UnknownKey])), column.Nulls(column.Text.Type(), count)
	for i, a := range c.KeyParts {
		values[c.Attributes[a].At] = parts[i]
	}
	if inferred {
		c.counts.Placeholders += int64(count)
	} else {
		c.counts.New, reasons = c.counts.New+int64(count), repeat("new")
		if c.IsShared() { // only its manager knows the expressions
			c.head.Stale = c.head.Stale || len(c.Attributes) > len(c.KeyParts)
		} else if err := c.derive(values); err != nil {
			return err
		}
	}
	c.wrote = true
	if err := c.tx.Append(ctx, c.Table, c.Record(rows, values, reasons)); err != nil {
		return err
	}
	return c.mapVersions(ctx, rows, parts)
}

// derive computes, from their natural keys, the other values of members that came from the facts.
func (m *Manager) derive(values []arrow.Array) error {
	parts, computed := m.KeyOf(values), make([]arrow.Array, len(m.Values))
	for i, v := range m.Key {
		computed[v.Index] = parts[i]
	}
	inputs := func(of []*pipeline.Value) (arrays []arrow.Array) {
		for _, v := range of {
			arrays = append(arrays, computed[v.Index])
		}
		return arrays
	}
	for _, v := range m.Values {
		if computed[v.Index] != nil {
			continue
		}
		result, faults := v.Expr.Eval(inputs(v.Inputs), parts[0].Len())
		if computed[v.Index] = result; len(faults) > 0 && !v.Lenient {
			return fmt.Errorf("%s: %s of the member %s: %s; mend the expression, or set `lenient: true`",
				m.Name, v.Name, naturalkey.Describe(parts, faults[0].Row), faults[0].Reason)
		}
	}
	for _, a := range m.Attributes {
		switch values[a.At] = computed[a.Value.Index]; a.SCD {
		case 3:
			values[a.At+1] = column.Nulls(a.Type, parts[0].Len())
		case 6:
			values[a.At+1] = values[a.At]
		}
	}
	return nil
}
