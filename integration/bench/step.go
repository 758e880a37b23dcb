package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// step is one command, and the state that it starts from.
type step struct {
	name string // unique among all workloads
	from *step  // the step whose result it starts from; nil for an empty warehouse
	// files arrive under data/ before it, beside or in place of those of earlier steps.
	files   []file
	program program
	// mart is what the scripts of a cell over the trips are filled in from.
	mart mart
	// collect, if set, runs after the program, untimed.
	collect func(ctx context.Context, s *site) error
	// reused is set on a contender that a later step starts from, so that its timed run also prepares that state.
	reused bool
	// slow is set on a contender that gets one turn.
	slow bool
	// remark, if set, describes the result of a contender for the report.
	remark func(s *site) (string, error)
}

// program readies a command in a site, installing what it needs, and returns its arguments.
type program func(ctx context.Context, s *site) ([]string, error)

func (st *step) run(ctx context.Context, s *site, command []string) (usage, error) {
	used, err := measure(s.command(ctx, command))
	if err == nil && st.collect != nil {
		err = st.collect(ctx, s)
	}
	return used, err
}

// arena is where one warehouse's contests are held.
type arena struct {
	*bench
	warehouse warehouse
}

func (a *arena) site(name string) *site {
	return &site{arena: a, dir: filepath.Join(a.dir, a.warehouse.name(), name)}
}

// setUp makes the site of this name ready for a step, and returns the step's command.
func (a *arena) setUp(ctx context.Context, st *step, name string) (s *site, command []string, err error) {
	var start *site
	if st.from != nil {
		if start, err = a.state(ctx, st.from); err != nil {
			return nil, nil, err
		}
	}
	s = a.site(name)
	s.mart = st.mart
	if err := s.create(ctx, start); err != nil {
		return nil, nil, err
	}
	for _, f := range st.files {
		path, err := f.ensure(a.cache())
		if err != nil {
			return nil, nil, err
		}
		if err := s.link(path, f.name); err != nil {
			return nil, nil, err
		}
	}
	command, err = st.program(ctx, s)
	return s, command, err
}

// state returns the site that holds a step's result. It runs the step, untimed, unless the result is there already.
func (a *arena) state(ctx context.Context, st *step) (*site, error) {
	state := a.site(st.name)
	if fresh, err := a.fresh(ctx, st, state); fresh || err != nil {
		return state, err
	}
	s, command, err := a.setUp(ctx, st, "run")
	if err != nil {
		return nil, err
	}
	used, err := st.run(ctx, s, command)
	if err != nil {
		return nil, fmt.Errorf("preparing %s: %w", st.name, err)
	}
	a.log.Printf("prepared %s on %s in %.1f s", st.name, a.warehouse.name(), used.wall.Seconds())
	return state, a.keep(ctx, st, s)
}

// keep makes the site in which a step has just run its state.
func (a *arena) keep(ctx context.Context, st *step, s *site) error {
	state := a.site(st.name)
	if err := state.remove(ctx); err != nil {
		return err
	}
	if err := a.warehouse.move(ctx, s, state); err != nil {
		return err
	}
	if err := os.Rename(s.dir, state.dir); err != nil {
		return err
	}
	return os.WriteFile(state.stamp(), []byte(a.stamp(st)), 0o644)
}

// fresh reports whether a state was made from today's data, and by today's scripts and binary unless -reuse waives that.
func (a *arena) fresh(ctx context.Context, st *step, state *site) (bool, error) {
	stamp, err := os.ReadFile(state.stamp())
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if string(stamp) != a.stamp(st) && (!a.reuse || !strings.Contains(string(stamp), a.inputs(st))) {
		return false, nil
	}
	return a.warehouse.exists(ctx, state)
}

func (a *arena) stamp(st *step) string { return a.scriptsDigest + "\n" + a.inputs(st) + a.binaryDigest }

// inputs lists the files that a step and its forerunners read.
func (a *arena) inputs(st *step) string {
	var lines []string
	for ; st != nil; st = st.from {
		for _, f := range st.files {
			lines = append(lines, f.path(a.cache()))
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
