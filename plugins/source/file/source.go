package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/starload/starload/sdk"
)

type source struct {
	Settings
	env sdk.Env
}

// run is one call of Read.
type run struct {
	*source
	req sdk.Request
	out sdk.Output

	loaded  map[string]position // by name, those of the stream's other file sources too
	repeats *repeats            // nil unless a repeat would count twice
	seen    map[string]stamp    // files that have nothing to load, though their position does not show it
	tails   map[string]*tail

	done, total int64 // bytes of the files that this pass looks into
}

// entry is a file that a path matched.
type entry struct {
	name string
	info fs.FileInfo
}

func (s *source) Read(ctx context.Context, req sdk.Request, out sdk.Output) error {
	if req.Timezone == nil {
		req.Timezone = time.UTC
	}
	r := &run{source: s, req: req, out: out, loaded: map[string]position{}, seen: map[string]stamp{}, tails: map[string]*tail{}}
	pass := r.loadEach
	switch {
	case req.Mode == sdk.Snapshot:
		pass = r.loadSnapshot
	case req.Mode == sdk.DatedSnapshots:
		pass = r.loadDatedSnapshots
	case req.Mode != sdk.Merge && s.OnRepeat != "load":
		r.repeats = &repeats{origins: map[fingerprint]origin{}}
	}
	for _, name := range slices.Sorted(maps.Keys(req.Positions)) {
		if p, ok := parsePosition(req.Positions[name]); ok {
			r.remember(name, p)
		} else if anyVersion.MatchString(req.Positions[name]) {
			return fmt.Errorf("%s: its stored position was written by a later Starload; upgrade", name)
		}
	}
	for first := true; ; first = false {
		files, err := r.list()
		if err == nil {
			err = pass(ctx, files)
		}
		if err != nil || !s.Follow || req.Once {
			return err
		}
		if first {
			if err := out.CaughtUp(ctx); err != nil {
				return err
			}
		}
		if err := sleep(ctx, s.PollEvery); err != nil {
			return err
		}
	}
}

// list returns the files that the paths match, in order.
func (r *run) list() ([]entry, error) {
	files := map[string]entry{}
	for _, written := range r.Path {
		g := newGlob(r.env, written)
		names, err := g.files(r.env)
		if err != nil {
			return nil, fmt.Errorf("path %s: %w", written, err)
		}
		matched := false
		for _, name := range names {
			info, err := os.Stat(r.env.Path(name))
			switch {
			case errors.Is(err, fs.ErrNotExist):
				continue
			case err != nil:
				return nil, err
			case info.IsDir():
				return nil, fmt.Errorf("path %s is a folder; to read its files, write %s/*", written, name)
			case !info.Mode().IsRegular():
				return nil, fmt.Errorf("%s is not a regular file, and so could not be read again after a crash", name)
			}
			files[name], matched = entry{name, info}, true
		}
		if !matched && !r.Follow && len(r.loadedBy(g)) == 0 {
			return nil, fmt.Errorf("path %s matches no file in %s", written, r.env.Path(g.base))
		}
	}
	sorted := make([]entry, 0, len(files))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		sorted = append(sorted, files[name])
	}
	return sorted, nil
}

// loadedBy returns the names with a position that a glob owns.
func (r *run) loadedBy(g glob) (names []string) {
	for name := range r.loaded {
		if g.owns(name) {
			names = append(names, name)
		}
	}
	return names
}

// untouched reports whether a file's stamp shows, with no need to read it, that it has nothing to load.
func (r *run) untouched(e entry) bool {
	stamp := stampOf(e.info)
	return r.loaded[e.name].stamp == stamp || r.seen[e.name] == stamp
}

func (r *run) remember(name string, p position) {
	r.loaded[name] = p
	if r.repeats != nil && !slices.Contains(r.req.Undone, name) {
		r.repeats.add(name, p)
	}
}

// expect starts the count of progress through some files.
func (r *run) expect(files []entry) {
	r.done, r.total = 0, 0
	for _, e := range files {
		r.total += e.info.Size()
	}
}

// send sends a file's rows from the reading's bookmark on.
func (r *run) send(ctx context.Context, reading *reading, l *layout) error {
	return reading.decode(ctx, l.request, r.Follow, func(batch *sdk.Batch) error {
		l.complete(batch)
		batch.Done, batch.Total = min(r.done+min(reading.progress.Load(), reading.info.Size()), r.total), r.total
		return r.out.Send(ctx, batch)
	})
}

// checkpoint ends a load, or with no load only moves positions.
func (r *run) checkpoint(ctx context.Context, moved map[string]position, forgotten []string) error {
	positions := sdk.Positions{}
	for name, p := range moved {
		positions[name] = p.String()
		r.remember(name, p)
	}
	for _, name := range forgotten {
		positions[name] = ""
		delete(r.loaded, name)
		delete(r.seen, name)
	}
	return r.out.Checkpoint(ctx, positions)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
