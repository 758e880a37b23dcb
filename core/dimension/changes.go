package dimension

import (
	"context"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// change is one thing that happened to a member. Its values are in the same row of its list.
type change struct {
	id                      naturalkey.ID
	time, sequence, arrival int64
	member                  int32 // numbers the members of one group of changes
	origin                  origin
	deleted                 bool
	undated                 bool // its time is only when it was read
}

// noSequence sorts before every sequence.
const noSequence = math.MinInt64

// origin says how a change is known. At one time and sequence, changes take effect in this order.
type origin uint8

const (
	implied origin = iota // by a stored row
	logged
	fresh
)

// cell says whether a change gives an attribute a value. The characters are stored in the change log.
type cell byte

const (
	given   cell = 'v'
	kept    cell = '-' // the value before it stays
	unknown cell = '?' // the change is older than the attribute
)

// changes is a list of changes, by column.
type changes struct {
	list    []change
	values  []arrow.Array // by attribute
	cells   [][]cell      // by attribute; nil where every value is given
	reasons arrow.Array
}

func (m *Manager) noChanges() *changes {
	none := &changes{cells: make([][]cell, len(m.Attributes)), reasons: column.Texts()}
	for _, a := range m.Attributes {
		none.values = append(none.values, column.Nulls(a.Type, 0))
	}
	return none
}

func (c *changes) cell(attribute int, row int32) cell {
	if c.cells[attribute] == nil {
		return given
	}
	return c.cells[attribute][row]
}

func (c *changes) mark(attribute, row int, state cell) {
	if c.cells[attribute] == nil && state != given {
		c.cells[attribute] = slices.Repeat([]cell{given}, len(c.list))
	}
	if c.cells[attribute] != nil {
		c.cells[attribute][row] = state
	}
}

// take returns the changes at rows.
func (c *changes) take(rows []int32) *changes {
	out := &changes{list: column.Pick(c.list, rows), values: column.TakeAll(c.values, rows), reasons: column.Take(c.reasons, rows)}
	for _, cells := range c.cells {
		out.cells = append(out.cells, column.Pick(cells, rows))
	}
	return out
}

// join returns the changes of all the parts, in order.
func (m *Manager) join(parts ...*changes) *changes {
	parts = slices.DeleteFunc(parts, func(p *changes) bool { return len(p.list) == 0 })
	if len(parts) == 1 {
		return parts[0]
	}
	out := m.noChanges()
	gather := func(t column.Type, of func(*changes) arrow.Array) arrow.Array {
		arrays := make([]arrow.Array, len(parts))
		for i, p := range parts {
			arrays[i] = of(p)
		}
		return column.Concat(t, arrays...)
	}
	lists := make([][]change, len(parts))
	for i, p := range parts {
		lists[i] = p.list
	}
	out.list = slices.Concat(lists...)
	out.reasons = gather(column.Text.Type(), func(p *changes) arrow.Array { return p.reasons })
	for a, attribute := range m.Attributes {
		out.values[a] = gather(attribute.Type, func(p *changes) arrow.Array { return p.values[a] })
		offset := 0
		for _, p := range parts {
			for row, state := range p.cells[a] {
				out.mark(a, offset+row, state)
			}
			offset += len(p.list)
		}
	}
	return out
}

// keyParts returns the natural key's parts.
func (m *Manager) keyParts(c *changes) []arrow.Array {
	parts := make([]arrow.Array, len(m.KeyParts))
	for i, a := range m.KeyParts {
		parts[i] = c.values[a]
	}
	return parts
}

// changesFrom gives each change of a list the values of one of the table's rows.
func (m *Manager) changesFrom(values []arrow.Array, rows []int32, list []change) *changes {
	out := &changes{list: list, cells: make([][]cell, len(m.Attributes)), reasons: column.Nulls(column.Text.Type(), len(rows))}
	for _, a := range m.Attributes {
		if a.Outrigger != nil {
			out.values = append(out.values, column.Nulls(a.Type, len(rows)))
		} else {
			out.values = append(out.values, column.Take(values[a.At], rows))
		}
	}
	return out
}

// changesNaming returns the rows that a filter picks, and for each a fresh change, with no time, that names its member.
func (c *commit) changesNaming(ctx context.Context, where sdk.Filter) ([]schema.Row, *changes, error) {
	record, err := c.read(ctx, where)
	if err != nil {
		return nil, nil, err
	}
	rows, values, _ := c.Split(record)
	list, all := make([]change, len(rows)), make([]int32, len(rows))
	for i, id := range naturalkey.IDs(c.NaturalKeys(c.KeyOf(values))) {
		list[i], all[i] = change{id: id, sequence: noSequence, origin: fresh}, int32(i)
	}
	return rows, c.changesFrom(values, all, list), nil
}
