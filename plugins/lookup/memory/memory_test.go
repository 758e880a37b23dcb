package memory

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

type row struct {
	member string
	change
}

func add(member string, start, key int64) row {
	return row{member, change{version: version{start, key}}}
}

func versionsOf(rows ...row) sdk.KeyVersions {
	members := make([]string, len(rows))
	keys, starts := column.NewBuilder(column.BigInt.Type(), len(rows)), column.NewBuilder(column.Timestamp.Type(), len(rows))
	for i, r := range rows {
		members[i] = r.member
		if keys.AppendInt(r.key); r.remove {
			starts.AppendNull()
		} else {
			starts.AppendInt(r.start)
		}
	}
	return sdk.KeyVersions{NaturalKeys: naturalKeys(members...), Keys: keys.Finish(), Starts: starts.Finish()}
}

func naturalKeys(members ...string) arrow.Array {
	b := column.NewBuilder(column.Bytes.Type(), len(members))
	for _, member := range members {
		b.AppendText(member)
	}
	return b.Finish()
}

// model maps a member to the starts of its surrogate keys.
type model map[string]map[int64]int64

func (m model) apply(r row) {
	if m[r.member] == nil {
		m[r.member] = map[int64]int64{}
	}
	if m[r.member][r.key] = r.start; r.remove {
		delete(m[r.member], r.key)
	}
	if len(m[r.member]) == 0 {
		delete(m, r.member)
	}
}

func (m model) resolve(member string, time int64) int64 {
	first, last := version{start: math.MaxInt64}, version{start: math.MinInt64}
	for key, start := range m[member] {
		v := version{start, key}
		if v.compare(first) < 0 {
			first = v
		}
		if start <= time && v.compare(last) > 0 {
			last = v
		}
	}
	if last.key != sdk.NoKey {
		return last.key
	}
	return first.key
}

func TestAgreesWithAPlainMap(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 0))
		members := make([]string, rapid.SampledFrom([]int{1, 3, 40, 1500}).Draw(r, "members"))
		for i := 1; i < len(members); i++ {
			padding := []int{0, 0, 5, 15, 29, 30, 31, 252, 253, 254, 700}[random.IntN(11)]
			members[i] = fmt.Sprint(i) + strings.Repeat("\x00", padding)
		}
		keys := rapid.SampledFrom([]int64{2, 45, 400}).Draw(r, "keys")
		base := rapid.SampledFrom([]int64{0, math.MaxUint32 - 30, math.MaxInt64 - 1e6}).Draw(r, "base")
		got, want, issued := newKeyMap(), model{}, int64(0)
		for range rapid.IntRange(1, 10).Draw(r, "batches") {
			rows := make([]row, rapid.SampledFrom([]int{0, 1, 10, 200, 700}).Draw(r, "rows"))
			removals, fresh := rapid.IntRange(0, 4).Draw(r, "removals"), rapid.Bool().Draw(r, "fresh")
			for i := range rows {
				rows[i] = add(members[random.IntN(len(members))], random.Int64N(600)-300, base+1+random.Int64N(keys))
				if fresh {
					issued++
					rows[i].key = base + keys + issued
				}
				rows[i].remove = random.IntN(4) < removals
				want.apply(rows[i])
			}
			require.NoError(r, got.Apply(t.Context(), versionsOf(rows...)))

			asked, times, expected := make([]string, 150), make([]int64, 150), make([]int64, 150)
			for i := range asked {
				asked[i], times[i] = members[random.IntN(len(members))]+[]string{"", "", "", "\x00"}[random.IntN(4)], random.Int64N(700)-350
				expected[i] = want.resolve(asked[i], times[i])
			}
			resolved, err := got.Resolve(t.Context(), naturalKeys(asked...), column.Ints(column.Timestamp, times...))
			require.NoError(r, err)
			require.Equal(r, expected, resolved)
			versions := 0
			for _, held := range want {
				versions += len(held)
			}
			require.Equal(r, [2]int{len(want), versions}, [2]int{got.members, got.versions})
		}
	})
}

func TestNullsAndSlicesSideBySide(t *testing.T) {
	opened, err := Plugin().Open(t.Context(), sdk.Env{}, nil)
	require.NoError(t, err)
	m := opened.(sdk.KeyMap)
	require.NoError(t, m.Apply(t.Context(), versionsOf(add("a", 10, 1), add("a", 20, 2), add("", 0, 3))))

	times := column.Take(column.Ints(column.Timestamp, 5), []int32{0, -1, 0, 0})
	var group sync.WaitGroup
	for times, want := range map[arrow.Array][]int64{times: {1, 2, sdk.NoKey, 3}, nil: {2, 2, sdk.NoKey, 3}} {
		keys := column.Take(column.Take(naturalKeys("a", ""), []int32{1, 0, 0, -1, 1}), []int32{1, 2, 3, 4})
		group.Go(func() {
			got, err := m.Resolve(t.Context(), keys, times)
			assert.NoError(t, err)
			assert.Equal(t, want, got)
		})
	}
	group.Wait()
	require.ErrorContains(t, m.Apply(t.Context(), versionsOf(add("b", 0, -1))), "positive surrogate key")
}

// history returns the versions of members with 20-byte keys, in one of the orders that they arrive in.
func history(members, versions int, order string) []row {
	rows := make([]row, members*versions)
	for member := range members {
		name := fmt.Sprintf("CUSTOMER-%011d", member)
		for v := range versions {
			at := member*versions + v
			if order == "by time" {
				at = v*members + member
			}
			rows[at] = add(name, int64(v)*100, int64(at)+1)
		}
	}
	if order == "shuffled" {
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	}
	return rows
}

var orders = []string{"by member", "by time", "shuffled"}

func TestStaysWithinItsBudget(t *testing.T) {
	const fixed = 8 << 10 // a partly used page in each region
	for _, shape := range [][2]int{{5, 1}, {700, 2}, {70_000, 1}, {20_000, 2}, {10_000, 3}, {600, 33}, {10, 2_000}} {
		for _, order := range orders {
			m, rows := newKeyMap(), history(shape[0], shape[1], order)
			for done := 0; done < len(rows); {
				batch := rows[done:min(done+1+done/7, len(rows))]
				done += len(batch)
				require.NoError(t, m.Apply(t.Context(), versionsOf(batch...)))
				members, size, err := m.Size(t.Context())
				require.NoError(t, err)
				require.LessOrEqual(t, size, fixed+48*members+16*(int64(done)-members), "%v %s, after %d", shape, order, done)
				require.Greater(t, size, 20*members+12*int64(done))
			}
		}
	}
}

func TestRemovedMembersGiveTheirMemoryBack(t *testing.T) {
	m, rows := newKeyMap(), history(20_000, 1, "shuffled")
	require.NoError(t, m.Apply(t.Context(), versionsOf(rows...)))
	for i := range rows {
		rows[i].remove = i >= 10
	}
	require.NoError(t, m.Apply(t.Context(), versionsOf(rows...)))
	members, size, err := m.Size(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, 10, members)
	require.Less(t, size, int64(2<<10))
}

// A rewrite for each version would make this test run for many minutes.
func TestOneLongHistory(t *testing.T) {
	const versions = 100_000
	for name, c := range map[string]struct {
		batch int
		nth   func(i int64) int64
	}{
		"in bulk":       {versions, func(i int64) int64 { return i }},
		"one at a time": {1, func(i int64) int64 { return i }},
		"in reverse":    {1, func(i int64) int64 { return versions - 1 - i }},
		"scattered":     {8192, func(i int64) int64 { return i * 7919 % versions }},
	} {
		m, rows := newKeyMap(), make([]row, versions)
		asked, times, want := make([]string, versions), make([]int64, versions), make([]int64, versions)
		for i := range rows {
			n := c.nth(int64(i))
			rows[i], asked[i], times[i], want[i] = add("a", n*10, n+1), "a", n*10+9, n+1
		}
		for from := 0; from < versions; from += c.batch {
			require.NoError(t, m.Apply(t.Context(), versionsOf(rows[from:min(from+c.batch, versions)]...)))
		}
		got, err := m.Resolve(t.Context(), naturalKeys(asked...), column.Ints(column.Timestamp, times...))
		require.NoError(t, err)
		require.Equal(t, want, got, name)
	}
}

func TestRegularKeysSpreadEvenly(t *testing.T) {
	for _, width := range []int{8, 16, 24, 32} {
		m, rows := newKeyMap(), make([]row, 15_000)
		for i := range rows {
			rows[i] = add(string(le.AppendUint64(make([]byte, width-8), uint64(i)<<(width-8))), 0, 1)
		}
		require.NoError(t, m.Apply(t.Context(), versionsOf(rows...)))
		require.NoError(t, m.rebuild(m.members, tidyPercent))
		overflowed := 0
		for _, b := range m.table.buckets {
			overflowed += bit(b.overflowed)
		}
		require.Less(t, overflowed, len(m.table.buckets)/10, "keys of %d bytes", width) // chance gives one in 25
	}
}
