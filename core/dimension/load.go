package dimension

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/lookup"
	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Load runs the dimension's sources, if it has any. The caller fills in what config says about the run.
func (m *Manager) Load(ctx context.Context, config stream.Config) error {
	if m.IsReplica() {
		return m.loadReplica(ctx, config)
	}
	config.Stream, config.Mode, config.Ordering, config.Records = &m.Stream, m.Mode, m.ChangedAt, true
	config.Env, config.Tally = m.Env, m.Tally
	return stream.Run(ctx, config, func(context.Context) (stream.Loader[*batch], error) { return loader{m}, nil })
}

// batch is a source's good rows, as changes.
type batch struct {
	*changes
	sighting // for a snapshot
}

type loader struct{ manager *Manager }

func (l loader) Close() error { return nil }

func (l loader) Prepare(ctx context.Context, rows *stream.Rows) (*batch, error) {
	m := l.manager
	all := m.changesOf(rows)
	keys := m.NaturalKeys(m.keyParts(all))
	for row, id := range naturalkey.IDs(keys) {
		all.list[row].id = id
	}
	for row := 0; keys.NullN() > 0 && row < keys.Len(); row++ {
		if keys.IsNull(row) {
			rows.KeyUnreadable = rows.KeyUnreadable || rows.IsGood(row)
			rows.Reject(row, m.keyNames()+": the key is empty")
		}
	}
	m.date(rows, all.list)
	if err := m.refuseOrphans(ctx, rows, all.list); err != nil {
		return nil, err
	}
	if err := m.guardReplays(ctx, rows, keys); err != nil {
		return nil, err
	}
	b := &batch{changes: all}
	if good := rows.Good(); good != nil {
		b.changes = all.take(good)
	}
	if m.Mode != sdk.Merge {
		b.sighting = m.sight(rows, keys, b.changes)
	}
	return b, nil
}

func (m *Manager) keyNames() string {
	names := make([]string, len(m.Key))
	for i, v := range m.Key {
		names[i] = v.Name
	}
	return strings.Join(names, ", ")
}

// changesOf returns every row as a change, still without its member or time.
func (m *Manager) changesOf(rows *stream.Rows) *changes {
	all := &changes{list: make([]change, rows.Len()), cells: make([][]cell, len(m.Attributes)), reasons: rows.Value(m.Reason)}
	if all.reasons == nil {
		all.reasons = column.Nulls(column.Text.Type(), rows.Len())
	}
	for a, attribute := range m.Attributes {
		values, isKey := rows.Value(attribute.Value), slices.Contains(m.KeyParts, a)
		if isKey {
			values = naturalkey.Trim(values)
		} else if attribute.Outrigger != nil {
			values = naturalkey.Normalize([]arrow.Array{values}, attribute.Outrigger.Dimension.IgnoreCase)[0]
		}
		all.values = append(all.values, values)
		for row, unchanged := range rows.Unchanged(attribute.Value) {
			if unchanged && !isKey {
				all.mark(a, row, kept)
			}
		}
		for row := 0; m.Partial && !isKey && values.NullN() > 0 && row < rows.Len(); row++ {
			if values.IsNull(row) {
				all.mark(a, row, kept)
			}
		}
	}
	sequences, deletes := viewOf(rows.Value(m.Sequence), rows.Batch.Sequences), viewOf(rows.Deletes)
	for row := range all.list {
		ch := &all.list[row]
		ch.origin, ch.sequence, ch.deleted = fresh, noSequence, deletes != nil && deletes.True(row)
		if sequences != nil && !sequences.IsNull(row) {
			ch.sequence = sequences.Int(row)
		}
	}
	return all
}

// viewOf returns a view of the first array that is not nil, or nil.
func viewOf(arrays ...arrow.Array) *column.Vector {
	for _, a := range arrays {
		if a != nil {
			return column.View(a)
		}
	}
	return nil
}

// date gives each change its time, and rejects those that lack one. A source's own delete, such as a tombstone, has no
// values to take changed_at from, so it takes the time that the source gives it.
func (m *Manager) date(rows *stream.Rows, list []change) {
	named := viewOf(lookup.Instants(rows.Value(m.ChangedAt), m.Zone), rows.Batch.Times)
	given, deletes := viewOf(rows.Batch.Times), viewOf(rows.Batch.Deletes)
	fallback, undated := m.timeOf(rows.Load)
	for row := range list {
		times := named
		if deletes != nil && deletes.True(row) && given != nil && named.IsNull(row) {
			times = given
		}
		switch ch := &list[row]; {
		case times != nil && !times.IsNull(row):
			if ch.time = times.Int(row); ch.time >= sdk.Forever {
				rows.Reject(row, "the time of the change is not before 9999-12-31, where open versions end")
			}
		case m.ChangedAt != nil:
			rows.Reject(row, m.ChangedAt.Name+": a change needs its time (changed_at), and this is empty")
		default:
			ch.time, ch.undated = fallback, undated
		}
	}
}

// timeOf returns the time of a load's rows that have none, and whether it is only the time of reading.
func (m *Manager) timeOf(load *stream.Load) (time int64, undated bool) {
	switch {
	case !load.Time.IsZero():
		return load.Time.UnixMicro(), false
	case !m.AsOf.IsZero():
		return m.AsOf.UnixMicro(), false
	}
	return load.ReadAt.UnixMicro(), true
}

func (l loader) Begin(ctx context.Context, loads []*stream.Load) (stream.Writer[*batch], error) {
	c, err := l.manager.begin(ctx)
	if err != nil {
		return nil, err
	}
	w := &writer{commit: c}
	if c.Mode != sdk.Merge {
		time, _ := c.timeOf(loads[0])
		if w.snapshot, err = c.beginSnapshot(ctx, loads[0].Name, time); err != nil {
			c.Close()
			return nil, err
		}
	}
	return w, nil
}

type writer struct {
	*commit
	snapshot *snapshot
	held     []*changes // not yet applied
}

func (w *writer) Tx() sdk.Tx { return w.tx }

func (w *writer) Close() {
	if w.snapshot != nil {
		w.snapshot.digests.close()
	}
	w.commit.Close()
}

func (w *writer) Write(ctx context.Context, batches []*batch) (_ []stream.BadRow, err error) {
	thinned := false
	for _, b := range batches {
		part := b.changes
		if w.snapshot != nil {
			if part, err = w.snapshot.differences(ctx, b); err != nil {
				return nil, err
			}
		}
		w.held, thinned = append(w.held, part), thinned || len(part.list) < len(b.list)
	}
	// A snapshot's few differences are gathered, since each group costs a warehouse without indexes a scan.
	rows, size := 0, 0
	for _, part := range w.held {
		rows, size = rows+len(part.list), size+column.Size(part.values...)
	}
	if thinned && rows < groupSize/2 && size < heldBytes {
		return nil, nil
	}
	return nil, w.applyHeld(ctx)
}

const heldBytes = 24 << 20

func (w *writer) applyHeld(ctx context.Context) error {
	all := w.join(w.held...)
	w.held = nil
	incoming, err := w.withoutErased(ctx, all)
	if err != nil {
		return err
	}
	w.counts.Skipped += int64(len(all.list) - len(incoming.list))
	if err := w.inferParents(ctx, incoming); err != nil {
		return err
	}
	return w.apply(ctx, incoming, add, w.snapshot)
}

func (w *writer) Commit(ctx context.Context) (stream.Counts, error) {
	if w.snapshot != nil {
		if err := w.applyHeld(ctx); err != nil {
			return stream.Counts{}, err
		}
		if err := w.snapshot.finish(ctx); err != nil {
			return stream.Counts{}, err
		}
		if err := w.snapshot.digests.save(ctx, w.tx, w.Digests); err != nil {
			return stream.Counts{}, err
		}
		w.head.Digested = true
	}
	err := w.finish(ctx)
	return w.counts, err
}
