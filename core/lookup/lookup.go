// Package lookup turns natural keys into surrogate keys, for facts and for outriggers.
//
// It works in two steps. [Link.Resolve] runs on any core and touches only memory. [Link.Settle] runs in source order,
// over many batches at once, and makes the placeholders that they need in one commit.
package lookup

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Dimension is what a lookup needs of a dimension or calendar. It is safe for concurrent use.
type Dimension interface {
	// Resolve returns a surrogate key for each row of by, as of times (Timestamp, or nil for the latest):
	// pipeline.BlankKey for an empty natural key, and sdk.NoKey for an unknown one. Seen is the dimension's change
	// number that the answer reflects.
	Resolve(ctx context.Context, by []arrow.Array, times arrow.Array) (keys []int64, seen int64, err error)
	// Admit commits a row for each distinct natural key that has none, and counts the placeholders among them.
	Admit(ctx context.Context, by []arrow.Array) (placeholders int64, err error)
	// Sync gets ready to resolve. Resolve does that too, when it has to.
	Sync(ctx context.Context) error
}

// Versioned is a dimension whose members can have more than one key.
type Versioned interface {
	// NaturalKeysOf returns the natural key's parts for each of some positive surrogate keys. Resolve then knows them.
	NaturalKeysOf(ctx context.Context, keys []int64) ([]arrow.Array, error)
}

// Link is one lookup of a chain.
type Link struct {
	*pipeline.Lookup
	Target Dimension
	Zone   *time.Location
}

// Chain returns a link for each of a stream's lookups.
func Chain(s *pipeline.Stream, targets map[*pipeline.Dimension]Dimension, zone *time.Location) []*Link {
	links := make([]*Link, len(s.Lookups))
	for i, l := range s.Lookups {
		links[i] = &Link{Lookup: l, Target: targets[l.Dimension], Zone: zone}
	}
	return links
}

// Field returns the lookup's key column.
func Field(l *pipeline.Lookup) column.Field {
	return column.Field{Name: l.Column, Type: l.Dimension.KeyType.Type()}
}

// Instants returns times as timestamps: a date counts from its midnight in zone.
func Instants(times arrow.Array, zone *time.Location) arrow.Array {
	if times == nil || times.DataType().ID() != arrow.DATE32 {
		return times
	}
	instants, _ := column.Cast(times, column.Timestamp.Type(), column.Dialect{Zone: zone})
	return instants
}

// Result is a lookup of one batch.
type Result struct {
	Keys []int64 // sdk.NoKey where the member is unknown, until the result is settled

	seen, latest int64
	by           []arrow.Array
	times        arrow.Array
	misses       []int32 // after Narrow, the rows that by and times stand for
}

// Seen returns the dimension's change number that the result reflects.
func (r *Result) Seen() int64 { return r.seen }

// Resolve looks up a batch in memory. Times is an array of timestamps, or nil.
func (l *Link) Resolve(ctx context.Context, by []arrow.Array, times arrow.Array) (*Result, error) {
	keys, seen, err := l.Target.Resolve(ctx, by, times)
	if err != nil {
		return nil, err
	}
	if l.Blank != pipeline.BlankKey {
		for i, key := range keys {
			if key == pipeline.BlankKey {
				keys[i] = l.Blank
			}
		}
	}
	return &Result{Keys: keys, seen: seen, latest: LatestOf(times), by: by, times: times}, nil
}

// Refuses reports whether the lookup says `missing: reject`.
func (l *Link) Refuses() bool { return l.Missing == pipeline.Reject }

// Refuse calls reject for each row whose member is unknown, if the lookup refuses those.
func (l *Link) Refuse(r *Result, reject func(row int, reason string)) {
	if !l.Refuses() {
		return
	}
	for row, key := range r.Keys {
		if key == sdk.NoKey {
			reject(row, fmt.Sprintf("%s: %s has no member %s; add the member, or set `missing: infer`",
				l.Column, l.Dimension.Name, naturalkey.Describe(r.by, row)))
		}
	}
}

// Narrow keeps the given rows of a result, or all if rows is nil, and lets go of every natural key but the unknown.
// It must come before Settle.
func (l *Link) Narrow(r *Result, rows []int32) {
	if rows != nil {
		for i, row := range rows {
			r.Keys[i] = r.Keys[row]
		}
		r.Keys = r.Keys[:len(rows)]
	}
	var unknown []int32
	for i, key := range r.Keys {
		switch {
		case key != sdk.NoKey:
		case l.Missing != pipeline.Infer:
			r.Keys[i] = pipeline.UnknownKey
		case rows == nil:
			r.misses, unknown = append(r.misses, int32(i)), append(unknown, int32(i))
		default:
			r.misses, unknown = append(r.misses, int32(i)), append(unknown, rows[i])
		}
	}
	if r.by = column.TakeAll(r.by, unknown); r.times != nil {
		r.times = column.Take(r.times, unknown)
	}
}

// Settle gives every unknown member of the results a row, fills in its key, and counts the placeholders made.
func (l *Link) Settle(ctx context.Context, results ...*Result) (int64, error) {
	results = slices.DeleteFunc(slices.Clone(results), func(r *Result) bool { return len(r.misses) == 0 })
	if len(results) == 0 {
		return 0, nil
	}
	join := func(t column.Type, part func(*Result) arrow.Array) arrow.Array {
		parts := make([]arrow.Array, len(results))
		for i, r := range results {
			parts[i] = part(r)
		}
		return column.Concat(t, parts...)
	}
	by := make([]arrow.Array, len(l.By))
	for i, value := range l.By {
		by[i] = join(value.Type, func(r *Result) arrow.Array { return r.by[i] })
	}
	var times arrow.Array
	if results[0].times != nil {
		times = join(column.Timestamp.Type(), func(r *Result) arrow.Array { return r.times })
	}
	placeholders, err := l.Target.Admit(ctx, by)
	if err != nil {
		return 0, err
	}
	keys, _, err := l.Target.Resolve(ctx, by, times)
	if err != nil {
		return 0, err
	}
	if row := slices.Index(keys, sdk.NoKey); row >= 0 {
		return 0, fmt.Errorf("the key map of %s has lost the member %s", l.Dimension.Name, naturalkey.Describe(by, row))
	}
	for _, r := range results {
		for i, row := range r.misses {
			r.Keys[row] = keys[i]
		}
		keys, r.misses = keys[len(r.misses):], nil
	}
	return placeholders, nil
}

// Retime returns keys in which the given rows have the version, at their times, of the member that they have now.
func (l *Link) Retime(ctx context.Context, keys, times arrow.Array, rows []int32) (*Result, error) {
	r, old := &Result{Keys: make([]int64, keys.Len()), seen: ledger.Latest, latest: ledger.Earliest}, column.View(keys)
	for i := range r.Keys {
		r.Keys[i] = old.Int(i)
	}
	rows = slices.DeleteFunc(rows, func(row int32) bool { return r.Keys[row] <= 0 })
	target, versioned := l.Target.(Versioned)
	if !versioned || len(rows) == 0 {
		return r, nil
	}
	by, err := target.NaturalKeysOf(ctx, column.Pick(r.Keys, rows))
	if err != nil {
		return nil, err
	}
	again, err := l.Resolve(ctx, by, column.Take(times, rows))
	if err != nil {
		return nil, err
	}
	for i, row := range rows {
		if again.Keys[i] > 0 { // an erased member has no natural key to go by
			r.Keys[row] = again.Keys[i]
		}
	}
	r.seen, r.latest = again.seen, again.latest
	return r, nil
}

// Array returns a settled result's keys.
func (l *Link) Array(r *Result) arrow.Array { return column.Ints(l.Dimension.KeyType, r.Keys...) }

// Gate returns a gate, as yet for no rows, on a table whose times are in the given column.
func (l *Link) Gate(table string, times column.Field) ledger.Gate {
	gate := ledger.Gate{
		Table: table, KeyColumn: l.Column, TimeColumn: times.Name, Dimension: l.Dimension.Table,
		Seen: ledger.Latest, Latest: ledger.Earliest,
	}
	if times.Type.Kind == column.Date {
		gate.DayZone = l.Zone.String()
	}
	return gate
}

// Cover extends a gate to a result's rows. Rows with no time, and a calendar's keys, never move, and need none.
func (l *Link) Cover(gate *ledger.Gate, r *Result) {
	if l.Dimension.Calendar == nil {
		gate.Cover(r.seen, r.latest)
	}
}

// LatestOf returns the greatest of some timestamps, or ledger.Earliest if there is none.
func LatestOf(times arrow.Array) int64 {
	latest := ledger.Earliest
	if times == nil {
		return latest
	}
	v := column.View(times)
	for i, t := range arrow.GetData[int64](v.Data) {
		if t > latest && !v.IsNull(i) {
			latest = t
		}
	}
	return latest
}
