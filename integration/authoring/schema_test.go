package authoring_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/starload/starload/integration/harness"
)

// editor returns a function that checks a pipeline as an editor would, by the schema that starload prints.
func editor(p *harness.Project) func(text string) error {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(starload(p, 0, "schema").Stdout))
	require.NoError(p.T, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(p.T, compiler.AddResource("starload.json", document))
	schema, err := compiler.Compile("starload.json")
	require.NoError(p.T, err)
	return func(text string) error {
		var value any
		require.NoError(p.T, yaml.Unmarshal([]byte(text), &value))
		data, err := json.Marshal(withTextKeys(value))
		require.NoError(p.T, err)
		require.NoError(p.T, json.Unmarshal(data, &value))
		return schema.Validate(value)
	}
}

func withTextKeys(value any) any {
	switch value := value.(type) {
	case map[any]any:
		texts := map[string]any{}
		for key, item := range value {
			texts[fmt.Sprint(key)] = item
		}
		return withTextKeys(texts)
	case map[string]any:
		for key, item := range value {
			value[key] = withTextKeys(item)
		}
	}
	return value
}

const valid = `
x-files: &files {plugin: file, null_values: [NA, 0]}
warehouse: {path: a.duckdb}
dimensions:
  store:
    source: [{<<: *files, path: a.csv, quotes: false}, {plugin: outside, anything: 1}, {plugin: file, command: ./mine, other: 1}]
    key: id
    scd: 1
    special: {-3: None}
    columns: {id: int, price: {type: decimal(12,2), scd: 6}, cost: "decimal(9,2)"}
facts:
  sale:
    source: {plugin: kafka, brokers: localhost:9092, topic: sales, commit_every: "${EVERY}"}
    sinks: [warehouse, {plugin: file, path: out, format: csv}]
    lookups: {store_key: {dimension: store, by: id}}
`

func TestSchemaTakesRightPipelinesAndNoWrongOnes(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	check := editor(p)
	examples, err := filepath.Glob(filepath.Join(harness.Root(), "pipelines", "*", "pipeline*.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, examples)
	for _, path := range examples {
		assert.NoError(t, check(p.Read(path)), path)
	}
	require.NoError(t, check(valid))
	for right, wrong := range map[string]string{
		"facts:": "fact:", "key: id": "keys: id", "id: int": "id: integer", "scd: 6": "scd: 4", "{path: a.duckdb}": "{url: a}",
		"warehouse: {path": "warehouse: {plugin: postgres, path", "quotes: false": "quotes: 2", "path: a.csv, ": "",
		"topic: sales": "topic: sales, sheet: 1", "format: csv": "format: xlsx", `"${EVERY}"`: "soon", ", by: id": "",
	} {
		require.Contains(t, valid, right)
		assert.Error(t, check(strings.Replace(valid, right, wrong, 1)), wrong)
	}
}

func TestSchemaHasTheSettingsOfInstalledPlugins(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	p.Exec(0, "go", "build", "-C", harness.Root(), "-ldflags=-s", "-o", filepath.Join(p.Dir, "plugins", "starload-plugin-hook"), "./pipelines/webhook-sink")
	check := editor(p)
	assert.NoError(t, check("facts: {f: {sinks: {plugin: hook, url: u}}}"))
	assert.Error(t, check("facts: {f: {sinks: {plugin: hook, url: u, uri: u}}}"))
}

func TestSettingsReferenceIsUpToDate(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	p.Env = []string{"STARLOAD_PLUGIN_PATH="}
	page := starload(p, 0, "schema", "--markdown").Stdout
	assert.Empty(t, regexp.MustCompile(`(?m)^\| .*\|  \|$`).FindAllString(page, -1), "each setting needs a help tag")
	if page != p.Read(filepath.Join(harness.Root(), "docs", "settings.md")) {
		t.Error("docs/settings.md is out of date with the settings' declarations; run `go tool task docs`, and commit the page")
	}
}

var commandList = regexp.MustCompile(`(?s)Available Commands:\n(.*?)\n\n`)

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	var check func(path ...string)
	check = func(path ...string) {
		help := starload(p, 0, append(path, "--help")...).Stdout
		assert.Regexp(t, `(?s)Examples:\n.*starload `+strings.Join(path, " "), help)
		for _, list := range commandList.FindAllStringSubmatch(help, -1) {
			for line := range strings.Lines(list[1]) {
				if name := strings.Fields(line)[0]; name != "help" && name != "completion" {
					check(append(path, name)...)
				}
			}
		}
	}
	check()
}

func TestShellCompletion(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	p.Write("p.yaml", `{dimensions: {store: {source: "${UNSET}"}}, facts: {sale: {}}}`)
	for typed, want := range map[string]string{
		"run ": "yaml\nyml\n:8\n", "run p.yaml --only ": "store\nsale\n:4\n", "run p.yaml --reload ": "store\nsale\n:4\n",
		"adopt p.yaml ": "store\nsale\n:4\n", "run none.yaml --only ": ":4\n", "query p.yaml ": ":4\n", "init ": ":0\n",
	} {
		assert.Equal(t, want, starload(p, 0, strings.Split("__complete "+typed, " ")...).Stdout, typed)
	}
	assert.Contains(t, starload(p, 0, "completion", "bash").Stdout, "__start_starload")
}
