package dimension

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/core/surrogate"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// alwaysDeletable is the number of members that max_delete lets any snapshot delete, unless it is empty.
const alwaysDeletable = 10

// snapshot compares a whole dimension with the snapshot before it, by a digest of each member's row. Only what differs
// goes on to be applied, which compares it in full. So a digest that is missing costs time, and nothing else.
type snapshot struct {
	*commit
	name string
	time int64

	// Members go by the key of their last version.
	digests *digestTable  // of its row in the last snapshot, or in this one once it is seen
	live    surrogate.Set // before this snapshot
	seen    surrogate.Set // a good row has named them, and is not pending
	spared  surrogate.Set // members that are not to be deleted, though unseen

	// Members that have no such key yet go by their IDs.
	pending        naturalkey.Index // their rows are still to be applied
	pendingDigests []naturalkey.ID
	absent         naturalkey.Index // their rows delete them, and they never were

	rows   int
	unsure bool // some row's key is unreadable, so any member may be in it
}

func (c *commit) newSnapshot(name string, at int64) *snapshot {
	return &snapshot{commit: c, name: name, time: at, digests: newDigestTable(), live: surrogate.Set{}, seen: surrogate.Set{}, spared: surrogate.Set{}}
}

// sighting is what a batch of a snapshot says, besides its changes.
type sighting struct {
	naturalKeys arrow.Array     // by change
	digests     []naturalkey.ID // by change
	excused     arrow.Array     // the natural keys of bad rows
	unsure      bool
}

func (m *Manager) sight(rows *stream.Rows, naturalKeys arrow.Array, good *changes) sighting {
	var values []arrow.Array
	for a, v := range good.values {
		if !slices.Contains(m.KeyParts, a) {
			values = append(values, v)
		}
	}
	return sighting{
		naturalKeys: stream.Keep(rows.Good(), naturalKeys)[0], digests: naturalkey.Digests(values, len(good.list)),
		excused: column.Take(naturalKeys, rows.Rejected()), unsure: rows.KeyUnreadable,
	}
}

func (c *commit) beginSnapshot(ctx context.Context, name string, at int64) (*snapshot, error) {
	if at < c.head.SnapshotAt {
		return nil, fmt.Errorf("%s is refused because its time, %s, is before the last snapshot's, %s; "+
			"give it a later one, or rebuild the history from all snapshots with `--reload %s`",
			name, instantText(at), instantText(c.head.SnapshotAt), c.Name)
	}
	s := c.newSnapshot(name, at)
	err := s.readLive(ctx)
	if err == nil && c.head.Digested {
		err = s.digests.load(ctx, c.tx, c.Digests)
	} else if err == nil {
		_, err = c.tx.Delete(ctx, c.Digests, sdk.Filter{})
	}
	if err != nil {
		s.digests.close()
		return nil, err
	}
	return s, nil
}

func instantText(micros int64) string { return time.UnixMicro(micros).UTC().Format(time.RFC3339Nano) }

// readLive lists the live members.
func (s *snapshot) readLive(ctx context.Context) error {
	if s.head.NextKey == 1 {
		return nil
	}
	live := s.Record([]schema.Row{schema.Timeless(1, false)}, s.Labelled(column.Texts("")), column.Texts(""))
	where := sdk.Matching(live, s.KeyColumn, pipeline.IsCurrent, pipeline.IsInferred)
	where.On[0].Is = sdk.AtLeast
	fields := []column.Field{column.BigInt.Field(s.KeyColumn)}
	return s.tx.Scan(ctx, s.Table, fields, where, func(batch arrow.RecordBatch) error {
		keys := column.View(batch.Column(0))
		for i := range keys.Len() {
			s.live.Add(keys.Int(i))
		}
		return nil
	})
}

// lastKeys returns the keys of members' last versions, which are the open ones of those that live.
func (s *snapshot) lastKeys(ctx context.Context, naturalKeys arrow.Array) ([]int64, error) {
	if s.head.NextKey == 1 || naturalKeys.Len() == 0 {
		return make([]int64, naturalKeys.Len()), nil
	}
	return s.resolve(ctx, question{naturalKeys: naturalKeys})
}

// spare keeps some members from being deleted. It must come before anything is applied to them.
func (s *snapshot) spare(ctx context.Context, naturalKeys arrow.Array) error {
	keys, err := s.lastKeys(ctx, naturalKeys)
	for _, key := range keys {
		s.spared.Add(key)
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
		ch, digest := &b.list[i], b.digests[i]
		if ch.deleted {
			digest = naturalkey.ID{}
		}
		if earlier, seen := s.earlier(ch.id, key); seen && earlier != digest {
			return nil, fmt.Errorf("%s is refused because it holds %s %s twice, with different values; "+
				"a snapshot has one row for each member, so remove one, or use `mode: changes`",
				s.name, s.keyNames(), naturalkey.Describe(s.keyParts(b.changes), i))
		} else if seen {
			continue
		}
		switch live := s.live.Has(key); {
		case ch.deleted == live, live && s.digests.get(key) != digest:
			s.spared.Add(key)
			s.pending.Add(ch.id)
			differ, s.pendingDigests = append(differ, int32(i)), append(s.pendingDigests, digest)
		case key == sdk.NoKey:
			s.absent.Add(ch.id)
		default:
			s.see(key, digest)
		}
	}
	if len(differ) == len(b.list) {
		return b.changes, s.digests.err
	}
	return b.take(differ), s.digests.err
}

// earlier returns the digest of a member's row, if the snapshot has had one.
func (s *snapshot) earlier(id naturalkey.ID, key int64) (naturalkey.ID, bool) {
	if s.seen.Has(key) {
		return s.digests.get(key), true
	}
	if key == sdk.NoKey || s.spared.Has(key) { // as every pending member's key is
		if n := s.pending.Find(id); n >= 0 {
			return s.pendingDigests[n], true
		}
	}
	return naturalkey.ID{}, key == sdk.NoKey && s.absent.Find(id) >= 0
}

func (s *snapshot) see(key int64, digest naturalkey.ID) {
	s.seen.Add(key)
	s.digests.set(key, digest)
}

// applied notes the pending members under the keys that a plan has given them. The group has them in the same order,
// less any that are erased.
func (s *snapshot) applied(g *group, p *plan) {
	members := g.members
	for n, digest := range s.pendingDigests {
		if len(members) == 0 || members[0].id != s.pending.At(n) {
			continue
		}
		if versions := members[0].versions; !versions.empty() {
			s.see(p.rows[versions.end-1].Key, digest)
		}
		members = members[1:]
	}
	s.pending.Clear()
	s.pendingDigests = s.pendingDigests[:0]
}

// finish deletes the live members that the snapshot lacks.
func (s *snapshot) finish(ctx context.Context) error {
	s.head.SnapshotAt = s.time
	unseen := maps.Clone(s.live)
	unseen.Subtract(s.seen)
	unseen.Subtract(s.spared)
	missing, live := unseen.Len(), s.live.Len()
	if s.unsure && missing > 0 {
		s.Env.Log.Warn("deleting no members, because a bad row's key is unreadable", "missing", missing)
		return nil
	}
	if float64(missing) > s.MaxDelete*float64(live) && (missing > alwaysDeletable || s.rows == 0) {
		return fmt.Errorf("%s is refused because it lacks %d of the %d live members, over the %.4g%% of max_delete; "+
			"if it is whole, raise max_delete for this run with `--set dimensions.%s.max_delete=100%%`",
			s.name, missing, live, 100*s.MaxDelete, s.Name)
	}
	for keys := range unseen.Chunks(groupSize) {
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
