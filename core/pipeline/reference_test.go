package pipeline_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk/settings"
)

func TestReferenceIsCompleteAndItsExamplesLoad(t *testing.T) {
	data, err := os.ReadFile("../../docs/pipeline.md")
	require.NoError(t, err)
	page := string(data)

	var check func([]settings.Spec)
	check = func(specs []settings.Spec) {
		for _, s := range specs {
			assert.Regexp(t, "(?m)^\\| [^|]*`"+s.Name+"`", page, "no row describes %s", s.Name)
			assert.NotEmpty(t, s.Help, s.Name)
			if check(s.Fields); s.Item != nil {
				check(s.Item.Fields)
			}
		}
	}
	check(pipeline.Settings())

	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(page, -1)
	require.Len(t, examples, 2)
	t.Setenv("DATABASE_URL", "postgres://db/star")
	mustLoad(t, examples[0][1])
	indented := regexp.MustCompile(`(?m)^`).ReplaceAllString(examples[1][1], "    ")
	mustLoad(t, "facts:\n  order:\n    source: {plugin: file, path: orders.csv}\n"+indented)
}
