package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	tripsPipeline, tripsAnswer = "matrix/pipeline.yaml", "matrix/answer.sql"
	// manyTrips is the stated size of a cell, and fewerTrips that of one whose source or sink is slow in itself.
	manyTrips, fewerTrips = 3_000_000, 1_000_000
)

// cell is one contest over the trips. As it is made, Starload, SQL and Polars load a CSV file with four text keys.
type cell struct {
	*arena
	mart
	name  string
	trips file
	// loaded is the state that the contenders start from: by default, the dimensions.
	loaded *step
	// right is how many facts there are to be, if that is not the number of trips.
	right int
	// peers and limits are entered after Starload.
	peers, limits []entry
	// around, if set, readies the surroundings of each program.
	around func(p program) program
	// collect, if set, brings the facts to where the answer reads them.
	collect func(ctx context.Context, s *site) error
}

type entry struct {
	label   string
	program program
}

var (
	sqlPeer    = entry{"sql", handWritten("matrix/load.*.sql")}
	polarsPeer = entry{"polars", pythonPeer("polars_load.py")}
)

// variant is the workload of a cell that differs from the first in its mart alone.
func variant(name string, vary func(m *mart)) workload {
	return trips(name, manyTrips, func(ctx context.Context, c *cell) error {
		vary(&c.mart)
		return c.hold(ctx)
	})
}

// trips is the workload of a cell on DuckDB. Its function sets the cell up, and holds it.
func trips(name string, size int, run func(ctx context.Context, c *cell) error) workload {
	return workload{name: name, needs: "duckdb", size: size, run: func(ctx context.Context, a *arena) error {
		return run(ctx, &cell{arena: a, mart: newMart(a.scaled(size), 4, textKey), name: name, peers: []entry{sqlPeer, polarsPeer}})
	}}
}

func keys(lookups int, key func(name string) []field) func(*mart) {
	return func(m *mart) { *m = newMart(m.Rows, lookups, key) }
}

func unknown(percent int) func(*mart) { return func(m *mart) { m.unknown = percent } }

func deep(m *mart) { m.Lookups[0].Members, m.Lookups[0].Versions = max(2, m.Rows/1000), 200 }

// plain returns the trips as a CSV file.
func (c *cell) plain() file { return asPlainCSV.file("trips.csv", c.Rows, c.Fields()) }

func (c *cell) dimensions() *step {
	st := &step{name: c.name + "-dimensions", mart: c.mart}
	var only []string
	for _, l := range c.Lookups {
		st.files, only = append(st.files, l.changes()), append(only, "--only", l.Name)
	}
	st.program = c.surrounded(starload(tripsPipeline, only...))
	return st
}

func (c *cell) surrounded(p program) program {
	if c.around == nil {
		return p
	}
	return c.around(p)
}

// enter returns a contender that loads the trips.
func (c *cell) enter(e entry) contender {
	if c.trips.row == nil {
		c.trips = c.plain()
	}
	if c.loaded == nil {
		c.loaded = c.dimensions()
	}
	if c.right == 0 {
		c.right = c.Rows
	}
	st := &step{
		name: c.name + "-" + e.label, from: c.loaded, files: []file{c.trips}, mart: c.mart,
		program: c.surrounded(e.program), collect: c.collect, slow: e.label == pygrametlPeer.label,
	}
	return contender{st, e.label, tripsAnswer, c.right}
}

// contest has Starload first, as the command given or else as a run.
func (c *cell) contest(subject ...program) contest {
	k := contest{cell: c.name, title: fmt.Sprintf("%s: %s trips", c.name, count(c.Rows))}
	k.contenders = []contender{c.enter(entry{"starload", append(subject, starload(tripsPipeline))[0]})}
	for _, e := range c.peers {
		k.contenders, k.peers = append(k.contenders, c.enter(e)), append(k.peers, e.label)
	}
	for _, e := range c.limits {
		k.contenders, k.limit = append(k.contenders, c.enter(e)), e.label
	}
	return k
}

func (c *cell) hold(ctx context.Context) error { return c.arena.hold(ctx, c.contest()) }

// pythonPeer runs a script under peers/, which finds the mart in mart.json and is given the warehouse's name.
func pythonPeer(script string) program {
	return func(ctx context.Context, s *site) ([]string, error) {
		programs, err := s.python(ctx, "frames")
		described, _ := json.Marshal(struct { // of numbers and text, so it cannot fail
			mart
			Fields []field
		}{s.mart, s.mart.Fields()})
		return []string{filepath.Join(programs, "python"), s.peer(script), s.warehouse.name()},
			errors.Join(err, os.WriteFile(filepath.Join(s.dir, "mart.json"), described, 0o600))
	}
}

// Names returns the columns of the natural key for SQL, each as a pattern gives it.
func (l lookup) Names(pattern, separator string) string {
	var names []string
	for _, part := range l.Key {
		names = append(names, strings.ReplaceAll(pattern, "%", part.Name))
	}
	return strings.Join(names, separator)
}
