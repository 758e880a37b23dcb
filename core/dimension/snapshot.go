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

	// Members go by the key of their last version.
	digests digestTable // of the stored values, or of the snapshot's once the member is seen
	live    int
	unseen  keySet // the live members that no good row has named
	seen    keySet
	spared  keySet // members that stay, though unseen

	// Members that have no such key yet go by their IDs.
	pending        naturalkey.Index // their rows are still to be applied
	pendingDigests []naturalkey.ID
	absent         naturalkey.Index // their rows delete them, and they never were

	rows   int
	unsure bool // some row's key is unreadable, so any member may be in it
}

func (c *commit) newSnapshot(name string, at int64) *snapshot {
	return &snapshot{commit: c, name: name, time: at, unseen: keySet{}, seen: keySet{}, spared: keySet{}}
}

// sighting is what a batch of a snapshot says, besides its changes.
type sighting struct {
	naturalKeys arrow.Array     // by change
	compared    []naturalkey.ID // by change, a digest of the values that can alter a member
	whole       []naturalkey.ID // by change, a digest of all but its key
	excused     arrow.Array     // the natural keys of bad rows
	unsure      bool
}

func (m *Manager) sight(rows *stream.Rows, naturalKeys arrow.Array, good *changes) sighting {
	s := sighting{
		naturalKeys: stream.Keep(rows.Good(), naturalKeys)[0], compared: m.digest(good.values, false),
		excused: column.Take(naturalKeys, rows.Rejected()), unsure: rows.KeyUnreadable,
	}
	if s.whole = s.compared; len(m.digested(true)) > len(m.digested(false)) {
		s.whole = m.digest(good.values, true)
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

func (m *Manager) digest(values []arrow.Array, whole bool) []naturalkey.ID {
	return naturalkey.Digests(column.Pick(values, m.digested(whole)), values[0].Len())
}

func (c *commit) beginSnapshot(ctx context.Context, name string, at int64) (*snapshot, error) {
	if at < c.head.SnapshotAt {
		return nil, fmt.Errorf("%s is refused because its time, %s, is before the last snapshot's, %s; "+
			"give it a later one, or rebuild the history from all snapshots with `--reload %s`",
			name, instantText(at), instantText(c.head.SnapshotAt), c.Name)
	}
	s := c.newSnapshot(name, at)
	if err := s.digestLive(ctx); err != nil {
		s.digests.close()
		return nil, err
	}
	return s, nil
}

func instantText(micros int64) string { return time.UnixMicro(micros).UTC().Format(time.RFC3339Nano) }

// readLive lists the live members as unseen, and yields their keys and some of their columns.
func (s *snapshot) readLive(ctx context.Context, fields []column.Field, yield func(*column.Vector, []arrow.Array)) error {
	if s.head.NextKey == 1 {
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
		yield(keys, batch.Columns()[1:])
		return nil
	})
}

// digestLive notes each live member, with a digest of its values.
func (s *snapshot) digestLive(ctx context.Context) error {
	hidden := len(s.Attributes) > len(s.Columns)
	var fields []column.Field
	if !hidden && !s.head.Unsettled { // else no digest matches, and each member is compared in full
		for _, a := range s.digested(false) {
			fields = append(fields, s.Attributes[a].Field)
		}
	}
	err := s.readLive(ctx, fields, func(keys *column.Vector, values []arrow.Array) {
		if !hidden && !s.head.Unsettled {
			for i, digest := range naturalkey.Digests(values, keys.Len()) {
				s.digests.set(keys.Int(i), digest)
			}
		}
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
	entries, err := sdk.Scanned(ctx, s.tx, s.Log, s.LogFields(), share)
	if err != nil {
		return err
	}
	log := s.decodeLog(entries)
	keys, err := s.lastKeys(ctx, s.NaturalKeys(s.keyParts(log)))
	if err != nil {
		return err
	}
	last := map[int64]change{}
	for i, digest := range s.digest(log.values, false) {
		ch, key := log.list[i], keys[i]
		was, had := last[key]
		later := cmp.Or(cmp.Compare(ch.time, was.time), cmp.Compare(ch.sequence, was.sequence), cmp.Compare(ch.arrival, was.arrival)) > 0
		if s.unseen.has(key) && !ch.deleted && (!had || later) {
			last[key] = ch
			s.digests.set(key, digest)
		}
	}
	return nil
}

// lastKeys returns the keys of members' last versions, which are the open ones of those that live.
func (s *snapshot) lastKeys(ctx context.Context, naturalKeys arrow.Array) ([]int64, error) {
	if s.head.NextKey == 1 || naturalKeys.Len() == 0 {
		return make([]int64, naturalKeys.Len()), nil
	}
	return s.resolve(ctx, naturalKeys)
}

// spare keeps some members from being deleted. It must come before anything is applied to them.
func (s *snapshot) spare(ctx context.Context, naturalKeys arrow.Array) error {
	keys, err := s.lastKeys(ctx, naturalKeys)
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
	keys, err := s.lastKeys(ctx, b.naturalKeys)
	if err != nil {
		return nil, err
	}
	differ := make([]int32, 0, len(b.list))
	for i, key := range keys {
		ch, whole := &b.list[i], b.whole[i]
		if ch.deleted {
			whole = naturalkey.ID{}
		}
		if earlier, seen := s.earlier(ch.id, key); seen && earlier != whole {
			return nil, fmt.Errorf("%s is refused because it holds %s %s twice, with different values; "+
				"a snapshot has one row for each member, so remove one, or use `mode: changes`",
				s.name, s.keyNames(), naturalkey.Describe(s.keyParts(b.changes), i))
		} else if seen {
			continue
		}
		switch live := s.unseen.remove(key); {
		case ch.deleted == live, live && s.digests.get(key) != b.compared[i]:
			s.pending.Add(ch.id)
			differ, s.pendingDigests = append(differ, int32(i)), append(s.pendingDigests, whole)
		case key == sdk.NoKey:
			s.absent.Add(ch.id)
		default:
			s.see(key, whole)
		}
	}
	if len(differ) == len(b.list) {
		return b.changes, s.digests.err
	}
	return b.take(differ), s.digests.err
}

// earlier returns the digest of a member's row, if the snapshot has had one.
func (s *snapshot) earlier(id naturalkey.ID, key int64) (naturalkey.ID, bool) {
	if n := s.pending.Find(id); n >= 0 {
		return s.pendingDigests[n], true
	}
	if s.seen.has(key) {
		return s.digests.get(key), true
	}
	return naturalkey.ID{}, key == sdk.NoKey && s.absent.Find(id) >= 0
}

func (s *snapshot) see(key int64, digest naturalkey.ID) {
	s.seen.add(key)
	s.digests.set(key, digest)
}

// applied notes the pending members under the keys that a plan has given them.
func (s *snapshot) applied(g *group, p *plan) {
	for i := range g.members {
		if m, n := &g.members[i], s.pending.Find(g.members[i].id); n >= 0 && !m.versions.empty() {
			s.see(p.rows[m.versions.end-1].Key, s.pendingDigests[n])
		}
	}
	s.pending, s.pendingDigests = naturalkey.Index{}, s.pendingDigests[:0]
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
	rows, named, err := s.changesNaming(ctx, sdk.Having(s.KeyColumn, keys))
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
