package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/starload/starload/sdk/settings"
)

// Problem is a mistake in a pipeline file, or in an override.
type Problem struct {
	File         string
	Line, Column int // from 1; 0 where they are not known
	Message      string
}

func (p Problem) String() string {
	switch {
	case p.Line == 0:
		return fmt.Sprintf("%s: %s", p.File, p.Message)
	case p.Column == 0:
		return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
	}
	return fmt.Sprintf("%s:%d:%d: %s", p.File, p.Line, p.Column, p.Message)
}

// Problems is the error for a wrong pipeline file: all of its mistakes, in the file's order.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// path leads to a setting, by names and list indexes.
type path []string

func (p path) to(names ...string) path { return slices.Concat(p, names) }

func (p path) last() string { return p[len(p)-1] }

func (p path) within(outer path) bool {
	return len(p) >= len(outer) && slices.Equal(p[:len(outer)], outer)
}

// id tells paths apart even when their names hold dots.
func (p path) id() string { return strings.Join(p, "\x00") }

type mistake struct {
	at      path
	where   position
	message string
}

// report collects mistakes, and leaves out those that only follow from another.
type report struct {
	*document
	mistakes []mistake
	broken   []path // settings that lack the value which their writer meant
	unknown  []path // names that may be another setting, misspelled
}

// fail records a mistake after which a setting's value is not to be trusted.
func (r *report) fail(at path, format string, args ...any) {
	r.failAt(at, r.place(at).name, format, args...)
}

func (r *report) failAt(at path, where position, format string, args ...any) {
	if !slices.ContainsFunc(r.broken, at.within) {
		r.mistakes = append(r.mistakes, mistake{at, where, fmt.Sprintf(format, args...)})
		r.broken = append(r.broken, at)
	}
}

// note records a mistake that casts no doubt on what lies under at.
func (r *report) note(at path, format string, args ...any) {
	r.mistakes = append(r.mistakes, mistake{at, r.place(at).name, fmt.Sprintf(format, args...)})
}

// include records the problems found in the block at a path.
func (r *report) include(at path, problems []settings.Problem) {
	for _, p := range problems {
		r.fail(at.to(p.Path...), "%s", p.Message)
		if strings.HasPrefix(p.Message, settings.UnknownSetting) {
			r.unknown = append(r.unknown, at.to(p.Path...))
		}
	}
}

// sound reports whether a setting, present or not, can be taken to be what its writer meant.
func (r *report) sound(at path) bool {
	return !slices.ContainsFunc(r.broken, func(b path) bool { return b.within(at) || at.within(b) }) &&
		!slices.ContainsFunc(r.unknown, func(u path) bool {
			n := len(u) - 1
			return len(at) > n && at.within(u[:n]) && settings.Likely(u[n], at[n:n+1]) != ""
		})
}

func (r *report) failIfSound(at path, format string, args ...any) {
	if r.sound(at) {
		r.fail(at, format, args...)
	}
}

// require records a mistake if a setting is missing, and not just misspelled.
func (r *report) require(at path, present bool, why string) {
	if !present {
		r.failIfSound(at, "is required: %s", why)
	}
}

// refuse records a mistake for each of the named settings that a block has.
func (r *report) refuse(block path, why string, names ...string) {
	for _, name := range names {
		if r.has(block.to(name)) {
			r.fail(block.to(name), "%s", why)
		}
	}
}

// err returns the mistakes as [Problems], or nil. One in an anchor is given once, however often that is used.
func (r *report) err() error {
	slices.SortStableFunc(r.mistakes, func(a, b mistake) int {
		return cmp.Or(a.where.line-b.where.line, a.where.column-b.where.column)
	})
	var problems Problems
	seen := map[string]bool{}
	for _, m := range r.mistakes {
		p := Problem{m.where.file, m.where.line, m.where.column, m.message}
		if len(m.at) > 0 {
			p.Message = strings.Join(m.at, ".") + ": " + m.message
		}
		if id := fmt.Sprint(m.where, m.at[max(len(m.at)-1, 0):], m.message); !seen[id] {
			seen[id] = true
			problems = append(problems, p)
		}
	}
	if problems == nil {
		return nil
	}
	return problems
}
