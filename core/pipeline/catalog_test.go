package pipeline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
)

type fileSettings struct {
	Path       string `setting:",required" help:"a file or a glob"`
	Format     string `oneof:"csv debezium"`
	NullValues []string
}

func (s fileSettings) Traits() sdk.Traits {
	return sdk.Traits{DistinctPositions: true, Changelog: s.Format == "debezium"}
}

type serverSettings struct {
	URL    string `setting:"url,required,secret"`
	Schema string
}

var plugins = []sdk.Plugin{
	sdk.NewSource[fileSettings]("file", "", nil),
	sdk.NewSource[serverSettings]("queue", "", nil),
	sdk.NewSink[fileSettings]("file", "", nil),
	sdk.NewWarehouse[struct{ Path string }]("duckdb", "", nil),
	sdk.NewWarehouse[serverSettings]("postgres", "", nil),
	sdk.NewLookup[struct{}]("memory", "", nil),
	sdk.NewSCD[struct{}]("kimball", "", nil),
	sdk.NewSCD[struct{ Threshold float64 }]("drift", "", nil),
}

// catalog holds plugins that only check their settings, and records what it is asked for.
type catalog struct{ refs []pipeline.Ref }

func (c *catalog) Find(ref pipeline.Ref) (sdk.Plugin, error) {
	c.refs = append(c.refs, ref)
	for _, p := range plugins {
		if p.Kind == ref.Kind && (p.Name == ref.Name || ref.Command != nil) {
			return p, nil
		}
	}
	return sdk.Plugin{}, fmt.Errorf("no %s plugin is named %q", ref.Kind, ref.Name)
}

// write saves a pipeline as shop/pipeline.yaml, and moves into that folder.
func write(t *testing.T, text string) string {
	dir := filepath.Join(t.TempDir(), "shop")
	require.NoError(t, os.Mkdir(dir, 0o700))
	t.Chdir(dir)
	require.NoError(t, os.WriteFile("pipeline.yaml", []byte(text), 0o600))
	return "pipeline.yaml"
}

func load(t *testing.T, text string, overrides ...string) (*pipeline.Pipeline, error) {
	return pipeline.Load(write(t, text), pipeline.Options{Catalog: &catalog{}, Overrides: overrides})
}

func mustLoad(t *testing.T, text string, overrides ...string) *pipeline.Pipeline {
	t.Helper()
	p, err := load(t, text, overrides...)
	require.NoError(t, err)
	return p
}
