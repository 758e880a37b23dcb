package pipeline_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheManualsExamplesLoad(t *testing.T) {
	data, err := os.ReadFile("../../docs/pipeline.md")
	require.NoError(t, err)
	page := string(data)

	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(page, -1)
	require.Len(t, examples, 2)
	t.Setenv("DATABASE_URL", "postgres://db/star")
	mustLoad(t, examples[0][1])
	indented := regexp.MustCompile(`(?m)^`).ReplaceAllString(examples[1][1], "    ")
	mustLoad(t, "facts:\n  order:\n    source: {plugin: file, path: orders.csv}\n"+indented)
}
