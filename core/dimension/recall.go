package dimension

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// stored is rows of the dimension's table, by column.
type stored struct {
	rows    []schema.Row
	members []int32
	values  []arrow.Array // the shown columns, and the outriggers' keys
	reasons arrow.Array
}

// read returns the rows that a filter picks. Their members are still to be numbered.
func (c *commit) read(ctx context.Context, where sdk.Filter) (arrow.RecordBatch, error) {
	return sdk.Scanned(ctx, c.tx, c.Table, c.Fields, where)
}

func (g *group) parse(record arrow.RecordBatch) *stored {
	s := &stored{}
	s.rows, s.values, s.reasons = g.Split(record)
	for _, id := range naturalkey.IDs(g.NaturalKeys(g.KeyOf(s.values))) {
		s.members = append(s.members, int32(g.index.Find(id)))
	}
	return s
}

// recall reads what is stored of the group's members: for most, just the last row; for the rest, every row and every
// entry of the log. It sets g.stored, sorted by member and version, and returns the entries.
func (g *group) recall(ctx context.Context, parts []arrow.Array) (*changes, error) {
	keys, err := g.resolve(ctx, g.NaturalKeys(parts))
	if err != nil {
		return nil, err
	}
	lastRecord, err := g.read(ctx, sdk.Having(g.KeyColumn, slices.DeleteFunc(keys, func(key int64) bool { return key == sdk.NoKey })))
	if err != nil {
		return nil, err
	}
	last := g.parse(lastRecord)
	if err := g.findTails(ctx, last); err != nil {
		return nil, err
	}
	var enough []int32
	var durable []int64
	for i, row := range last.rows {
		m := &g.members[last.members[i]]
		if m.known = true; m.tail || row.Version == 1 {
			enough = append(enough, int32(i))
		} else {
			durable = append(durable, row.Durable)
		}
	}
	rest, err := g.read(ctx, sdk.Having(pipeline.DurableKey, durable))
	if err != nil {
		return nil, err
	}
	g.sortRows(g.parse(column.ConcatRows(g.Fields, column.TakeRows(lastRecord, enough), rest)))
	return g.recallLog(ctx)
}

// findTails marks the members whose new changes all come after everything that is known of them. The last row of such
// a member sums up its history, however long.
func (g *group) findTails(ctx context.Context, last *stored) error {
	if !g.rowsImplyChanges() || g.intent != add {
		return nil
	}
	var ids []naturalkey.ID
	var since []int64
	for i, row := range last.rows {
		m := &g.members[last.members[i]]
		later := m.earliest > row.From && (row.To == sdk.Forever || m.earliest > row.To)
		m.tail = later && !row.Inferred && (!m.undated || !g.born(row.Durable)) && !g.awaitsValue(last, i)
		if m.tail {
			ids, since = append(ids, m.id), append(since, m.earliest)
		}
	}
	if g.head.Logged == 0 || len(ids) == 0 {
		return nil
	}
	fields := []column.Field{schema.LogMember, schema.LogTime}
	where := sdk.Matching(column.Record(fields, ofMembers(ids).By.Column(0), column.Ints(column.Timestamp, since...)))
	where.On[1].Is = sdk.AtLeast
	return g.tx.Scan(ctx, g.Log, fields[:1], where, func(batch arrow.RecordBatch) error {
		members := column.View(batch.Column(0))
		for i := range members.Len() {
			g.members[g.index.Find(naturalkey.IDAt(members, i))].tail = false
		}
		return nil
	})
}

// rowsImplyChanges reports whether a row tells all that matters about the change that opened it. It does not show
// the earlier values of a type 3 column, an outrigger's natural key, or what a custom policy may look at.
func (m *Manager) rowsImplyChanges() bool {
	return !m.logAll && !m.CustomPolicy && len(m.Outriggers) == 0 &&
		!slices.ContainsFunc(m.Attributes, func(a schema.Attribute) bool { return a.SCD == 3 })
}

// born reports whether the commit gave a member its first real version.
func (c *commit) born(durable int64) bool { return durable >= c.began.NextKey || c.filled.has(durable) }

// awaitsValue reports whether a row may be null only because it is older than a column.
func (g *group) awaitsValue(s *stored, i int) bool {
	for a := range g.Attributes {
		if at := &g.Attributes[a]; s.rows[i].Key < at.SinceKey && s.values[at.At].IsNull(i) {
			return true
		}
	}
	return false
}

// sortRows keeps the rows that are not superseded, in order, and tells each member which are its own.
func (g *group) sortRows(s *stored) {
	var order []int32
	for i, row := range s.rows {
		if row.Version > 0 {
			order = append(order, int32(i))
		}
	}
	slices.SortFunc(order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(s.members[a], s.members[b]), cmp.Compare(s.rows[a].Version, s.rows[b].Version))
	})
	g.stored = &stored{column.Pick(s.rows, order), column.Pick(s.members, order), column.TakeAll(s.values, order), column.Take(s.reasons, order)}
	for i, member := range g.stored.members {
		g.members[member].rows.extend(int32(i))
	}
}

func (g *group) recallLog(ctx context.Context) (*changes, error) {
	var ids []naturalkey.ID
	for i := range g.members {
		if m := &g.members[i]; g.head.Logged > 0 && !m.tail && (m.known || g.head.Orphans) {
			ids = append(ids, m.id)
		}
	}
	if len(ids) == 0 {
		return g.noChanges(), nil
	}
	if g.intent == replace {
		_, err := g.tx.Delete(ctx, g.Log, ofMembers(ids))
		return g.noChanges(), err
	}
	entries, err := sdk.Scanned(ctx, g.tx, g.Log, g.LogFields(), ofMembers(ids))
	if err != nil {
		return nil, err
	}
	log := g.decodeLog(entries)
	for i := range log.list {
		log.list[i].member = int32(g.index.Find(log.list[i].id))
	}
	return log, nil
}

// implied returns the changes that the stored rows stand for: one where each real version starts, and a delete where
// one ends with no other to follow.
func (g *group) implied() *changes {
	if g.intent == replace {
		return g.noChanges()
	}
	var list []change
	var from []int32
	for i, row := range g.stored.rows {
		if row.Inferred {
			continue
		}
		member := g.stored.members[i]
		start := change{id: g.members[member].id, member: member, time: row.From, sequence: noSequence, origin: implied}
		list, from = append(list, start), append(from, int32(i))
		followed := int32(i+1) < g.members[member].rows.end && g.stored.rows[i+1].From == row.To
		if row.To != sdk.Forever && !followed {
			start.time, start.deleted = row.To, true
			list, from = append(list, start), append(from, int32(i))
		}
	}
	out := g.changesFrom(g.stored.values, from, list)
	for a, attribute := range g.Attributes {
		for i, row := range from {
			// The last row of a tail has a value in every column, wherever it got it.
			if impliedCell(&attribute, g.stored.rows[row].Key) == unknown && !g.members[list[i].member].tail {
				out.mark(a, i, unknown)
			}
		}
	}
	return out
}

// impliedCell is what the row with the given key says about an attribute of the change that opened it.
func impliedCell(a *schema.Attribute, key int64) cell {
	if a.Outrigger != nil || key < a.SinceKey {
		return unknown
	}
	return given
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
