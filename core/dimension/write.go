package dimension

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// difference is what must be written to turn the stored rows into the planned ones, besides the added rows.
type difference struct {
	ranges, values []int32 // planned rows that differ only in the engine's columns, and in others too
	superseded     []int32 // stored rows
}

// write stores a plan.
func (g *group) write(ctx context.Context, p *plan) error {
	d := g.compare(p)
	log := g.unimplied(p)
	if len(p.added)+len(d.ranges)+len(d.values)+len(d.superseded)+len(log) == 0 {
		return nil
	}
	g.wrote = true
	planned, stored := g.Record(p.rows, p.values, p.reasons), g.Record(g.stored.rows, g.stored.values, g.stored.reasons)
	// Rows are closed before others open, for the sake of users' unique indexes on current members.
	emptied := g.emptied(d.superseded)
	if err := g.update(ctx, emptied, column.TakeRows(stored, d.superseded)); err != nil {
		return err
	}
	for _, rows := range [][]int32{d.ranges, d.values} {
		if err := g.update(ctx, column.TakeRows(planned, rows), column.TakeRows(stored, column.Pick(p.stored, rows))); err != nil {
			return err
		}
	}
	if err := g.overwriteHeads(ctx, p, planned, stored, d.values); err != nil {
		return err
	}
	if len(p.added) > 0 {
		if err := g.tx.Append(ctx, g.Table, column.TakeRows(planned, p.added)); err != nil {
			return err
		}
	}
	if err := g.appendLog(ctx, g.pool.take(log)); err != nil {
		return err
	}
	if err := g.journal(ctx, p); err != nil {
		return err
	}
	if err := g.release(ctx, p); err != nil {
		return err
	}
	return g.remap(ctx, p, d, emptied)
}

// compare finds the rows that differ, counts what happened to the members, and marks those that were altered.
func (g *group) compare(p *plan) (d difference) {
	planned, stored := column.Views(p.values), column.Views(g.stored.values)
	reasons, hadReasons := column.View(p.reasons), column.View(g.stored.reasons)
	for i := range g.members {
		m := &g.members[i]
		if m.versions.empty() {
			continue
		}
		before := len(d.ranges) + len(d.values) + len(d.superseded)
		added := int64(0)
		for row := m.versions.first; row < m.versions.end; row++ {
			switch j := p.stored[row]; {
			case j < 0:
				added++
			case !equalRows(planned, int(row), stored, int(j)):
				d.values, m.overwritten = append(d.values, row), true
			case p.rows[row] != g.stored.rows[j] || !reasons.Equal(int(row), hadReasons, int(j)):
				d.ranges = append(d.ranges, row)
			}
		}
		for j := m.rows.first; j < m.rows.end; j++ {
			if !p.matched[j] {
				d.superseded = append(d.superseded, j)
			}
		}
		m.altered = m.altered || added > 0 || len(d.ranges)+len(d.values)+len(d.superseded) > before
		g.count(p, m, added)
	}
	return d
}

func equalRows(a []*column.Vector, i int, b []*column.Vector, j int) bool {
	for c, v := range a {
		if !v.Equal(i, b[c], j) {
			return false
		}
	}
	return true
}

func (g *group) count(p *plan, m *member, added int64) {
	wasLive := true
	switch last := m.rows.end - 1; {
	case m.rows.empty():
		g.counts.New, added = g.counts.New+1, added-1
	case g.stored.rows[last].Inferred:
		g.counts.New++
		g.filled.Add(g.stored.rows[last].Durable)
		if p.rows[m.versions.first].Inferred {
			added--
		}
	default:
		if wasLive = g.stored.rows[last].To == sdk.Forever; m.overwritten {
			g.counts.Overwritten++
		}
	}
	if g.counts.Versioned += added; wasLive && p.rows[m.versions.end-1].To != sdk.Forever {
		g.counts.Deleted++
	}
}

// emptied returns stored rows as they are once superseded.
func (g *group) emptied(superseded []int32) arrow.RecordBatch {
	rows := column.Pick(g.stored.rows, superseded)
	for i := range rows {
		rows[i].To, rows[i].Version = rows[i].From, 0
	}
	return g.Record(rows, column.TakeAll(g.stored.values, superseded), column.Take(g.stored.reasons, superseded))
}

// update writes rows over what they were, in just the columns where any of them differs.
func (c *commit) update(ctx context.Context, now, was arrow.RecordBatch) error {
	fields, arrays := differing(c.Fields, now.Columns(), was.Columns())
	if len(fields) == 0 {
		return nil
	}
	by := column.Record(append([]column.Field{c.Fields[0]}, fields...), append([]arrow.Array{now.Column(0)}, arrays...)...)
	_, err := c.tx.Update(ctx, c.Table, sdk.Matching(by, c.KeyColumn), sdk.Copying(fields))
	return err
}

func differing(all []column.Field, now, was []arrow.Array) (fields []column.Field, arrays []arrow.Array) {
	for c, f := range all {
		a, b := column.View(now[c]), column.View(was[c])
		for i := range a.Len() {
			if !a.Equal(i, b, i) {
				fields, arrays = append(fields, f), append(arrays, now[c])
				break
			}
		}
	}
	return fields, arrays
}

// overwriteHeads carries what was overwritten in the last row of a tail to the earlier rows, which were not read.
func (g *group) overwriteHeads(ctx context.Context, p *plan, planned, stored arrow.RecordBatch, overwritten []int32) error {
	rows := slices.DeleteFunc(slices.Clone(overwritten), func(row int32) bool {
		return !g.members[p.members[row]].tail || p.rows[row].Version == 1
	})
	now, was := column.TakeRows(planned, rows), column.TakeRows(stored, column.Pick(p.stored, rows))
	fields, arrays := differing(g.Shown, now.Columns()[1:], was.Columns()[1:])
	if len(fields) == 0 {
		return nil
	}
	set := sdk.Copying(fields)
	for _, name := range []string{pipeline.DurableKey, pipeline.Version} {
		at := now.Schema().FieldIndices(name)[0]
		fields, arrays = append(fields, g.Fields[at]), append(arrays, now.Column(at))
	}
	where := sdk.Matching(column.Record(fields, arrays...), pipeline.DurableKey, pipeline.Version)
	where.On[1].Is = sdk.Below
	_, err := g.tx.Update(ctx, g.Table, where, set)
	return err
}

// remap tells the key map of the versions that are new, start elsewhere, or are superseded.
func (g *group) remap(ctx context.Context, p *plan, d difference, emptied arrow.RecordBatch) error {
	if emptied.NumRows() > 0 {
		rows, values, _ := g.Split(emptied)
		if err := g.mapVersions(ctx, rows, g.KeyOf(values)); err != nil {
			return err
		}
	}
	moved := slices.DeleteFunc(slices.Concat(d.ranges, d.values), func(row int32) bool {
		return p.rows[row].From == g.stored.rows[p.stored[row]].From
	})
	rows := slices.Concat(moved, p.added)
	return g.mapVersions(ctx, column.Pick(p.rows, rows), column.TakeAll(g.KeyOf(p.values), rows))
}
