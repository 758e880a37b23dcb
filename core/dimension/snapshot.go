package dimension

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// alwaysDeletable is the number of members that max_delete lets any snapshot delete, unless it is empty.
const alwaysDeletable = 10

// snapshot compares a whole dimension with the stored one, in memory. Only what differs goes on to be applied.
type snapshot struct {
	*commit
	name string
	time int64

	index   naturalkey.Index
	entries []entry // the live members first
	live    int
	rows    int
	unsure  bool // some row's key is unreadable, so any member may be in it
}

type entry struct {
	digest  naturalkey.ID // of the stored values, or of the snapshot's once it is seen
	key     int64         // of the live member's open version
	seen    bool
	excused bool // a bad row names it
}

// sighting is what a batch of a snapshot says, besides its changes.
type sighting struct {
	compared []naturalkey.ID // by change, a digest of the values that can alter a member
	whole    []naturalkey.ID // by change, a digest of all but its key
	excused  []naturalkey.ID // the members of bad rows
	unsure   bool
}

func (m *Manager) sight(rows *stream.Rows, all, good *changes) sighting {
	s := sighting{unsure: rows.KeyUnreadable, compared: m.digests(good.values, false)}
	if s.whole = s.compared; len(m.digested(true)) > len(m.digested(false)) {
		s.whole = m.digests(good.values, true)
	}
	for _, row := range rows.Rejected() {
		s.excused = append(s.excused, all.list[row].id)
	}
	return s
}

// digested returns the attributes that can alter a member, or all but its key.
func (m *Manager) digested(whole bool) (attributes []int32) {
	for a, attribute := range m.Attributes {
		if attribute.SCD != 0 || whole && !slices.Contains(m.KeyParts, a) {
			attributes = append(attributes, int32(a))
		}
	}
	return attributes
}

func (m *Manager) digests(values []arrow.Array, whole bool) []naturalkey.ID {
	return naturalkey.Digests(column.Pick(values, m.digested(whole)), values[0].Len())
}

func (c *commit) beginSnapshot(ctx context.Context, name string, at int64) (*snapshot, error) {
	if at < c.head.SnapshotAt {
		return nil, fmt.Errorf("%s is refused because its time, %s, is before the last snapshot's, %s; "+
			"give it a later one, or rebuild the history from all snapshots with `--reload %s`",
			name, instantText(at), instantText(c.head.SnapshotAt), c.Name)
	}
	s := &snapshot{commit: c, name: name, time: at}
	return s, s.readLive(ctx)
}

func instantText(micros int64) string { return time.UnixMicro(micros).UTC().Format(time.RFC3339Nano) }

// readLive notes each live member, with a digest of its values.
func (s *snapshot) readLive(ctx context.Context) error {
	if s.head.NextKey == 1 {
		return nil
	}
	fields := []column.Field{{Name: s.KeyColumn, Type: column.BigInt.Type()}}
	for _, a := range s.Attributes[:len(s.Columns)] {
		fields = append(fields, a.Field)
	}
	hidden := len(s.Attributes) > len(s.Columns)
	live := s.Record([]schema.Row{schema.Timeless(1, false)}, s.Labelled(column.Texts("")), column.Texts(""))
	where := sdk.Matching(live, s.KeyColumn, pipeline.IsCurrent, pipeline.IsInferred)
	where.On[0].Is = sdk.AtLeast
	err := s.tx.Scan(ctx, s.Table, fields, where, func(batch arrow.RecordBatch) error {
		keys, values := column.View(batch.Column(0)), &changes{values: batch.Columns()[1:]}
		digests := make([]naturalkey.ID, keys.Len())
		if !hidden && !s.head.Unsettled { // else no digest matches, and each member is compared in full
			digests = s.digests(values.values, false)
		}
		for i, id := range naturalkey.IDs(s.NaturalKeys(s.keyParts(values))) {
			*s.entry(id) = entry{digest: digests[i], key: keys.Int(i)}
		}
		return nil
	})
	if s.live = len(s.entries); err != nil || !hidden || s.head.Unsettled {
		return err
	}
	return s.digestLog(ctx)
}

// digestLog takes the digests from each member's last logged change, for rows do not show all that it gave.
func (s *snapshot) digestLog(ctx context.Context) error {
	last := make([]change, s.live)
	return s.tx.Scan(ctx, s.Log, s.LogFields(), sdk.Filter{}, func(batch arrow.RecordBatch) error {
		log := s.decodeLog(batch)
		for i, digest := range s.digests(log.values, false) {
			ch, n := log.list[i], s.index.Find(log.list[i].id)
			if n < 0 || ch.deleted {
				continue
			}
			was := last[n]
			if was.origin != logged || cmp.Or(cmp.Compare(ch.time, was.time), cmp.Compare(ch.sequence, was.sequence), cmp.Compare(ch.arrival, was.arrival)) > 0 {
				last[n], s.entries[n].digest = ch, digest
			}
		}
		return nil
	})
}

func (s *snapshot) entry(id naturalkey.ID) *entry {
	n, isNew := s.index.Add(id)
	if isNew {
		s.entries = append(s.entries, entry{})
	}
	return &s.entries[n]
}

// differences returns the changes of a batch that may alter their members.
func (s *snapshot) differences(b *batch) (*changes, error) {
	s.rows, s.unsure = s.rows+len(b.list), s.unsure || b.unsure
	for _, id := range b.excused {
		s.entry(id).excused = true
	}
	differ := make([]int32, 0, len(b.list))
	for i := range b.list {
		ch, whole := &b.list[i], b.whole[i]
		if ch.deleted {
			whole = naturalkey.ID{}
		}
		e := s.entry(ch.id)
		switch {
		case e.seen && e.digest != whole:
			return nil, fmt.Errorf("%s is refused because it holds %s %s twice, with different values; "+
				"a snapshot has one row for each member, so remove one, or use `mode: changes`",
				s.name, s.keyNames(), naturalkey.Describe(s.keyParts(b.changes), i))
		case e.seen, ch.deleted && e.key == sdk.NoKey:
		case ch.deleted, e.key == sdk.NoKey, e.digest != b.compared[i]:
			differ = append(differ, int32(i))
		}
		e.seen, e.digest = true, whole
	}
	if len(differ) == len(b.list) {
		return b.changes, nil
	}
	return b.take(differ), nil
}

// finish deletes the live members that the snapshot lacks.
func (s *snapshot) finish(ctx context.Context) error {
	s.head.SnapshotAt, s.head.Unsettled = s.time, false
	var missing []int64
	for _, e := range s.entries[:s.live] {
		if !e.seen && !e.excused {
			missing = append(missing, e.key)
		}
	}
	if s.unsure && len(missing) > 0 {
		s.Env.Log.Warn("deleting no members, because a bad row's key is unreadable", "missing", len(missing))
		return nil
	}
	if float64(len(missing)) > s.MaxDelete*float64(s.live) && (len(missing) > alwaysDeletable || s.rows == 0) {
		return fmt.Errorf("%s is refused because it lacks %d of the %d live members, over the %.4g%% of max_delete; "+
			"if it is whole, raise max_delete for this run with `--set dimensions.%s.max_delete=100%%`",
			s.name, len(missing), s.live, 100*s.MaxDelete, s.Name)
	}
	for keys := range slices.Chunk(missing, groupSize) {
		if err := s.delete(ctx, keys); err != nil {
			return err
		}
	}
	return nil
}

// delete deletes the members of some rows. A version that is dated after the snapshot ends as it begins.
func (s *snapshot) delete(ctx context.Context, keys []int64) error {
	rows, named, err := s.changesNaming(ctx, s.having(s.KeyColumn, keys))
	if err != nil {
		return err
	}
	var future []int32
	for i, row := range rows {
		named.list[i].time, named.list[i].deleted = s.time, true
		if row.From > s.time {
			future = append(future, int32(i))
		}
	}
	again := named.take(future)
	for i, row := range future {
		again.list[i].time = rows[row].From
	}
	return s.apply(ctx, s.join(named, again), add, s)
}
