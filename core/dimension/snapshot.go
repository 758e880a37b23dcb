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

// snapshot compares a whole dimension with the stored one, by digests. Only what differs goes on to be applied.
type snapshot struct {
	*commit
	name string
	time int64

	census census
	live   int
	unseen keySet // the open versions of the live members that no good row has named
	spared keySet // open versions that stay even so
	rows   int
	unsure bool // some row's key is unreadable, so any member may be in it
}

// sighting is what a batch of a snapshot says, besides its changes.
type sighting struct {
	compared []naturalkey.ID // by change, a digest of the values that can alter a member
	whole    []naturalkey.ID // by change, a digest of all but its key
	excused  []arrow.Array   // the natural keys of bad rows
	unsure   bool
}

func (m *Manager) sight(rows *stream.Rows, all, good *changes) sighting {
	s := sighting{unsure: rows.KeyUnreadable, excused: column.TakeAll(m.keyParts(all), rows.Rejected()), compared: m.digests(good.values, false)}
	if s.whole = s.compared; len(m.digested(true)) > len(m.digested(false)) {
		s.whole = m.digests(good.values, true)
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
	notes, err := pipeline.Open[sdk.KeyMap](ctx, c.KeyMap, c.Env)
	if err != nil {
		return nil, err
	}
	s := &snapshot{commit: c, name: name, time: at, census: census{notes: notes}}
	if err := s.digestLive(ctx); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *snapshot) close() {
	_ = sdk.Close(s.census.notes) // it holds nothing that is wanted
}

func instantText(micros int64) string { return time.UnixMicro(micros).UTC().Format(time.RFC3339Nano) }

// readLive lists the live members as unseen, and yields some of their columns.
func (s *snapshot) readLive(ctx context.Context, fields []column.Field, yield func([]arrow.Array) error) error {
	if s.unseen, s.spared = (keySet{}), (keySet{}); s.head.NextKey == 1 {
		return nil
	}
	live := s.Record([]schema.Row{schema.Timeless(1, false)}, s.Labelled(column.Texts("")), column.Texts(""))
	where := sdk.Matching(live, s.KeyColumn, pipeline.IsCurrent, pipeline.IsInferred)
	where.On[0].Is = sdk.AtLeast
	fields = append([]column.Field{{Name: s.KeyColumn, Type: column.BigInt.Type()}}, fields...)
	return s.tx.Scan(ctx, s.Table, fields, where, func(batch arrow.RecordBatch) error {
		keys := column.View(batch.Column(0))
		for i := range keys.Len() {
			s.unseen.add(keys.Int(i))
		}
		s.live += keys.Len()
		return yield(batch.Columns()[1:])
	})
}

// digestLive notes each live member, with a digest of its values.
func (s *snapshot) digestLive(ctx context.Context) error {
	var fields []column.Field
	for _, a := range s.Attributes[:len(s.Columns)] {
		fields = append(fields, a.Field)
	}
	hidden := len(s.Attributes) > len(s.Columns)
	err := s.readLive(ctx, fields, func(values []arrow.Array) error {
		ids := naturalkey.IDs(s.NaturalKeys(s.keyParts(&changes{values: values})))
		notes := slices.Repeat([]int64{int64(noteKnown)}, len(ids))
		if !hidden && !s.head.Unsettled { // else no digest matches, and each member is compared in full
			for i, digest := range s.digests(values, false) {
				notes[i] = int64(storedAs(digest))
			}
		}
		return s.census.write(ctx, ids, notes)
	})
	if err != nil || !hidden || s.head.Unsettled || s.live == 0 {
		return err
	}
	for _, share := range shares(uint64(s.head.Logged/groupSize + 1)) {
		if err := s.digestLog(ctx, share); err != nil {
			return err
		}
	}
	return nil
}

// digestLog takes the digests from each member's last logged change, for rows do not show all that it gave.
func (s *snapshot) digestLog(ctx context.Context, share sdk.Filter) error {
	entries, err := readAll(ctx, s.tx, s.Log, s.LogFields(), share)
	if err != nil {
		return err
	}
	log := s.decodeLog(entries)
	held, err := s.census.read(ctx, idsOf(log.list))
	if err != nil {
		return err
	}
	var members naturalkey.Index
	var last []change
	var notes []int64
	for i, digest := range s.digests(log.values, false) {
		ch := log.list[i]
		if held[i] == sdk.NoKey || ch.deleted {
			continue
		}
		n, isNew := members.Add(ch.id)
		if isNew {
			last, notes = append(last, ch), append(notes, 0)
		}
		if was := last[n]; cmp.Or(cmp.Compare(ch.time, was.time), cmp.Compare(ch.sequence, was.sequence), cmp.Compare(ch.arrival, was.arrival)) >= 0 {
			last[n], notes[n] = ch, int64(storedAs(digest))
		}
	}
	return s.census.write(ctx, idsOf(last), notes)
}

func idsOf(list []change) []naturalkey.ID {
	ids := make([]naturalkey.ID, len(list))
	for i := range list {
		ids[i] = list[i].id
	}
	return ids
}

// openKeys returns the keys of members' last versions, which are their open ones until something is applied to them.
func (s *snapshot) openKeys(ctx context.Context, parts []arrow.Array) ([]int64, error) {
	if s.live == 0 || parts[0].Len() == 0 {
		return make([]int64, parts[0].Len()), nil
	}
	return s.resolve(ctx, s.NaturalKeys(parts))
}

// spare keeps some members from being deleted. It must come before anything is applied to them.
func (s *snapshot) spare(ctx context.Context, parts []arrow.Array) error {
	keys, err := s.openKeys(ctx, parts)
	for _, key := range keys {
		s.spared.add(key)
	}
	return err
}

// differences returns the changes of a batch that may alter their members.
func (s *snapshot) differences(ctx context.Context, b *batch) (*changes, error) {
	s.rows, s.unsure = s.rows+len(b.list), s.unsure || b.unsure
	if err := s.spare(ctx, b.excused); err != nil {
		return nil, err
	}
	keys, err := s.openKeys(ctx, s.keyParts(b.changes))
	if err != nil {
		return nil, err
	}
	held, err := s.census.read(ctx, idsOf(b.list))
	if err != nil {
		return nil, err
	}
	var noted naturalkey.Index
	var ids []naturalkey.ID
	var notes []int64
	var differ []int32
	for i := range b.list {
		ch, was, now := &b.list[i], note(held[i]), seenAs(b.whole[i])
		if ch.deleted {
			now = seenAs(naturalkey.ID{})
		}
		// Most members are as they were, and get no new note: that they are no longer unseen says as much.
		live, unseen := was != note(sdk.NoKey), s.unseen.remove(keys[i])
		if n := noted.Find(ch.id); n >= 0 {
			was = note(notes[n])
		} else if live && !unseen {
			was |= noteSeen
		}
		switch seen := was&noteSeen != 0; {
		case seen && was != now:
			return nil, fmt.Errorf("%s is refused because it holds %s %s twice, with different values; "+
				"a snapshot has one row for each member, so remove one, or use `mode: changes`",
				s.name, s.keyNames(), naturalkey.Describe(s.keyParts(b.changes), i))
		case seen:
			continue
		case ch.deleted && live, !ch.deleted && was != storedAs(b.compared[i]):
			differ = append(differ, int32(i))
		case now == was|noteSeen:
			continue
		}
		noted.Add(ch.id)
		ids, notes = append(ids, ch.id), append(notes, int64(now))
	}
	if err := s.census.write(ctx, ids, notes); err != nil || len(differ) == len(b.list) {
		return b.changes, err
	}
	return b.take(differ), nil
}

// finish deletes the live members that the snapshot lacks.
func (s *snapshot) finish(ctx context.Context) error {
	s.head.SnapshotAt, s.head.Unsettled = s.time, false
	s.unseen.subtract(s.spared)
	missing := s.unseen.count()
	if s.unsure && missing > 0 {
		s.Env.Log.Warn("deleting no members, because a bad row's key is unreadable", "missing", missing)
		return nil
	}
	if float64(missing) > s.MaxDelete*float64(s.live) && (missing > alwaysDeletable || s.rows == 0) {
		return fmt.Errorf("%s is refused because it lacks %d of the %d live members, over the %.4g%% of max_delete; "+
			"if it is whole, raise max_delete for this run with `--set dimensions.%s.max_delete=100%%`",
			s.name, missing, s.live, 100*s.MaxDelete, s.Name)
	}
	for keys := range s.unseen.chunks {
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
