package file

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// loadSnapshot sends all of the files as one load if any has changed, appeared or vanished.
func (r *run) loadSnapshot(ctx context.Context, files []entry) error {
	vanished := r.vanished(files)
	if r.Follow && len(vanished) > 0 { // an export may remove its file before it writes the next
		err := sleep(ctx, r.PollEvery)
		if err == nil {
			files, err = r.list()
		}
		if vanished = r.vanished(files); err != nil {
			return err
		}
	}
	if len(vanished) == 0 {
		if changed, err := r.anyChanged(ctx, files); !changed || err != nil {
			return err
		}
	}
	r.expect(files)
	return r.loadTogether(ctx, sdk.Load{Name: strings.Join(r.Path, ", ")}, files, vanished)
}

// vanished returns the names that this source has loaded, and that are not among the files.
func (r *run) vanished(files []entry) (names []string) {
	for _, written := range r.Path {
		names = append(names, r.loadedBy(newGlob(r.env, written))...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return listed(files, name) })
}

// loadDatedSnapshots sends, oldest first, the files of each date that has a changed or new one.
func (r *run) loadDatedSnapshots(ctx context.Context, files []entry) error {
	byMidnight := map[int64][]entry{}
	for _, e := range files {
		date, err := dateIn(e.name)
		if err != nil {
			return err
		}
		if midnight := column.Midnight(date.UnixMicro()/column.MicrosPerDay, r.req.Timezone); !time.UnixMicro(midnight).Before(r.req.NotBefore) {
			byMidnight[midnight] = append(byMidnight[midnight], e)
		}
	}
	var due []entry
	for midnight, files := range byMidnight {
		if changed, err := r.anyChanged(ctx, files); err != nil {
			return err
		} else if changed {
			due = append(due, files...)
		} else {
			delete(byMidnight, midnight)
		}
	}
	r.expect(due)
	for _, midnight := range slices.Sorted(maps.Keys(byMidnight)) {
		at := time.UnixMicro(midnight).In(r.req.Timezone)
		load := sdk.Load{Name: strings.Join(r.Path, ", ") + " of " + at.Format(time.DateOnly), Time: at}
		if err := r.loadTogether(ctx, load, byMidnight[midnight], nil); err != nil {
			return err
		}
	}
	return nil
}

// anyChanged reports whether any of the files is new, or differs from what was loaded. It stores no new stamps, since
// a checkpoint without rows would be an empty snapshot.
func (r *run) anyChanged(ctx context.Context, files []entry) (bool, error) {
	for _, e := range files {
		loaded, ok := r.loaded[e.name]
		if !ok {
			return true, nil
		}
		if r.untouched(e) {
			continue
		}
		c, err := r.openReady(ctx, e.name)
		if err != nil {
			return false, err
		}
		change, err := newReading(c).skipLoaded(loaded)
		if c.close(); change != unchanged || err != nil {
			return true, err
		}
		r.seen[e.name] = c.stamp
	}
	return false, nil
}

// loadTogether sends files whole, as one load. If there is only one, the load has its name.
func (r *run) loadTogether(ctx context.Context, load sdk.Load, files []entry, vanished []string) error {
	if load.Whole = true; len(files) == 1 {
		load.Name = files[0].name
	}
	if err := r.out.Begin(ctx, load); err != nil {
		return err
	}
	moved := map[string]position{}
	for _, e := range files {
		l, err := r.layout(r.req, e.name)
		if err != nil {
			return err
		}
		c, err := r.openReady(ctx, e.name)
		if err != nil {
			return err
		}
		reading := newReading(c)
		err = r.send(ctx, reading, l)
		if c.close(); err != nil {
			return err
		}
		moved[e.name], r.done = reading.position(), r.done+e.info.Size()
	}
	return r.checkpoint(ctx, moved, vanished)
}
