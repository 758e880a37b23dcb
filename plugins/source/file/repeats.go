package file

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
)

// repeats finds content that was loaded under another name: all of a file, or the start of one that grew and was
// renamed, as a rotated log is.
type repeats struct {
	origins map[fingerprint]origin
	endings []ending // of the origins, by ascending size
}

type origin struct {
	name string
	position
}

func (rs *repeats) add(name string, p position) {
	if p.rows == 0 {
		return
	}
	if _, ok := rs.origins[p.fingerprint]; !ok {
		rs.origins[p.fingerprint] = origin{name, p}
	}
	i, ok := slices.BinarySearchFunc(rs.endings, p.ending(), func(a, b ending) int {
		return cmp.Or(cmp.Compare(a.size, b.size), cmp.Compare(a.last, b.last))
	})
	if !ok {
		rs.endings = slices.Insert(rs.endings, i, p.ending())
	}
}

// forget says that a file's rows are no longer loaded.
func (rs *repeats) forget(name string, p position) {
	if rs != nil && rs.origins[p.fingerprint].name == name {
		delete(rs.origins, p.fingerprint)
	}
}

// watch has a digest look out for loaded content. The function that it returns gives the origin of the longest
// repeat, once all of the file has been through the digest.
func (r *run) watch(ctx context.Context, name string, d *digest) func() (origin, bool) {
	var starts []origin
	d.endings, d.onEnding = r.repeats.endings, func(f fingerprint) {
		if o, ok := r.repeats.origins[f]; ok && o.name != name {
			starts = append(starts, o)
		}
	}
	return func() (origin, bool) {
		d.endings, d.onEnding = nil, nil
		for _, o := range slices.Backward(starts) {
			if o.size == d.size || !r.stillHolds(ctx, o) {
				return o, true
			}
		}
		return origin{}, false
	}
}

// stillHolds reports whether content is still where it was loaded from. If it is, another file that only starts the
// same way is not that file under a new name.
func (r *run) stillHolds(ctx context.Context, o origin) bool {
	c, err := r.open(ctx, o.name)
	if err != nil {
		return false
	}
	defer c.close()
	same, err := c.startsWith(o.fingerprint)
	return same && err == nil
}

// watchForRepeat returns a function that, after the reading, refuses a repeat.
func (r *run) watchForRepeat(ctx context.Context, reading *reading) func() error {
	found := r.watch(ctx, reading.name, &reading.digest)
	return func() error {
		if o, ok := found(); ok {
			return fmt.Errorf("%s: it repeats %s, whose %d rows were loaded and would count twice; remove it, or set "+
				"on_repeat: skip to leave such rows out, or on_repeat: load if they are new", reading.name, o.name, o.rows)
		}
		return nil
	}
}

// skipRepeat returns a reading that is past any repeat. It costs a pass of its own: rows cannot be unsent.
func (r *run) skipRepeat(c *content) (*reading, change, error) {
	var d digest
	found, reading := r.watch(c.ctx, c.name, &d), newReading(c)
	if _, err := c.copyTo(&d, math.MaxInt64); err != nil {
		return nil, rewritten, reading.named(err)
	}
	if o, ok := found(); ok {
		if change, err := reading.skipLoaded(o.position); change != rewritten || err != nil {
			r.env.Log.Info("skipping rows that were loaded under another path", "file", c.name, "rows", o.rows, "from", o.name)
			return reading, change, err
		}
	}
	return newReading(c), rewritten, nil
}
