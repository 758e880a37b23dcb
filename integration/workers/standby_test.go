package workers_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
)

func TestAStandbyStartsItsFactsAndTakesOver(t *testing.T) {
	t.Parallel()
	s := newStar(harness.Postgres(t), "memory", "")
	s.change(version("A", 1))
	holder := s.Start("run", append(follow("dimensions.item"), "--only", "item")...)
	s.awaitLog(holder, "loaded stream=item")

	// A member that the holder has yet to notice would be lost to a fact that did not wait for it.
	s.change(version("B", 1))
	s.sell(2, "A", "B")
	strict := append(follow("dimensions.item", "facts.sale"), "--set", "facts.sale.lookups.item_key.missing=unknown")
	require.Contains(t, s.Run(append(strict, "--once")...).Stderr, "standing by")
	s.check()

	s.change(version("C", 1))
	s.sell(2, "C")
	standby := s.Start("run", strict...)
	s.converge(holder, standby)
	require.Contains(t, standby.Log(), "standing by")
	require.NotContains(t, standby.Log(), "input=items/")

	holder.Kill()
	s.change(version("A", 2))
	s.converge(standby)
	stop(t, standby)
	s.Expect("select count(*) from _starload_standbys", "0")
}

func TestDuckDBRefusesASecondWorker(t *testing.T) {
	t.Parallel()
	s := newStar(harness.DuckDB(t), "memory", "")
	s.change(version("A", 1))
	first := s.Start("run", follow("dimensions.item")...)
	s.awaitLog(first, "loaded stream=item")
	require.Regexp(t, `test.duckdb is in use by another process.*PostgreSQL`, s.Do(1, "run").Stderr)
	stop(t, first)
	s.check()
}
