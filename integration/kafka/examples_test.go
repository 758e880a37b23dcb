package kafka_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/services"
)

// copyExample copies files of a folder of pipelines/ into a project, and returns the folder's README.
func copyExample(p *harness.Project, folder string, files ...string) (readme string) {
	read := func(name string) string {
		content, err := os.ReadFile(filepath.Join(harness.Root(), "pipelines", folder, name))
		require.NoError(p.T, err)
		return string(content)
	}
	for _, name := range append(files, "pipeline.yaml") {
		p.Write(name, read(name))
	}
	return read("README.md")
}

var readmeQuery = regexp.MustCompile(`starload query \S+ "(.*)"`)

func TestStreamExample(t *testing.T) {
	t.Parallel()
	p := harness.Postgres(t)
	readme := copyExample(p, "stream")
	p.Env = []string{"BROKERS=" + services.Kafka(t), "DATABASE_URL=" + p.URL, "SHOP=" + p.Schema}
	trade := func() {
		traffic := exec.CommandContext(t.Context(), "go", "run", "-C", harness.Root(), "./pipelines/stream/traffic", "-for", "1s")
		traffic.Env = append(os.Environ(), p.Env...)
		printed, err := traffic.CombinedOutput()
		require.NoError(t, err, string(printed))
		require.Equal(t, "1000 sales\n", string(printed))
	}
	trade()
	running := p.Start("run")
	trade()
	await(p, running, "select sum(count) from ("+readmeQuery.FindStringSubmatch(readme)[1]+") by_city", "2000")
	stop(t, running)
}

func TestDebeziumExample(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	readme := copyExample(p, "debezium", "events/products.jsonl", "events/orders.jsonl")
	p.Run()
	printed := p.Do(0, "query", readmeQuery.FindStringSubmatch(readme)[1]).Stdout
	require.Contains(t, readme, "```text\n"+strings.TrimRight(printed, "\n")+"\n```")
	p.Expect("select name, price, is_current from dim_product where product_key > 0", "Kettle|24.99|false", "Kettle|27.50|true", "Toaster|39.00|false")
}
