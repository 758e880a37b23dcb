package authoring_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
)

// The tutorial's sh blocks are run, and its diff blocks applied to the pipeline. A text block must be in what the last
// commands printed, and a yaml block in the pipeline.
func TestTutorial(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	blocks := harness.Blocks(p.Read(filepath.Join(harness.Root(), "docs", "tutorial.md")))
	require.NotEmpty(t, blocks)
	var printed string
	for _, block := range blocks {
		switch text := block.Text; block.Language {
		case "sh":
			printed = p.Shell(text).Stdout
		case "text":
			assert.Contains(t, printed, text, printed)
		case "yaml":
			assert.Contains(t, p.Read("pipeline.yaml"), text)
		case "diff":
			before, after, _ := strings.Cut(strings.TrimPrefix(text, "-"), "\n+")
			p.Write("pipeline.yaml", strings.Replace(p.Read("pipeline.yaml"), before+"\n", after, 1))
		default:
			t.Fatalf("a block of %q is not tested", block.Language)
		}
	}
}
