// Package history holds the engine to a model of its rules, over random histories. The engine runs in this process,
// on real warehouses, so that a run can be cut short at any call that it makes.
package history

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/starload/starload/cmd/starload/cli"
	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/sdk"
)

// TestMain makes the properties quick and repeatable, unless flags say otherwise.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.checks": "20", "rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// check tries a property on both warehouses, each time in a new project.
func check(t *testing.T, property func(*rapid.T, project)) {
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

func (p project) run(args ...string) {
	p.t.Helper()
	if status, _, log := p.starload(cli.Builtins(), "run", args...); status != 0 {
		p.t.Fatalf("run %v ended with status %d:\n%s", args, status, log)
	}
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

// pipeline returns the pipeline file for a design, with more settings of the dimension.
func (d design) pipeline(timeType string, more ...string) string {
	text := `dimensions:
  item:
    source: {plugin: file, path: "items/*.csv"}
    key: id
    deleted: op == "D"
    columns:
      id: text
`
	for c, scd := range d.types {
		text += fmt.Sprintf("      %s: {type: text, scd: %d}\n", columnNames[c], scd)
	}
	for setting, used := range map[string]bool{"partial: true": d.partial, "sequence: seq": d.sequence, "reason: why": d.reason} {
		if used {
			more = append(more, setting)
		}
	}
	for _, setting := range more {
		text += "    " + setting + "\n"
	}
	return text + `facts:
  sale:
    source: {plugin: file, path: "sales/*.csv"}
    time: sold
    columns: {n: int, sold: ` + timeType + `}
    lookups:
      item_key: {dimension: item, by: id}
`
}

func changesFile(changes []change) string {
	var text strings.Builder
	text.WriteString("id,changed,seq,op,a,b,c,why\n")
	for _, ch := range changes {
		op := map[bool]string{false: "U", true: "D"}[ch.deleted]
		fmt.Fprintf(&text, "%s,%s,%d,%s,%s,%s\n", ch.member, date(ch.day), ch.sequence, op, strings.Join(ch.values[:], ","), ch.reason)
	}
	return text.String()
}

func salesFile(sales []sale) string {
	var text strings.Builder
	text.WriteString("n,id,sold\n")
	for _, s := range sales {
		fmt.Fprintf(&text, "%d,%s,%s\n", s.number, s.member, date(s.day))
	}
	return text.String()
}

// expectStar compares the tables with the model's, and checks what must hold of their keys.
func (p project) expectStar(d design, changes []change, sales []sale) {
	p.t.Helper()
	members, facts := d.star(changes, sales)
	p.expect("select id, version, valid_from, valid_to, is_current, is_inferred, change_reason, "+
		strings.Join(d.shownNames(), ", ")+" from dim_item where item_key > 0 and version is not null", members)
	p.expect("select n, id, version from fact_sale left join dim_item using (item_key)", facts)
	p.expect(`select 'a superseded row is not empty' from dim_item where version is null and (valid_from <> valid_to or is_current)
		union all select 'durable_key is not the first key' from dim_item where item_key > 0 group by id
			having min(durable_key) <> min(item_key) or max(durable_key) <> min(item_key)
		union all select 'keys are not 1, 2, 3' from dim_item where item_key > 0
			having count(*) <> max(item_key) or count(*) <> count(distinct item_key)`, nil)
}
