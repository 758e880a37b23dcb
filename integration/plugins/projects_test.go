package plugins_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/cmd/starload/cli"
	"github.com/starload/starload/integration/harness"
)

func TestANewProjectDoesWhatItsReadmeSays(t *testing.T) {
	t.Parallel()
	for project, want := range map[string]string{
		"go source": "250", "go sink": "3", "go scd": "2", "go lookup": "3", "go warehouse": "3", "python source": "250", "python sink": "3",
	} {
		t.Run(project, func(t *testing.T) {
			t.Parallel()
			lang, kind, _ := strings.Cut(project, " ")
			p := harness.DuckDB(t)
			shell(t, p, fmt.Sprintf("starload plugins new my-own --kind %s --lang %s --dir .", kind, lang))
			require.Contains(t, shell(t, p, `eval "$(sed -n '/^...sh$/,/^...$/p' README.md | sed '1d;$d')"`), "ok    takes its settings")
			if kind == "source" {
				p.Expect("select count(*) from fact_orders", want)
			} else {
				p.Expect("select count(*) from dim_product where product_key > 0", want)
			}
			if kind == "sink" {
				require.Equal(t, "2", strings.TrimSpace(shell(t, p, "wc -l < rows.jsonl")))
			}
			require.Regexp(t, kind+` +my-own +/.*plugins/starload-plugin-my-own +\w`, shell(t, p, "starload plugins list"))
		})
	}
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
	require.Contains(t, plugins(2, "test", "postgres"), "--set")
	require.Contains(t, plugins(2, "new", "mine", "--kind", "scd", "--lang", "python"), "sink, source")
	require.Contains(t, plugins(2, "new", "../mine"), "cannot name a plugin")
	require.Contains(t, plugins(2, "new", "file"), "choose another name")
	require.Contains(t, plugins(1, "new", "mine", "--dir", dir), "already has files")
}
