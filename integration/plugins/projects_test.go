package plugins_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/cmd/starload/cli"
	"github.com/starload/starload/integration/harness"
)

// followGuide runs the commands under a heading of docs/plugins.md, and returns what they print.
// The code that it shows must be in the given file.
func followGuide(t *testing.T, p *harness.Project, heading, file string) string {
	_, section, found := strings.Cut(p.Read(filepath.Join(harness.Root(), "docs", "plugins.md")), "# "+heading+"\n")
	require.True(t, found, heading)
	section, _, _ = strings.Cut(section, "\n##")
	var commands string
	var shown []string
	for _, block := range harness.Blocks(section) {
		if block.Language == "sh" {
			commands += block.Text
		} else {
			shown = append(shown, block.Text)
		}
	}
	printed := shell(t, p, commands)
	for _, code := range shown {
		require.Contains(t, p.Read(file), code)
	}
	return printed
}

// followReadme replaces the folder shop with a new project, and does what its README says.
func followReadme(t *testing.T, top *harness.Project, lang, kind, members string) {
	shell(t, top, fmt.Sprintf("rm -rf shop; starload plugins new my-own --kind %s --lang %s --dir shop", kind, lang))
	p := &harness.Project{T: t, Dir: filepath.Join(top.Dir, "shop"), Env: top.Env}
	require.Contains(t, shell(t, p, harness.Blocks(p.Read("README.md"))[0].Text), "ok    takes its settings")
	p.Expect("select count(*) from dim_product where product_key > 0", members)
	if kind == "sink" {
		require.Equal(t, "2", strings.TrimSpace(shell(t, p, "wc -l < rows.jsonl")))
	}
	require.Regexp(t, kind+` +my-own +/.*plugins/starload-plugin-my-own +\w`, shell(t, p, "starload plugins list"))
}

// The projects take turns in one folder, so that their copies of the SDK are compiled once.
func TestNewGoProjectsWork(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	p.Env = []string{"CHECKOUT=" + harness.Root()}
	t.Run("source", func(t *testing.T) {
		require.Regexp(t, `(?s)\n +250\n.*ok    resumes.*\n +300\n$`, followGuide(t, p, "A source in Go", "shop/main.go"))
		require.Regexp(t, `(?s)source +shop +built in.*\n +350\n$`, followGuide(t, p, "Compiling plugins in", "shop/main.go"))
		require.Regexp(t, `\n +400\n$`, shell(t, p, `cd shop; rm -r plugins
			./my-starload run pipeline.yaml --set facts.orders.source.count=400 --set isolation=process
			./my-starload query pipeline.yaml 'select count(*) from fact_orders'`))
	})
	for kind, members := range map[string]string{"sink": "3", "scd": "2", "lookup": "3", "warehouse": "3"} {
		t.Run(kind, func(t *testing.T) { followReadme(t, p, "go", kind, members) })
	}
}

func TestNewPythonProjectsWork(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	withPython(t, p)
	// pip finds the SDK's dependencies in the shared environment, and installs only the project and its copy of the SDK.
	shared := shell(t, p, `python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"), end="")'`)
	p.Env = append(p.Env, "PYTHONPATH="+shared, "PIP_NO_BUILD_ISOLATION=0") // to pip, 0 turns this option on
	t.Run("source", func(t *testing.T) {
		require.Regexp(t, `(?s)1 passed.*ok    resumes.*\n +250\n$`, followGuide(t, p, "A source in Python", "till/starload_plugin_till.py"))
	})
	t.Run("sink", func(t *testing.T) { followReadme(t, p, "python", "sink", "3") })
	shell(t, p, "cd till; ruff check *.py; cd ../shop; ruff check *.py")
}

func TestPluginCommands(t *testing.T) {
	t.Parallel()
	dir, err := buildFlaky()
	require.NoError(t, err)
	flaky := dir + "/starload-plugin-flaky"
	plugins := func(status int, args ...string) string {
		var out, log strings.Builder
		require.Equal(t, status, cli.Run(t.Context(), append([]string{"plugins"}, args...), &out, &log, builtins), log.String())
		return out.String() + log.String()
	}
	require.Regexp(t, `warehouse +duckdb +built in`, plugins(0, "list"))
	require.Regexp(t, `url +text, required, secret +the database`, plugins(0, "describe", "postgres"))
	require.Regexp(t, `(?s)flaky \(source\).*times +integer, default 1000000.*flaky \(sink\).*sha256: [0-9a-f]{64}`, plugins(0, "describe", flaky))
	var schema struct{ Required []string }
	require.NoError(t, json.Unmarshal([]byte(plugins(0, "describe", "file", "--kind", "sink", "--json")), &schema))
	require.Equal(t, []string{"path"}, schema.Required)

	require.Contains(t, plugins(2, "describe", "postgress"), `"postgres"`)
	require.Contains(t, plugins(2, "test", flaky), "choose one with --kind")
	require.Contains(t, plugins(2, "test", "postgres", "--kind", "warehouse"), "--set")
	require.Contains(t, plugins(2, "new", "mine", "--kind", "scd", "--lang", "python"), "sink, source")
	require.Contains(t, plugins(2, "new", "../mine"), "cannot name a plugin")
	require.Contains(t, plugins(2, "new", "file"), "choose another name")
	require.Contains(t, plugins(1, "new", "mine", "--dir", dir), "already has files")
}
