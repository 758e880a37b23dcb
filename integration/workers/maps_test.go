package workers_test

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/services"
	"github.com/starload/starload/plugins/lookup/disk"
	"github.com/starload/starload/plugins/lookup/memory"
	"github.com/starload/starload/plugins/lookup/redis"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

const population = 60_000

// randomVersions adds, moves and removes versions. Some members have long keys, and some have long histories.
func randomVersions(random *rand.Rand, count int) sdk.KeyVersions {
	names, keys := column.NewBuilder(column.Bytes.Type(), count), make([]int64, count)
	starts := column.NewBuilder(column.Timestamp.Type(), count)
	for i := range keys {
		member, number := random.IntN(population), random.IntN(3)
		if random.IntN(10) == 0 {
			member, number = member%20, random.IntN(100)
		}
		names.AppendText(fmt.Sprint(strings.Repeat("k", member%7*member%150), member))
		if keys[i] = int64(member*100 + number + 1); random.IntN(8) == 0 {
			starts.AppendNull()
		} else {
			starts.AppendInt(random.Int64N(50) - 10)
		}
	}
	return sdk.KeyVersions{NaturalKeys: names.Finish(), Keys: column.Ints(column.BigInt, keys...), Starts: starts.Finish()}
}

// worker does with a key map what the engine does.
type worker struct {
	sdk.KeptKeyMap
	t    *testing.T
	open func() sdk.KeptKeyMap
	at   int // commits held
}

const scope = "scope"

func stateAt(change int) sdk.KeyState {
	return sdk.KeyState{Epoch: "e", Change: int64(change), Stamp: "s"}
}

func (w *worker) reopen() {
	require.NoError(w.t, sdk.Close(w.KeptKeyMap))
	w.KeptKeyMap, w.at = w.open(), 0
}

// catchUp reports whether the store was of use.
func (w *worker) catchUp(commits []sdk.KeyVersions, useStore bool) (restored bool) {
	stored, err := w.Stored(w.t.Context(), scope)
	require.NoError(w.t, err)
	if useStore && int(stored.Change) > w.at {
		restored, err = w.Restore(w.t.Context())
		if require.NoError(w.t, err); restored {
			w.at = int(stored.Change)
		}
	}
	for ; w.at < len(commits); w.at++ {
		require.NoError(w.t, w.Apply(w.t.Context(), commits[w.at]))
	}
	return restored
}

func TestWorkersThatShareAStoreAgreeWithAPinnedMap(t *testing.T) {
	eachPlugin(t, func(t *testing.T, name string) {
		ctx, random, server := t.Context(), rand.New(rand.NewPCG(1, 2)), services.OwnRedis(t)
		client, env := clientOf(t, server), sdk.Env{Dir: t.TempDir(), Log: slog.New(slog.NewTextHandler(t.Output(), nil))}
		open := func(plugin sdk.Plugin, values settings.Values) sdk.KeyMap {
			instance, err := plugin.Open(ctx, env, values)
			require.NoError(t, err)
			t.Cleanup(func() { _ = sdk.Close(instance) })
			return instance.(sdk.KeyMap)
		}
		block := settings.Values{"url": server.Address, "timeout": "1m"}
		plugin := map[string]sdk.Plugin{"memory": memory.Plugin(), "redis": redis.Plugin(), "disk": disk.Plugin()}[name]
		values := map[string]settings.Values{"memory": {"redis": block}, "redis": {"redis": block, "cache": "2000"}}[name]
		workers := make([]*worker, 3)
		for i := range workers {
			workers[i] = &worker{t: t, open: func() sdk.KeptKeyMap { return open(plugin, values).(sdk.KeptKeyMap) }}
			workers[i].reopen()
		}

		truth, restores := open(memory.Plugin(), nil), 0
		var commits []sdk.KeyVersions
		for step := range 120 {
			w := workers[random.IntN(len(workers))]
			switch keys := client.Keys(ctx, "*").Val(); random.IntN(12) {
			case 0: // a crash before a commit
				require.NoError(t, w.Apply(ctx, randomVersions(random, 100)))
				w.reopen()
			case 1:
				if len(keys) > 0 {
					require.NoError(t, client.Del(ctx, keys[random.IntN(len(keys))]).Err())
				}
			}
			if w.catchUp(commits, true) {
				restores++
			}
			commit := randomVersions(random, []int{1, 10, 300, 15_000}[random.IntN(4)])
			commits = append(commits, commit)
			require.NoError(t, truth.Apply(ctx, commit))
			w.catchUp(commits, false)

			asked := randomVersions(random, 2000)
			want, err := truth.Resolve(ctx, asked.NaturalKeys, asked.Starts)
			require.NoError(t, err)
			got, err := w.Resolve(ctx, asked.NaturalKeys, asked.Starts)
			if name == "redis" && sdk.IsRetry(err) {
				w.reopen()
				w.catchUp(commits, false)
				got, err = w.Resolve(ctx, asked.NaturalKeys, asked.Starts)
			}
			require.NoError(t, err)
			require.Equal(t, want, got, "step %d", step)
			require.NoError(t, w.Seal(ctx, scope, stateAt(len(commits))))
		}
		require.Greater(t, restores, 10, "the store was hardly used")
	})
}
