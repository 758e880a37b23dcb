package dimension

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/surrogate"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// replicate gives some members, by their durable keys in order, the rows that they had at the replica's change.
// Those take the place of a plan, so that the journal, the key map and the releases follow as they did for the manager.
func (w *inbox) replicate(ctx context.Context, durable []int64) error {
	if !w.wrote {
		if err := w.catchUp(ctx, w.tx, w.began); err != nil {
			return err
		}
	}
	incoming, erased, err := w.latest(ctx, durable)
	if err != nil {
		return err
	}
	before, err := w.read(ctx, sdk.Having(pipeline.DurableKey, durable))
	if err != nil {
		return err
	}
	members := surrogate.IndexOf(durable)
	parse := func(record arrow.RecordBatch) *stored {
		s := &stored{members: make([]int32, record.NumRows())}
		s.rows, s.values, s.reasons = w.Split(record)
		for i, row := range s.rows {
			s.members[i] = members.Find(row.Durable)
		}
		return s
	}
	now, was := parse(incoming), parse(before)
	superseded, unseen, err := w.compareKeys(now, was)
	if err != nil {
		return err
	}
	g := &group{commit: w.commit, members: make([]member, len(durable)), pool: w.noChanges()}
	if err := g.write(ctx, g.planOf(now, was)); err != nil {
		return err
	}
	w.wrote = w.wrote || len(unseen) > 0
	if _, err := w.tx.Update(ctx, w.Table, sdk.Matching(column.TakeRows(incoming, superseded), w.KeyColumn), sdk.Copying(w.Fields[1:])); err != nil {
		return err
	}
	if err := w.tx.Append(ctx, w.Table, column.TakeRows(incoming, unseen)); err != nil {
		return err
	}
	return w.buryAll(ctx, now.rows, erased)
}

// latest returns, in the order of their keys, the last published form of some members' rows, and their erased column.
func (w *inbox) latest(ctx context.Context, durable []int64) (arrow.RecordBatch, *column.Vector, error) {
	fields := slices.Concat([]column.Field{schema.PublishedChange, schema.PublishedErased, w.KeyField(schema.PublishedKey.Name)}, w.Fields[1:])
	all, err := sdk.Scanned(ctx, w.tx, w.Inbox, fields, sdk.Having(pipeline.DurableKey, durable))
	if err != nil {
		return nil, nil, err
	}
	changes, keys := column.View(all.Column(0)), surrogate.Keys(all.Column(2))
	rows := slices.Repeat([]int32{-1}, len(keys)) // at the first place of each key, its latest
	for i, first := range surrogate.IndexOf(keys).FindAll(keys) {
		if other := rows[first]; changes.Int(i) <= w.state.Change && (other < 0 || changes.Int(i) > changes.Int(int(other))) {
			rows[first], w.head.NextKey = int32(i), max(w.head.NextKey, keys[i]+1)
		}
	}
	rows = slices.DeleteFunc(rows, func(row int32) bool { return row < 0 })
	slices.SortFunc(rows, func(a, b int32) int { return cmp.Compare(keys[a], keys[b]) })
	arrays := column.TakeAll(all.Columns()[1:], rows)
	return column.Record(w.Fields, arrays[1:]...), column.View(arrays[0]), nil
}

// compareKeys refuses a key that has changed hands, as it can if the manager was restored from a backup. It returns the
// incoming rows that are superseded: those that the replica has, and those that it never saw.
func (w *inbox) compareKeys(now, was *stored) (superseded, unseen []int32, err error) {
	keys, had := column.View(w.NaturalKeys(w.KeyOf(now.values))), column.View(w.NaturalKeys(w.KeyOf(was.values)))
	index := indexOf(was.rows)
	for i, row := range now.rows {
		j := int(index.Find(row.Key))
		switch known := j >= 0; {
		case !known && row.Key < w.began.NextKey,
			known && (was.rows[j].Durable != row.Durable || !keys.IsNull(i) && !keys.Equal(i, had, j)):
			return nil, nil, fmt.Errorf("the key %d now stands for another member than it did, as if %s were restored from a backup; "+
				"restore this warehouse to before that too, or load it again from the start", row.Key, w.Dimension.Manager)
		case row.Version == 0 && known:
			superseded = append(superseded, int32(i))
		case row.Version == 0:
			unseen = append(unseen, int32(i))
		}
	}
	return superseded, unseen, nil
}

func indexOf(rows []schema.Row) *surrogate.Index {
	keys := make([]int64, len(rows))
	for i, row := range rows {
		keys[i] = row.Key
	}
	return surrogate.IndexOf(keys)
}

// planOf returns the plan that turns the members' stored rows into the given ones.
func (g *group) planOf(now, was *stored) *plan {
	g.sortRows(now)
	p := &plan{rows: g.stored.rows, members: g.stored.members, values: g.stored.values, reasons: g.stored.reasons}
	for i := range g.members {
		g.members[i].versions, g.members[i].rows = g.members[i].rows, span{}
	}
	g.sortRows(was)
	index := indexOf(g.stored.rows)
	p.stored, p.matched = slices.Repeat([]int32{-1}, len(p.rows)), make([]bool, len(g.stored.rows))
	for i, row := range p.rows {
		if j := index.Find(row.Key); j >= 0 {
			p.pair(int32(i), j)
		} else {
			p.added = append(p.added, int32(i))
		}
	}
	return p
}

// buryAll follows the manager's erasures.
func (w *inbox) buryAll(ctx context.Context, rows []schema.Row, erased *column.Vector) error {
	members := map[string][]schema.Row{}
	for i, row := range rows {
		if !erased.IsNull(i) {
			members[erased.Text(i)] = append(members[erased.Text(i)], row)
		}
	}
	if len(members) == 0 {
		return nil
	}
	buried, err := w.readErasures(ctx, w.tx)
	if err != nil {
		return err
	}
	for member, rows := range members {
		if buried[naturalkey.ParseID(member)] != nil {
			continue
		}
		mention := ledger.Mention(w.Table, member)
		if _, err := ledger.ScrubRejects(ctx, w.tx, func(r ledger.Reject) bool { return r.Names(mention) }); err != nil {
			return err
		}
		if err := w.bury(ctx, member, rows); err != nil {
			return err
		}
	}
	return nil
}
