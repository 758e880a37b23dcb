// Package kept is the key map that the built-in ones with a store share: a stack of segments, and a [Shelf] on which
// the stack is put after each commit.
//
// The stack always describes the whole map, and what is put on the shelf always describes one committed state. So
// workers need not agree on anything: whoever writes last is right, and a shelf that loses something costs only time.
package kept

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/plugins/lookup/segment"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Manifest lists the segments that make up a state.
type Manifest struct {
	State    sdk.KeyState   `json:"state"`
	Segments []segment.Info `json:"segments"`
}

// Shelf stores one manifest for each scope, and its segments. It logs its own outages.
type Shelf interface {
	// Manifest returns the zero manifest if it has none, and false if it cannot be reached.
	Manifest(ctx context.Context, scope string) (Manifest, bool)
	// Open returns a segment of the last manifest, if it is whole.
	Open(ctx context.Context, info segment.Info) (*segment.Segment, error)
	// Put stores a stack in place of the last manifest, if it can, and removes what only others need.
	Put(ctx context.Context, state sdk.KeyState, stack []*segment.Segment) error
	sdk.Prober
	Close() error
}

// ErrLost says that a part of the map was on the shelf alone, and is there no longer.
var ErrLost = errors.New("a part of the shared key map is gone")

// Describe returns the manifest of a stack.
func Describe(state sdk.KeyState, stack []*segment.Segment) Manifest {
	m := Manifest{State: state}
	for _, s := range stack {
		m.Segments = append(m.Segments, s.Info)
	}
	return m
}

// Has reports whether the manifest lists a segment.
func (m Manifest) Has(id string) bool {
	return slices.ContainsFunc(m.Segments, func(info segment.Info) bool { return info.ID == id })
}

// Map implements [sdk.KeptKeyMap].
type Map struct {
	Shelf Shelf
	Dir   string // for segments that are not on the shelf; empty for the system's temporary folder
	Log   *slog.Logger
	// Replay, if set, brings something that stands in front of the map up to date with other workers' segments.
	// They are a whole stack if afresh is set.
	Replay func(ctx context.Context, segments []*segment.Segment, afresh bool) error

	stack   []*segment.Segment
	state   sdk.KeyState // the last that was sealed or restored
	offered Manifest     // what Stored last found
	lost    bool
}

// A segment is merged with all the later ones once they are so many times its size. Committed ones are kept few, for
// the sake of lookups, and others are rewritten seldom, for the sake of a long load.
const committedRatio, uncommittedRatio = 0.5, 7

// longestReplay is how many bytes of a segment are replayed for the sake of a part of them. The warehouse has just that part.
const longestReplay = 4 << 20

func (m *Map) Apply(ctx context.Context, versions sdk.KeyVersions) error {
	if versions.Keys.Len() == 0 {
		return nil
	}
	added, err := segment.New(m.Dir, versions)
	if err != nil {
		return err
	}
	m.stack = append(m.stack, added)
	return m.compact(ctx, uncommittedRatio, func(s *segment.Segment) bool { return s.Through == 0 })
}

// compact merges the top of the stack, as far down as that is due and allowed.
func (m *Map) compact(ctx context.Context, ratio float64, allowed func(*segment.Segment) bool) error {
	first, later := len(m.stack), int64(0)
	for i := len(m.stack) - 1; i >= 0 && allowed(m.stack[i]); i-- {
		if later > 0 && float64(later) >= ratio*float64(m.stack[i].Size) {
			first = i
		}
		later += m.stack[i].Size
	}
	if first == len(m.stack) {
		return nil
	}
	merged, err := segment.Merge(ctx, m.Dir, m.stack[first:])
	if err == nil {
		m.replace(append(m.stack[:first:first], merged))
	}
	return err
}

func (m *Map) replace(stack []*segment.Segment) {
	closeOthers(m.stack, stack)
	m.stack = stack
}

func closeOthers(segments, spared []*segment.Segment) {
	for _, s := range segments {
		if !slices.Contains(spared, s) {
			s.Close()
		}
	}
}

// Find is [segment.Find] on the map's stack.
func (m *Map) Find(ctx context.Context, naturalKeys *column.Vector, rows []int32, found func(row int, h segment.History)) error {
	if m.lost {
		return sdk.Retry(ErrLost)
	}
	return segment.Find(ctx, m.stack, naturalKeys, rows, found)
}

// Times returns a function that gives each row's time, as [sdk.KeyMap.Resolve] takes them.
func Times(times arrow.Array) func(row int) int64 {
	var v *column.Vector
	if times != nil {
		v = column.View(times)
	}
	return func(row int) int64 {
		if v == nil || v.IsNull(row) {
			return math.MaxInt64
		}
		return v.Int(row)
	}
}

func (m *Map) Resolve(ctx context.Context, naturalKeys, times arrow.Array) ([]int64, error) {
	v, timeOf := column.View(naturalKeys), Times(times)
	keys, rows := make([]int64, v.Len()), make([]int32, 0, v.Len())
	for row := range keys {
		if !v.IsNull(row) {
			rows = append(rows, int32(row))
		}
	}
	return keys, m.Find(ctx, v, rows, func(row int, h segment.History) { keys[row] = h[h.At(timeOf(row))].Key })
}

func (m *Map) Size(context.Context) (members, bytes int64, err error) {
	for _, s := range m.stack {
		members, bytes = members+s.Members, bytes+s.Memory()
	}
	return members, bytes, nil
}

func (m *Map) Stored(ctx context.Context, scope string) (sdk.KeyState, error) {
	m.offered, _ = m.Shelf.Manifest(ctx, scope)
	return m.offered.State, nil
}

func (m *Map) Restore(ctx context.Context) (bool, error) {
	infos := m.offered.Segments
	first := slices.IndexFunc(infos, func(info segment.Info) bool { return info.Through > m.state.Change })
	if first < 0 {
		first = len(infos)
	} else if m.Replay != nil && m.state.Change > 0 && infos[first].Size > longestReplay && (first == 0 || infos[first-1].Through < m.state.Change) {
		return false, nil
	}
	if !m.take(ctx, m.offered) {
		return false, nil
	}
	if m.state = m.offered.State; m.Replay == nil {
		return true, nil
	}
	return true, m.Replay(ctx, m.stack[first:], first == 0)
}

// take makes a manifest's segments the stack, if they are all there.
func (m *Map) take(ctx context.Context, manifest Manifest) bool {
	var stack []*segment.Segment
	for _, info := range manifest.Segments {
		if i := slices.IndexFunc(m.stack, func(s *segment.Segment) bool { return s.ID == info.ID && (s.Local() || !m.lost) }); i >= 0 {
			stack = append(stack, m.stack[i])
			continue
		}
		s, err := m.Shelf.Open(ctx, info)
		if err != nil {
			m.Log.Debug("cannot open the stored key map", "error", err)
			closeOthers(stack, m.stack)
			return false
		}
		stack = append(stack, s)
	}
	m.replace(stack)
	m.lost = false
	return true
}

func (m *Map) Seal(ctx context.Context, scope string, state sdk.KeyState) error {
	m.state = state
	for _, s := range m.stack {
		if s.Through == 0 {
			s.Through = state.Change
		}
	}
	stored, reached := m.Shelf.Manifest(ctx, scope)
	if stored.State == state && m.take(ctx, stored) {
		return nil
	}
	overtaken := stored.State.Change > state.Change && stored.State != m.offered.State
	publish := reached && !overtaken && !m.lost
	err := m.compact(ctx, committedRatio, func(s *segment.Segment) bool { return publish || s.Local() })
	if err == nil && publish {
		err = m.Shelf.Put(ctx, state, m.stack)
	}
	if sdk.IsRetry(err) {
		m.lost = m.lost || errors.Is(err, ErrLost)
		return nil
	}
	return err
}

// Probe implements [sdk.Prober]. A map goes on without a shelf that is out of reach, so opening it proves nothing.
func (m *Map) Probe(ctx context.Context) error { return m.Shelf.Probe(ctx) }

// Lost reports whether a Seal has found a part of the map gone.
func (m *Map) Lost() bool { return m.lost }

// Clear empties the stack, so that it can be filled again with the same versions.
func (m *Map) Clear() {
	m.replace(nil)
	m.lost = false
}

func (m *Map) Close() error {
	m.Clear()
	return m.Shelf.Close()
}
