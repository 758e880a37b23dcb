package star

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
)

// The commands of the retail example's README print what it says they do.
func TestRetailExample(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	p.CopyExample("retail", "pipelines/retail", "*.duckdb*", "data/*/2026-03-0[34].csv")
	require.Equal(t, 2, p.Follow("pipelines/retail/README.md"))
}
