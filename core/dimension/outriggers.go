package dimension

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/lookup"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk/column"
)

// partsOf returns the attributes that hold an outrigger's natural key.
func (m *Manager) partsOf(link *lookup.Link) (attributes []int32) {
	for _, v := range link.By {
		attributes = append(attributes, int32(slices.IndexFunc(m.Attributes, func(a schema.Attribute) bool {
			return a.Value == v && (v.Stored || a.Outrigger == link.Lookup)
		})))
	}
	return attributes
}

// refuseOrphans rejects the changes whose outrigger is unknown and says `missing: reject`.
func (m *Manager) refuseOrphans(ctx context.Context, rows *stream.Rows, list []change) error {
	for _, link := range m.Outriggers {
		if !link.Refuses() {
			continue
		}
		result, err := link.Resolve(ctx, rows.Values(link.By), nil)
		if err != nil {
			return err
		}
		link.Refuse(result, func(row int, reason string) {
			if !list[row].deleted {
				rows.Reject(row, reason)
			}
		})
	}
	return nil
}

// inferParents gives a placeholder to each unknown member that a change names, even one that no version will show.
// Otherwise the other dimension would depend on how the changes were grouped.
func (m *Manager) inferParents(ctx context.Context, incoming *changes) error {
	for _, link := range m.Outriggers {
		attributes, rows := m.partsOf(link), []int32{}
		for i, ch := range incoming.list {
			if !ch.deleted && !slices.ContainsFunc(attributes, func(a int32) bool { return incoming.cell(int(a), int32(i)) != given }) {
				rows = append(rows, int32(i))
			}
		}
		result, err := link.Resolve(ctx, column.Pick(incoming.values, attributes), nil)
		if err != nil {
			return err
		}
		link.Narrow(result, rows)
		if _, err := link.Settle(ctx, result); err != nil {
			return err
		}
	}
	return nil
}

// outrigger returns the rows' keys for one outrigger. A row that is older than the outrigger keeps the key that it has.
func (g *group) outrigger(ctx context.Context, index int, p *plan, t *timeline, values []arrow.Array) (arrow.Array, error) {
	link := g.Outriggers[index]
	attributes := g.partsOf(link)
	by := make([]arrow.Array, len(attributes))
	for part, a := range attributes {
		by[part] = values[g.Attributes[a].At]
	}
	keys, had := make([]int64, len(p.rows)), column.View(g.stored.values[len(g.Shown)+index])
	var wanted []int32
	for i, row := range p.rows {
		switch {
		case !row.Inferred && !slices.ContainsFunc(attributes, func(a int32) bool { return t.predates(p, i, int(a)) }):
			wanted = append(wanted, int32(i))
		case p.stored[i] >= 0:
			keys[i] = had.Int(int(p.stored[i]))
		default:
			keys[i] = pipeline.UnknownKey
		}
	}
	found, err := g.lookUp(ctx, index, column.TakeAll(by, wanted), column.Pick(p.rows, wanted))
	if err != nil {
		return nil, err
	}
	for i, row := range wanted {
		keys[row] = found[i]
	}
	return column.Ints(link.Dimension.KeyType, keys...), nil
}

// lookUp resolves an outrigger for rows, each at its valid_from.
func (c *commit) lookUp(ctx context.Context, outrigger int, by []arrow.Array, rows []schema.Row) ([]int64, error) {
	starts := column.NewBuilder(column.Timestamp.Type(), len(rows))
	for _, r := range rows {
		starts.AppendInt(r.From)
	}
	link, times := c.Outriggers[outrigger], starts.Finish()
	result, err := link.Resolve(ctx, by, times)
	if err != nil {
		return nil, err
	}
	link.Cover(&c.gates[outrigger], result)
	link.Narrow(result, nil)
	_, err = link.Settle(ctx, result)
	return result.Keys, err
}
