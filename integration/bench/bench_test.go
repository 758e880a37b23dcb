package main

import (
	"context"
	"io"
	"log"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/services"
)

// TestWorkloads runs contenders that need no installing, at a tiny scale. The program checks their answers.
// A workload that is the same on both warehouses runs on DuckDB, where a database costs less to copy.
func TestWorkloads(t *testing.T) {
	t.Setenv("STARLOAD_TEST_REDIS", services.Redis(t))
	for _, c := range []struct{ warehouse, workloads, contenders string }{
		{"duckdb", "star-parquet early idle memory placeholders", "starload starload-1x starload-10x"},
		{"duckdb", "growth upsert", "members-10x versions-10x append new-keys replacing"},
		{"duckdb", "disk redis ready", "disk redis from-redis"},
		{"duckdb", "debezium composite-keys expressions aggregates replica check", "starload"},
		{"postgres", "star late snapshot", "starload sql one-pass"},
		{"postgres", "kafka latency", "starload starload-start copy"},
	} {
		t.Run(c.workloads, func(t *testing.T) {
			t.Parallel()
			var out strings.Builder
			b := &bench{log: log.New(io.Discard, "", 0), report: &report{out: &out, versions: map[string]string{}}, options: options{
				scale: 0.0005, rounds: 1, lasting: time.Second, binary: harness.Binary(t), home: t.TempDir(),
				warehouses: []string{c.warehouse}, sizes: []string{"large"}, contenders: strings.Fields(c.contenders),
			}}
			if c.warehouse == "postgres" {
				b.postgresURL, b.brokers = services.Postgres(t), services.Kafka(t)
			}
			t.Cleanup(func() { assert.NoError(t, b.clean(context.WithoutCancel(t.Context()))) })
			chosen, err := choose(strings.Fields(c.workloads))
			require.NoError(t, err)
			require.NoError(t, b.run(t.Context(), chosen))
			for _, w := range chosen {
				assert.Contains(t, out.String(), "### "+w.name+": ")
			}
			for _, label := range b.contenders {
				assert.Contains(t, out.String(), "\n| "+label+" ")
			}
		})
	}
}

func TestWrongAnswersAreRefused(t *testing.T) {
	agreed := answers{}
	require.NoError(t, agreed.add(contender{label: "starload", answer: "a.sql", rows: 3}, "3|17"))
	peer := contender{label: "sql", answer: "a.sql", rows: 3}
	assert.NoError(t, agreed.add(peer, "3|17"))
	assert.EqualError(t, agreed.add(peer, "2|17"), "a.sql finds 2 right rows, not 3")
	assert.EqualError(t, agreed.add(peer, "3|18"), "a.sql gives 3|18, but gave 3|17 for starload")
}

func TestPercentiles(t *testing.T) {
	p := period{memory: 5e6}
	for i := range 200 {
		p.waits = append(p.waits, float64(200-i))
	}
	assert.Equal(t, []string{"all", "100.00", "198.00", "200.00", "5"}, p.row("all"))
}
