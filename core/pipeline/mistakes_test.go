package pipeline_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/core/pipeline"
)

var update = flag.Bool("update", false, "rewrite the expected messages in testdata")

// TestMistakes runs the cases in testdata. Each is a pipeline file, a line of dashes, and the messages that it gets;
// a line of equals signs starts the next.
func TestMistakes(t *testing.T) {
	const between, before = "====\n", "----\n"
	files, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		cases := strings.Split(string(data), between)
		for i, c := range cases {
			t.Run(filepath.Base(file), func(t *testing.T) {
				text, want, _ := strings.Cut(c, before)
				_, err := load(t, text)
				require.ErrorAs(t, err, new(pipeline.Problems), text)
				if cases[i] = text + before + err.Error() + "\n"; !*update {
					assert.Equal(t, want, err.Error()+"\n", text)
				}
			})
		}
		if *update {
			require.NoError(t, os.WriteFile(file, []byte(strings.Join(cases, between)), 0o600))
		}
	}
}

// FuzzLoad checks that any file gives a pipeline or its problems.
func FuzzLoad(f *testing.F) {
	f.Add(star, "facts.sale.source.path=a")
	f.Add(plain, "facts.sale.columns={n: int}")
	f.Fuzz(func(t *testing.T, text, override string) {
		if _, err := load(t, text, override); err != nil {
			require.ErrorAs(t, err, new(pipeline.Problems))
		}
	})
}
