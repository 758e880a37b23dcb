// Package history holds the engine to a model of its rules, over random histories. The engine runs in this process,
// on real warehouses, so that a run can be cut short at any call that it makes.
package history

import (
	"bytes"
	"context"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/starload/starload/cmd/starload/cli"
	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/model"
	"github.com/starload/starload/sdk"
)

// TestMain makes the properties quick and repeatable, unless flags say otherwise.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.checks": "4", "rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// check tries a property on both warehouses, each time in a new project.
func check(t *testing.T, property func(*rapid.T, project)) {
	t.Parallel()
	for name, create := range map[string]func(testing.TB) *harness.Project{"duckdb": harness.DuckDB, "postgres": harness.Postgres} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rapid.Check(t, func(r *rapid.T) {
				p := project{create(t), r}
				r.Cleanup(p.discard)
				property(r, p)
			})
		})
	}
}

type project struct {
	*harness.Project
	t interface {
		Helper()
		Fatalf(string, ...any)
	}
}

func (p project) discard() {
	if _ = os.RemoveAll(p.Dir); p.URL != "" {
		harness.DropSchema(p.URL, p.Schema)
	}
}

func (p project) starload(plugins []sdk.Plugin, verb string, args ...string) (status int, stdout, stderr string) {
	var out, log bytes.Buffer
	status = cli.Run(context.Background(), append([]string{verb, filepath.Join(p.Dir, "pipeline.yaml")}, args...), &out, &log, plugins)
	return status, out.String(), log.String()
}

func (p project) do(verb string, args ...string) {
	p.t.Helper()
	if status, out, log := p.starload(cli.Builtins(), verb, args...); status != 0 {
		p.t.Fatalf("%s %v ended with status %d:\n%s%s", verb, args, status, out, log)
	}
}

func (p project) run(args ...string) {
	p.t.Helper()
	p.do("run", args...)
}

func (p project) query(sql string) []string {
	p.t.Helper()
	status, out, log := p.starload(cli.Builtins(), "query", "--csv", sql)
	if status != 0 {
		p.t.Fatalf("%s: %s", sql, log)
	}
	return harness.Rows(out)
}

func (p project) expect(sql string, want []string) {
	p.t.Helper()
	got := p.query(sql)
	if slices.Equal(got, want) {
		return
	}
	only := func(these, others []string) string {
		extra := slices.DeleteFunc(slices.Clone(these), func(row string) bool {
			_, found := slices.BinarySearch(others, row)
			return found
		})
		return strings.Join(extra[:min(len(extra), 20)], "\n  ")
	}
	p.t.Fatalf("%s gave %d rows, want %d\nunexpected:\n  %s\nmissing:\n  %s", sql, len(got), len(want), only(got, want), only(want, got))
}

// expectStar compares the tables with the model's, and checks what must hold of their keys.
func (p project) expectStar(d model.Design, changes []model.Change, sales []model.Sale) {
	p.t.Helper()
	p.expectAll(d.Expectations(changes, sales))
}

func (p project) expectAll(expectations []model.Expectation) {
	p.t.Helper()
	for _, e := range expectations {
		p.expect(e.SQL, e.Rows)
	}
	p.do("check")
}
