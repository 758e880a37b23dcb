package stream

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/starload/starload/sdk"
)

// readTogether reads snapshots that several sources make up between them. When any source has news for some time,
// all are read for that time, changed or not, into one load. Plain snapshots all have the zero time.
func (f *feed) readTogether(ctx context.Context, q intake) error {
	var due []time.Time
	stored := map[*source]sdk.Positions{}
	for _, s := range f.sources {
		stored[s] = maps.Clone(s.stored)
		if err := readPart(ctx, s, f.request(s), &part{due: &due}); err != nil {
			return err
		}
	}
	for len(due) > 0 {
		load := newLoad(sdk.Load{Name: f.Stream.Name, Time: slices.MinFunc(due, time.Time.Compare), Whole: true})
		due = nil
		for _, s := range f.sources {
			request := f.request(&source{evaluator: s.evaluator})
			request.NotBefore = load.Time
			if err := readPart(ctx, s, request, &part{intake: q, load: load, due: &due}); err != nil {
				return err
			}
		}
		if f.Mode == sdk.Snapshot {
			f.forgetOthers(load, stored)
		}
		if err := q.end(ctx, load); err != nil {
			return err
		}
	}
	return nil
}

// forgetOthers drops the positions of inputs that are no longer part of the snapshot.
func (f *feed) forgetOthers(load *Load, stored map[*source]sdk.Positions) {
	for _, s := range f.sources {
		for input := range stored[s] {
			if !slices.ContainsFunc(f.sources, func(other *source) bool {
				_, moved := load.moved[other][input]
				return other.Scope == s.Scope && moved
			}) {
				load.move(s, sdk.Positions{input: ""})
			}
		}
	}
}

var errEnough = errors.New("read enough")

func readPart(ctx context.Context, s *source, request sdk.Request, p *part) error {
	request.Once = true
	err := s.instance.Read(ctx, request, &output{intake: p, source: s})
	if p.enough {
		return nil
	}
	if err == nil {
		err = ctx.Err()
	}
	return err
}

// part passes on one source's share of a load. It stops the source at its first load of a later time, or at its very
// first if there is no load to fill, and notes that time as due.
type part struct {
	intake
	load   *Load
	due    *[]time.Time
	enough bool
}

func (p *part) admit(own *Load) error {
	if p.enough {
		return errEnough
	}
	if p.load == nil || own.Time.After(p.load.Time) {
		*p.due, p.enough = append(*p.due, own.Time), true
		return errEnough
	}
	return nil
}

func (p *part) send(ctx context.Context, own *Load, from *source, batch *sdk.Batch) error {
	if err := p.admit(own); err != nil || own.Time.Before(p.load.Time) {
		return err
	}
	return p.intake.send(ctx, p.load, from, batch)
}

func (p *part) end(_ context.Context, own *Load) error {
	if err := p.admit(own); err != nil {
		return err
	}
	for s, moved := range own.moved {
		p.load.move(s, moved)
	}
	return nil
}

func (p *part) caughtUp(context.Context) error { return nil }

func (p *part) positions(context.Context, *source) (sdk.Positions, error) { return nil, nil }
