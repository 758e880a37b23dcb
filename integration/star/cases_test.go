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
//	as NAME           turns to another pipeline on the same warehouse; "as NAME elsewhere" has a DuckDB file of its own
//	edit              changes the pipeline: each line is OLD => NEW, where \n is a line break
//	write FILE        becomes FILE
//	append FILE       is added to FILE
//	remove FILE
//	lacks GLOB        no file matches
//	$ VERB ARGS       runs starload; "exit N" is its status, and each other line is text that it must print,
//	                  or after "! " must not
//	sql               each line is a statement to run
//	rows              the first line is a query, and the rest are its rows in any order
func TestCases(t *testing.T) {
	t.Parallel()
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
				s := script{t: t, Project: p, name: "test", pipelines: map[string]string{}}
				for _, step := range archive.Files {
					s.take(step.Name, string(step.Data))
				}
			})
		})
	}
}

type script struct {
	*harness.Project
	t         *testing.T
	name      string
	pipelines map[string]string
}

func (s *script) use(pipeline string) {
	s.pipelines[s.name] = pipeline
	name, warehouse := strings.TrimSuffix(s.name, " elsewhere"), s.Warehouse
	if name != s.name {
		warehouse = "duckdb"
	}
	s.Write("pipeline.yaml", pipeline+"\nname: "+name+"\nwarehouse: "+warehouse+"\n")
}

func (s *script) take(step, body string) {
	verb, argument, _ := strings.Cut(step, " ")
	lines := strings.FieldsFunc(body, func(r rune) bool { return r == '\n' })
	switch verb {
	case "pipeline":
		s.use(body)
	case "as":
		s.name = argument
		s.use(s.pipelines[s.name])
	case "edit":
		for _, line := range lines {
			old, replacement, _ := strings.Cut(strings.ReplaceAll(line, `\n`, "\n"), " =>")
			if !strings.Contains(s.pipelines[s.name], old) {
				s.t.Fatalf("the pipeline has no %q to edit", old)
			}
			s.use(strings.Replace(s.pipelines[s.name], old, strings.TrimPrefix(replacement, " "), 1))
		}
	case "lacks":
		if found, _ := filepath.Glob(filepath.Join(s.Dir, argument)); found != nil {
			s.t.Fatalf("there should be no %s", found)
		}
	case "write":
		s.Write(argument, body)
	case "append":
		s.Append(argument, body)
	case "remove":
		if err := os.RemoveAll(filepath.Join(s.Dir, argument)); err != nil {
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
		wanted, unwanted := strings.CutPrefix(text, "! ")
		if strings.Contains(printed, strings.Join(strings.Fields(wanted), " ")) == unwanted {
			s.t.Fatalf("%q should print %q:\n%s%s", args, text, result.Stdout, result.Stderr)
		}
	}
}
