package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/starload/starload/sdk"
)

// loadEach makes a load of each file that has rows to give.
func (r *run) loadEach(ctx context.Context, files []entry) error {
	r.dropTails(files)
	files = slices.DeleteFunc(files, r.untouched)
	r.expect(files)
	restamped := map[string]position{}
	for _, e := range files {
		c, err := r.openReady(ctx, e.name)
		if errors.Is(err, fs.ErrNotExist) { // moved away since it was listed
			continue
		} else if err != nil {
			return err
		}
		err = r.loadFile(ctx, c, restamped)
		c.close()
		if err != nil {
			return err
		}
		r.done += e.info.Size()
	}
	if len(restamped) == 0 {
		return nil
	}
	return r.checkpoint(ctx, restamped, nil)
}

// loadFile loads what is new in a file. If nothing is, it may add to restamped the position that says so.
func (r *run) loadFile(ctx context.Context, c *content, restamped map[string]position) error {
	reading, change, err := r.start(c)
	if err != nil {
		return err
	}
	if change == unchanged {
		if p := reading.position(); p != r.loaded[c.name] && (p.stamp != noStamp || p.fingerprint != r.loaded[c.name].fingerprint) {
			restamped[c.name] = p
		}
		return nil
	}
	l, err := r.layout(r.req, c.name)
	if err != nil {
		return err
	}
	unfinished := false
	if r.tailed(c) {
		if unfinished, err = reading.limitToWholeRecords(l.request); err != nil {
			return err
		}
		if unfinished && (c.stamp != noStamp || r.req.Once) {
			r.seen[c.name] = c.stamp
			r.env.Log.Warn("the last line of a followed file has no line end, and waits for one", "file", c.name)
		}
		if unfinished && reading.limit == 0 {
			return nil
		}
	}
	replaces := change == rewritten && r.loaded[c.name].rows > 0 && r.req.Mode == sdk.Append && r.OnRewrite == "replace"
	if replaces {
		r.repeats.forget(c.name, r.loaded[c.name])
	}
	var repeated func() error
	if change != grown && r.repeats != nil && r.OnRepeat == "" {
		repeated = r.watchForRepeat(ctx, reading)
	}
	if err := r.out.Begin(ctx, sdk.Load{Name: c.name, Whole: change != grown, Replaces: replaces}); err != nil {
		return err
	}
	if err := r.send(ctx, reading, l); err != nil {
		return err
	}
	if repeated != nil {
		if err := repeated(); err != nil {
			return err
		}
	}
	p := reading.position()
	if unfinished {
		p.stamp = noStamp
	}
	r.keepTail(reading)
	r.req.Undone = slices.DeleteFunc(slices.Clone(r.req.Undone), func(name string) bool { return name == c.name })
	return r.checkpoint(ctx, map[string]position{c.name: p}, nil)
}

// start returns a reading that is past whatever must not load again. A new file counts as rewritten.
func (r *run) start(c *content) (*reading, change, error) {
	if loaded, ok := r.loaded[c.name]; ok {
		reading := r.readingOn(c, loaded)
		change, err := reading.skipLoaded(loaded)
		switch {
		case err != nil || change == unchanged:
			return reading, change, err
		case loaded.rows == 0: // there is nothing to repeat, and perhaps no header yet
		case change == grown:
			return reading, change, nil
		case r.req.Mode != sdk.Merge && r.OnRewrite == "" && !slices.Contains(r.req.Undone, c.name):
			return nil, change, fmt.Errorf("%s: it was rewritten after %d of its rows were loaded, so loading it could count them twice; "+
				"put the old file back, give the fact a key, or set on_rewrite: replace if it corrects them, "+
				"or append if all of its rows are new", c.name, loaded.rows)
		}
	}
	if r.repeats != nil && r.OnRepeat == "skip" {
		return r.skipRepeat(c)
	}
	return newReading(c), rewritten, nil
}
