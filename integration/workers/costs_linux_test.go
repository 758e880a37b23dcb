package workers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/services"
)

// cpu returns the time that a process and its children, living or not, have used.
func cpu(pid string) (used time.Duration) {
	const tick, firstTime = 10 * time.Millisecond, 11 // of utime, stime, cutime and cstime, after the name
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")  // it may have ended
	if _, rest, found := strings.Cut(string(stat), ") "); found {
		for _, field := range strings.Fields(rest)[firstTime:][:4] {
			ticks, _ := strconv.Atoi(field)
			used += time.Duration(ticks) * tick
		}
	}
	children, _ := os.ReadFile("/proc/" + pid + "/task/" + pid + "/children")
	for _, child := range strings.Fields(string(children)) {
		used += cpu(child)
	}
	return used
}

// BenchmarkCosts measures the CPU time that docs/workers.md sizes a deployment by. Two workers with pinned maps share
// a topic, and each measure is of both together.
func BenchmarkCosts(b *testing.B) {
	postgres, redis, topic := services.OwnPostgres(b), services.OwnRedis(b), harness.NewTopic(b, 2)
	p := harness.PostgresAt(b, postgres.Address)
	s := newStar(p, "memory", redis.Address)
	s.change(versions(1, members("M", 100_000)...)...)
	s.Run()
	flags := []string{"--set", "facts.sale.source=" + topic.Block("commit_every: 10ms")}
	workers := []*harness.Process{s.Start("run", flags...), s.Start("run", flags...)}
	conn, err := pgx.Connect(b.Context(), postgres.Address)
	require.NoError(b, err)
	defer conn.Close(b.Context())
	count := func(sql string) (n int) {
		require.NoError(b, conn.QueryRow(b.Context(), fmt.Sprintf(sql, p.Schema)).Scan(&n))
		return n
	}
	pidIn := func(path ...string) string {
		text, err := os.ReadFile(filepath.Join(path...))
		require.NoError(b, err)
		return strings.Fields(string(text))[0]
	}
	parts := map[string][]string{
		"workers":  {strconv.Itoa(workers[0].Process.Pid), strconv.Itoa(workers[1].Process.Pid)},
		"postgres": {pidIn(postgres.Dir, "data", "postmaster.pid")}, "redis": {pidIn(redis.Dir, "pid")},
	}
	sent := 0
	send := func(rows int, member func(n int) string) {
		records := make([]*kgo.Record, rows)
		for i := range records {
			records[i] = &kgo.Record{Key: fmt.Append(nil, sent), Value: fmt.Appendf(nil, `{"n": %d, "id": %q, "sold": "2026-01-05T10:00:00Z"}`, sent, member(sent))}
			sent++
		}
		topic.Send(records...)
	}
	known := func(n int) string { return fmt.Sprint("M", n*7919%100_000) }
	trickle := func(member func(int) string) func() int {
		return func() int {
			before := count("select count(*) from %s._starload_loads")
			for range 300 {
				send(1, member)
				time.Sleep(60 * time.Millisecond)
			}
			return count("select count(*) from %s._starload_loads") - before
		}
	}
	trickle(known)() // until the group has settled and the maps are filled
	for _, phase := range []struct {
		unit string
		work func() (units int)
	}{
		{"idle-second", func() int { time.Sleep(20 * time.Second); return 20 }},
		{"commit", trickle(known)},
		{"commit-with-placeholder", trickle(func(n int) string { return fmt.Sprint("new", n) })},
		{"row", func() int {
			for range 10 {
				send(100_000, known)
			}
			s.Eventually("all is loaded", func() bool {
				time.Sleep(time.Second)
				return count("select sum(row_count)::bigint from %s._starload_loads") == sent
			})
			return 1_000_000
		}},
	} {
		used := map[string]time.Duration{}
		sample := func(sign time.Duration) {
			for part, pids := range parts {
				for _, pid := range pids {
					used[part] += sign * cpu(pid)
				}
			}
		}
		sample(-1)
		units := phase.work()
		sample(1)
		for part, spent := range used {
			b.ReportMetric(float64(spent.Microseconds())/float64(units), part+"-µs/"+phase.unit)
		}
	}
}
