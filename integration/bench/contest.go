package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// workload is a named group of contests.
type workload struct {
	name string
	// needs names the one warehouse that it runs on, if it does not run on all.
	needs string
	// size is the stated number of rows of a workload that is part of the matrix, and so also runs small.
	size int
	run  func(ctx context.Context, a *arena) error
}

// contest is one table of the report: contenders that take turns at a job.
type contest struct {
	title      string
	contenders []contender
	// cell is its name in the matrix, if it is there. The first contender is then set beside the fastest of the peers, and the limit.
	cell, limit string
	peers       []string
	// goal is the wanted ratio to the fastest peer, where that is not 2.
	goal float64
	// once is set where only memory is compared, which one round shows.
	once bool
	// then, if set, reports what follows from the results.
	then func(results []result)
}

// contender is a step that is timed, and then has its result checked.
type contender struct {
	*step
	label string // what -contenders calls it
	// answer is a query of one row that does not depend on key numbers. Its first value counts the rows that are right,
	// and must equal rows. Contenders with equal answer and rows did the same job, and must agree on the other values too.
	// It names files under workloads/, separated by spaces, which run in turn.
	answer string
	rows   int
}

// result is a contender's runs.
type result struct {
	label, remark string
	runs          []usage
}

func (r result) seconds() []float64 {
	return sorted(r.runs, func(u usage) float64 { return u.wall.Seconds() })
}

func (r result) spent() (sum time.Duration) {
	for _, run := range r.runs {
		sum += run.wall
	}
	return sum
}

// hold runs contests and reports them, or under -prepare only sets them up.
func (a *arena) hold(ctx context.Context, contests ...contest) error {
	for _, c := range contests {
		c.contenders = slices.DeleteFunc(slices.Clone(c.contenders), func(c contender) bool { return !a.chosen(c.label) })
		if len(c.contenders) == 0 {
			continue
		}
		hold := a.race
		if a.show {
			hold = a.leaveReady
		} else if a.prepareOnly {
			hold = a.prepare
		}
		if err := hold(ctx, c); err != nil {
			return fmt.Errorf("%s: %w", c.title, err)
		}
	}
	return nil
}

func (a *arena) race(ctx context.Context, c contest) error {
	results := make([]result, len(c.contenders))
	agreed := answers{}
	for round := range a.rounds {
		for i, next := range c.contenders {
			if round > 0 && (c.once || next.slow || results[i].spent() > a.enough) {
				continue
			}
			if err := a.turn(ctx, next, &results[i], agreed); err != nil {
				return fmt.Errorf("%s: %w", next.label, err)
			}
		}
	}
	a.report.contest(c.title, a.warehouse.name(), results)
	if c.then != nil {
		c.then(results)
	}
	return a.record(c, results)
}

// turn times a contender. Its first turn is checked, and may be kept as the state that a later step starts from.
func (a *arena) turn(ctx context.Context, c contender, r *result, agreed answers) error {
	s, command, err := a.setUp(ctx, c.step, "run")
	if err != nil {
		return err
	}
	used, err := c.run(ctx, s, command)
	if err != nil {
		return err
	}
	a.log.Printf("%s on %s: %.2f s, %.2f s of CPU, %s MB", c.name, a.warehouse.name(), used.wall.Seconds(), used.cpu.Seconds(), megabytes(used.memory))
	if r.label, r.runs = c.label, append(r.runs, used); len(r.runs) > 1 {
		return s.remove(ctx)
	}
	if err := agreed.check(ctx, s, c); err != nil {
		return err
	}
	if c.remark != nil {
		if r.remark, err = c.remark(s); err != nil {
			return err
		}
	}
	if c.reused {
		return a.keep(ctx, c.step, s)
	}
	return s.remove(ctx)
}

// answers holds the first answer given for each job.
type answers map[job]struct{ label, text string }

type job struct {
	answer string
	rows   int
}

func (agreed answers) check(ctx context.Context, s *site, c contender) error {
	paths, err := s.renderAll(strings.Fields(c.answer))
	if err != nil {
		return err
	}
	text, err := s.warehouse.query(ctx, s, paths)
	if err != nil {
		return err
	}
	return agreed.add(c, text)
}

func (agreed answers) add(c contender, text string) error {
	if right, _, _ := strings.Cut(text, "|"); right != strconv.Itoa(c.rows) {
		return fmt.Errorf("%s finds %s right rows, not %d", c.answer, right, c.rows)
	}
	first, given := agreed[job{c.answer, c.rows}]
	if !given {
		first.label, first.text = c.label, text
		agreed[job{c.answer, c.rows}] = first
	}
	if text != first.text {
		return fmt.Errorf("%s gives %s, but gave %s for %s", c.answer, text, first.text, first.label)
	}
	return nil
}

// prepare makes all that the contenders need, and leaves no copy of a state behind.
func (a *arena) prepare(ctx context.Context, c contest) error {
	for _, next := range c.contenders {
		if next.from != nil {
			if _, err := a.state(ctx, next.from); err != nil {
				return err
			}
		}
		s, _, err := a.setUp(ctx, &step{files: next.files, mart: next.mart, program: next.program}, "run")
		if err != nil {
			return err
		}
		if err := s.remove(ctx); err != nil {
			return err
		}
	}
	return nil
}

// leaveReady gives each contender a site of its own, and prints the command that would be timed there.
func (a *arena) leaveReady(ctx context.Context, c contest) error {
	for _, next := range c.contenders {
		s, command, err := a.setUp(ctx, next.step, "ready-"+next.name)
		if err != nil {
			return err
		}
		line, err := s.shellLine(command)
		if err != nil {
			return err
		}
		fmt.Fprintf(a.report.out, "# %s, %s: %s\n%s\n\n", c.title, a.warehouse.name(), next.label, line)
	}
	return nil
}
