package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/starload/starload/sdk"
)

// Lag implements [sdk.Gauge], in bytes. It reads a file only if that has been touched since it was loaded.
func (s *source) Lag(ctx context.Context, stored sdk.Positions) (sdk.Lag, error) {
	r, lag := &run{source: s, loaded: map[string]position{}}, sdk.Lag{Unit: "bytes"}
	for name, text := range stored {
		if p, ok := parsePosition(text); ok {
			r.loaded[name] = p
		}
	}
	files, err := r.list()
	if err != nil {
		return lag, err
	}
	for _, e := range files {
		in := sdk.InputLag{Name: e.name, Behind: e.info.Size()}
		if loaded, ok := r.loaded[e.name]; ok {
			in.Position = fmt.Sprint("row ", loaded.rows)
			if in.Behind, err = r.unloaded(ctx, e, loaded); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return lag, err
			}
		}
		lag.Inputs = append(lag.Inputs, in)
	}
	return lag, nil
}

// unloaded returns how much of a file the next run would read.
func (r *run) unloaded(ctx context.Context, e entry, loaded position) (int64, error) {
	if r.untouched(e) {
		return 0, nil
	}
	c, err := r.open(ctx, e.name)
	if err != nil {
		return 0, err
	}
	defer c.close()
	grownBy := e.info.Size() - loaded.size
	if r.tailed(c) && c.seekable() && grownBy >= 0 { // it is written to all the time, and may be too long to read
		return grownBy, nil
	}
	switch change, err := newReading(c).skipLoaded(loaded); {
	case err != nil || change == unchanged:
		return 0, err
	case change == grown && grownBy > 0:
		return grownBy, nil
	}
	return e.info.Size(), nil
}
