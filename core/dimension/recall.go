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

// read returns the rows that a filter picks.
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
	keys, err := g.resolve(ctx, g.lastVersions(parts))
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

// born reports whether the commit gave a member its first real version.
func (c *commit) born(durable int64) bool { return durable >= c.began.NextKey || c.filled.Has(durable) }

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
	order, starts := naturalkey.Group(s.members, len(g.members))
	for m := range g.members {
		slices.SortFunc(order[starts[m]:starts[m+1]], func(a, b int32) int { return cmp.Compare(s.rows[a].Version, s.rows[b].Version) })
	}
	order = slices.DeleteFunc(order, func(i int32) bool { return s.rows[i].Version == 0 })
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
