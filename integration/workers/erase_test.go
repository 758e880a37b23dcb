package workers_test

import (
	"os"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/services"
)

func TestErasingAMemberClearsTheStoredMaps(t *testing.T) {
	eachPlugin(t, func(t *testing.T, plugin string) {
		server := services.OwnRedis(t, "rdbcompression no")
		options, err := redis.ParseURL(server.Address)
		require.NoError(t, err)
		client := redis.NewClient(options)
		defer client.Close()
		s := newStar(harness.Postgres(t), plugin, patient(server.Address))
		stored := func() string {
			var all strings.Builder
			for _, key := range client.Keys(t.Context(), "*").Val() {
				all.WriteString(client.Dump(t.Context(), key).Val())
			}
			for _, file := range storedFiles(t, s) {
				content, err := os.ReadFile(file)
				require.NoError(t, err)
				all.Write(content)
			}
			return all.String()
		}
		s.change(version("forgotten", 1), version("remembered", 1))
		s.Run()
		s.change(version("forgotten", 3))
		s.Run()
		require.Contains(t, stored(), "forgotten")

		s.Do(0, "erase", "item", "forgotten")
		require.NotContains(t, stored(), "forgotten")
		s.sell(2, "forgotten")
		s.sell(4, "forgotten")
		require.Contains(t, s.Run().Stderr, fromStore)
		s.Expect("select item_key from fact_sale", "1", "3")
		require.NotContains(t, stored(), "forgotten")
		require.Contains(t, stored(), "remembered")
	})
}
