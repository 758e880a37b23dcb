package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
)

// reading is a pass through a file's content, which fingerprints exactly the bytes that the format is given.
type reading struct {
	*content
	bookmark
	rest  io.Reader // the content past the bookmark; nil at the start
	limit int64     // the most of it to take
}

// bookmark is how far a reading has come.
type bookmark struct {
	digest  digest
	counter lineCounter
	rows    int64
}

func newReading(c *content) *reading { return &reading{content: c, limit: math.MaxInt64} }

// change is how a file differs from what was loaded.
type change int

const (
	unchanged change = iota
	grown            // by whole lines
	rewritten
)

// skipLoaded moves past what was loaded. If the file was rewritten, the reading is of no more use.
func (r *reading) skipLoaded(loaded position) (_ change, err error) {
	if r.digest.size == 0 {
		r.rest, err = r.copyTo(io.MultiWriter(&r.digest, &r.counter), loaded.size)
	} else {
		r.rest, err = r.from(r.digest.size)
	}
	if r.rows = loaded.rows; err != nil || r.digest.fingerprint() != loaded.fingerprint {
		return rewritten, r.named(err)
	}
	next, _, err := format.Fill(r.rest, nil, 1)
	r.rest = io.MultiReader(bytes.NewReader(next), r.rest)
	switch {
	case len(next) == 0:
		return unchanged, r.named(err)
	case r.shape.isText() && (isLineEnd(r.digest.last) || isLineEnd(next[0])):
		return grown, nil
	}
	return rewritten, nil
}

func (r *reading) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", r.name, err)
}

// input returns what a format needs to read on from the bookmark, given a reader of that content.
func (r *reading) input(rest io.Reader) (in format.Input, err error) {
	in = format.Input{Reader: rest, Lines: r.counter.lines()}
	if r.digest.size > 0 {
		in.Head, err = r.from(0)
		in.Head = io.LimitReader(in.Head, r.digest.size)
	}
	return in, r.named(err)
}

// limitToWholeRecords leaves out a last record that may be half written, and reports whether there is one.
func (r *reading) limitToWholeRecords(req format.Request) (bool, error) {
	rest, err := r.from(r.digest.size)
	if err != nil {
		return false, r.named(err)
	}
	var ends lastLineEnd
	if err := drain(&ends, rest); err != nil {
		return false, r.named(err)
	}
	r.limit = ends.whole
	if m, ok := r.format.(format.Measurer); ok {
		if rest, err = r.from(r.digest.size); err != nil {
			return false, r.named(err)
		}
		in, err := r.input(io.LimitReader(rest, r.limit))
		if err != nil {
			return false, err
		}
		if r.limit, err = m.Measure(in, req); err != nil {
			return false, err
		}
	}
	return r.limit < ends.size, nil
}

// lastLineEnd measures the whole lines written to it.
type lastLineEnd struct{ size, whole int64 }

func (l *lastLineEnd) Write(data []byte) (int, error) {
	if i := bytes.LastIndexAny(data, "\r\n"); i >= 0 {
		l.whole = l.size + int64(i) + 1
	}
	l.size += int64(len(data))
	return len(data), nil
}

// decode emits the rows past the bookmark, and moves it. Lines need counting only to read on from it later.
func (r *reading) decode(ctx context.Context, req format.Request, countLines bool, emit format.Emit) (err error) {
	if r.rest == nil {
		if r.rest, err = r.from(0); err != nil {
			return r.named(err)
		}
	}
	var seen io.Writer = &r.digest
	if countLines {
		seen = io.MultiWriter(seen, &r.counter)
	}
	rest := io.TeeReader(io.LimitReader(r.rest, r.limit), seen)
	in, err := r.input(rest)
	if err != nil {
		return err
	}
	if r.shape == random {
		in = format.Input{}
		if in.At, err = r.whole(); err != nil {
			return r.named(err)
		}
	}
	if r.seekable() {
		r.progress.Store(r.digest.size)
	}
	err = r.format.Decode(ctx, in, req, func(batch *sdk.Batch) error {
		r.rows += batch.Rows.NumRows()
		return emit(batch)
	})
	if err == nil {
		err = r.named(drain(io.Discard, rest))
	}
	if ctx.Err() == nil && r.modified() && !r.onlyGrew() {
		return sdk.Retry(errors.Join(r.named(errors.New("it was written to while it was being read")), err))
	}
	return err
}

// onlyGrew reports whether what was read is whole lines, and is still what the file starts with.
func (r *reading) onlyGrew() bool {
	if r.limit != math.MaxInt64 { // a followed file is expected to grow, and may be too long to read at each poll
		if now, err := r.file.Stat(); err == nil && now.Size() > r.info.Size() {
			return true
		}
	}
	if r.shape != lines || r.digest.size > 0 && !isLineEnd(r.digest.last) {
		return false
	}
	same, err := r.startsWith(r.digest.fingerprint())
	return same && err == nil
}

func (r *reading) position() position { return position{r.digest.fingerprint(), r.rows, r.stamp} }
