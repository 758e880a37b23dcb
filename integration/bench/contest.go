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
	run   func(ctx context.Context, a *arena) error
}

// contest is one table of the report: contenders that take turns at a job.
type contest struct {
	title      string
	contenders []contender
	// once is set where only memory is compared, which one round shows.
	once bool
}

// contender is a step that is timed, and then has its result checked.
type contender struct {
	*step
	label string // what -contenders calls it
	// answer is a query of one row that does not depend on key numbers. Its first value counts the rows that are right,
	// and must equal rows. Contenders with equal rows did the same job, and must agree on the other values too.
	answer string
	rows   int
}

// result is a contender's runs.
type result struct {
	label string
	runs  []usage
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
		if a.prepareOnly {
			hold = a.leaveReady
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
			if round > 0 && (c.once || results[i].spent() > a.enough) {
				continue
			}
			used, err := a.turn(ctx, next, agreed, round == 0)
			if err != nil {
				return fmt.Errorf("%s: %w", next.label, err)
			}
			a.log.Printf("%s on %s: %.2f s, %.2f s of CPU, %s MB", next.name, a.warehouse.name(), used.wall.Seconds(), used.cpu.Seconds(), megabytes(used.memory))
			results[i] = result{next.label, append(results[i].runs, used)}
		}
	}
	a.report.contest(c.title, a.warehouse.name(), results)
	return nil
}

// turn times a contender. Its first turn is checked, and may be kept as the state that a later step starts from.
func (a *arena) turn(ctx context.Context, c contender, agreed answers, first bool) (usage, error) {
	s, command, err := a.setUp(ctx, c.step, "run")
	if err != nil {
		return usage{}, err
	}
	used, err := measure(s.command(ctx, command))
	if err != nil {
		return used, err
	}
	if first {
		if err := agreed.check(ctx, s, c); err != nil {
			return used, err
		}
		if c.reused {
			return used, a.keep(ctx, c.step, s)
		}
	}
	return used, s.remove(ctx)
}

// answers holds the first answer given for each number of rows.
type answers map[int]struct{ label, text string }

func (agreed answers) check(ctx context.Context, s *site, c contender) error {
	text, err := s.query(ctx, c.answer)
	if err != nil {
		return err
	}
	return agreed.add(c, text)
}

func (agreed answers) add(c contender, text string) error {
	if right, _, _ := strings.Cut(text, "|"); right != strconv.Itoa(c.rows) {
		return fmt.Errorf("%s finds %s right rows, not %d", c.answer, right, c.rows)
	}
	first, given := agreed[c.rows]
	if !given {
		first.label, first.text = c.label, text
		agreed[c.rows] = first
	}
	if text != first.text {
		return fmt.Errorf("%s gives %s, but gave %s for %s", c.answer, text, first.text, first.label)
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
