package workers_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/services"
)

func eachPlugin(t *testing.T, test func(t *testing.T, plugin string)) {
	t.Parallel()
	for _, plugin := range plugins {
		t.Run(plugin, func(t *testing.T) {
			t.Parallel()
			test(t, plugin)
		})
	}
}

func TestAStoredMapIsUsedOnlyWhereItIsTrue(t *testing.T) {
	eachPlugin(t, func(t *testing.T, plugin string) {
		s := newStar(harness.DuckDB(t), plugin, patient(services.Redis(t)))
		s.change(version("A", 1))
		s.Run()
		file := filepath.Join(s.Dir, "test.duckdb")
		backup, err := os.ReadFile(file)
		require.NoError(t, err)

		s.change(version("B", 1), version("C", 1))
		s.sell(5, "A", "B")
		log := s.Run("--set", "isolation=process").Stderr
		require.Contains(t, log, fromStore)
		require.NotContains(t, log, fromWarehouse)

		// The backup reaches the same change, with other keys, unseen by the store.
		require.NoError(t, os.WriteFile(file, backup, 0o600))
		s.Write("items/0004.csv", "id,changed,seq,op,a,b,c,why\n")
		s.changes = s.changes[:1]
		s.change(version("C", 1), version("B", 1))
		s.Run("--only", "item", "--set", "dimensions.item.key_map={plugin: disk, path: elsewhere}")
		require.Contains(t, s.Run().Stderr, fromWarehouse)
		s.check()

		// An older state is brought up to date.
		s.change(version("B", 3), version("D", 1), version("A", 0))
		s.Run("--only", "item", "--set", "dimensions.item.key_map={plugin: disk, path: elsewhere}")
		s.sell(5, "A", "B", "C", "D", "E")
		log = s.Run().Stderr
		require.Contains(t, log, fromStore)
		require.NotContains(t, log, fromWarehouse)
		s.check()
	})
}

func TestANewEpochClearsTheStore(t *testing.T) {
	eachPlugin(t, func(t *testing.T, plugin string) {
		server := services.OwnRedis(t)
		s, client := newStar(harness.DuckDB(t), plugin, patient(server.Address)), clientOf(t, server)
		stored := func() (all string) {
			for _, key := range client.Keys(t.Context(), "*").Val() {
				all += client.Get(t.Context(), key).Val()
			}
			for _, file := range storedFiles(t, s) {
				content, err := os.ReadFile(file)
				require.NoError(t, err)
				all += string(content)
			}
			return all
		}
		s.change(version("private", 1), version("public", 1))
		s.Run()
		require.Contains(t, stored(), "private")

		s.Query("update dim_item set id = 'erased' where id = 'private'; update _starload_heads set epoch = 'NEW'")
		s.changes[0].Member = "erased"
		s.sell(2, "public")
		s.Run()
		require.NotContains(t, stored(), "private")
		require.Contains(t, stored(), "public")
		s.check()
	})
}

// storedFiles returns the disk key map's files, which only their owner may read.
func storedFiles(t *testing.T, s *star) (files []string) {
	_ = filepath.Walk(filepath.Join(s.Dir, ".starload"), func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			require.Zero(t, info.Mode().Perm()&0o077, path)
			if !info.IsDir() {
				files = append(files, path)
			}
		}
		return err
	})
	return files
}

func TestADamagedFileIsMadeAnew(t *testing.T) {
	t.Parallel()
	s := newStar(harness.DuckDB(t), "disk", "")
	s.change(version("Ada", 1), version("Bob", 1))
	s.Run()
	for _, file := range storedFiles(t, s) {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(file, []byte(strings.NewReplacer("Ada", "Bob", "Bob", "Ada").Replace(string(content))), 0o600))
	}
	s.sell(2, "Ada")
	require.Contains(t, s.Run().Stderr, fromWarehouse)
	s.sell(2, "Bob")
	require.Contains(t, s.Run().Stderr, fromStore)
	s.check()
}

func TestAPinnedMapThatWouldNotFitIsRefused(t *testing.T) {
	t.Parallel()
	s := newStar(harness.DuckDB(t), "memory", "")
	s.change(versions(1, members(strings.Repeat("long", 500), 20_000)...)...)
	s.Env = []string{"GOMEMLIMIT=64MiB"}
	require.Regexp(t, "more than the 32 MiB .* GOMEMLIMIT.*plugin: disk.*plugin: redis", s.Do(1, "run").Stderr)
	s.Expect("select count(*) from dim_item where item_key > 0", "0")
	s.Run("--set", "dimensions.item.key_map=disk")
	s.Expect("select count(*) from dim_item where item_key > 0", "20000")
}

func TestMistakesInTheRedisBlock(t *testing.T) {
	t.Parallel()
	for block, message := range map[string]string{
		"":                                       "key_map: needs a Redis",
		"{url: 'redis://:hunter22@127.0.0.1:x'}": "redis.url: must be redis://",
		"{url: 'redis://127.0.0.1', clustr: yes}": "redis.clustr: unknown setting",
	} {
		log := newStar(harness.DuckDB(t), "redis", block).Do(2, "run").Stderr
		require.Contains(t, log, message)
		require.NotContains(t, log, "hunter22")
	}
}
