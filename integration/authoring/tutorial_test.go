package authoring_test

import (
	"os"
	"path/filepath"
	"regexp"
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
	p, bin := harness.DuckDB(t), t.TempDir()
	require.NoError(t, os.Symlink(harness.Binary(t), filepath.Join(bin, "starload")))
	p.Env = []string{"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH")}
	blocks := regexp.MustCompile("(?s)```(\\w*)\n(.*?)```").FindAllStringSubmatch(readFile(t, harness.Root(), "docs", "tutorial.md"), -1)
	require.NotEmpty(t, blocks)
	var printed string
	for _, block := range blocks {
		switch language, text := block[1], block[2]; language {
		case "sh":
			printed = execute(p, 0, "sh", "-ec", text).Stdout
		case "text":
			assert.Contains(t, printed, text, printed)
		case "yaml":
			assert.Contains(t, readFile(t, p.Dir, "pipeline.yaml"), text)
		case "diff":
			before, after, _ := strings.Cut(strings.TrimPrefix(text, "-"), "\n+")
			p.Write("pipeline.yaml", strings.Replace(readFile(t, p.Dir, "pipeline.yaml"), before+"\n", after, 1))
		default:
			t.Fatalf("a block of %q is not tested", language)
		}
	}
}
