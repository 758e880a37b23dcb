// Package star tests the built binary as its users run it, on both warehouses.
package star

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/starload/starload/integration/harness"
)

// TestCases runs each file of testdata in an empty project. A file's sections are steps:
//
//	pipeline          becomes pipeline.yaml, with a name and a warehouse
//	edit              changes the pipeline: each line is OLD => NEW, where \n is a line break
//	write FILE        becomes FILE
//	append FILE       is added to FILE
//	remove FILE
//	$ VERB ARGS       runs starload; "exit N" is its status, and each other line is text that it must print
//	sql               each line is a statement to run
//	rows              the first line is a query, and the rest are its rows in any order
func TestCases(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatal("no cases: ", err)
	}
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txt"), func(t *testing.T) {
			t.Parallel()
			harness.Each(t, func(t *testing.T, p *harness.Project) {
				s := script{t: t, Project: p}
				for _, step := range archive.Files {
					s.take(step.Name, string(step.Data))
				}
			})
		})
	}
}

type script struct {
	*harness.Project
	t        *testing.T
	pipeline string
}

func (s *script) take(step, body string) {
	verb, argument, _ := strings.Cut(step, " ")
	lines := strings.FieldsFunc(body, func(r rune) bool { return r == '\n' })
	switch verb {
	case "pipeline":
		s.pipeline = body
		s.Pipeline(s.pipeline)
	case "edit":
		for _, line := range lines {
			old, replacement, _ := strings.Cut(strings.ReplaceAll(line, `\n`, "\n"), " =>")
			if !strings.Contains(s.pipeline, old) {
				s.t.Fatalf("the pipeline has no %q to edit", old)
			}
			s.pipeline = strings.Replace(s.pipeline, old, strings.TrimPrefix(replacement, " "), 1)
		}
		s.Pipeline(s.pipeline)
	case "write":
		s.Write(argument, body)
	case "append":
		s.Append(argument, body)
	case "remove":
		if err := os.Remove(filepath.Join(s.Dir, argument)); err != nil {
			s.t.Fatal(err)
		}
	case "$":
		s.command(strings.Fields(argument), lines)
	case "sql":
		for _, statement := range lines {
			s.Query(statement)
		}
	case "rows":
		s.Expect(lines[0], lines[1:]...)
	default:
		s.t.Fatalf("unknown step %q", step)
	}
}

func (s *script) command(args, lines []string) {
	status := 0
	if len(lines) > 0 && strings.HasPrefix(lines[0], "exit ") {
		status, _ = strconv.Atoi(lines[0][len("exit "):])
		lines = lines[1:]
	}
	result := s.Do(status, args[0], args[1:]...)
	printed := strings.Join(strings.Fields(result.Stdout+result.Stderr), " ")
	for _, text := range lines {
		if !strings.Contains(printed, strings.Join(strings.Fields(text), " ")) {
			s.t.Fatalf("%q did not print %q:\n%s%s", args, text, result.Stdout, result.Stderr)
		}
	}
}
