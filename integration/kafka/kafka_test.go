// Package kafka_test runs the binary against a real broker.
package kafka_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/starload/starload/integration/harness"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // these tests mostly wait; the command line still overrides this
	os.Exit(m.Run())
}

// numbers is a pipeline that appends the field n of each message to fact_n.
func numbers(source string) string {
	return "facts:\n  n:\n    source: " + source + "\n    columns: {n: bigint}"
}

// numbered returns messages for [numbers], from and up to. Their keys spread them over the partitions.
func numbered(from, to int) (records []*kgo.Record) {
	for n := from; n < to; n++ {
		records = append(records, kgo.KeyStringRecord(strconv.Itoa(n), fmt.Sprintf(`{"n": %d}`, n)))
	}
	return records
}

const tally = "select count(*), count(distinct n), min(n), max(n) from fact_n"

// eachOnce is the tally of the numbers up to count.
func eachOnce(count int) string { return fmt.Sprintf("%d|%d|0|%d", count, count, count-1) }

// await waits until a query on PostgreSQL gives these rows. Its tables need not exist yet.
func await(p *harness.Project, running *harness.Process, sql string, want ...string) {
	p.T.Helper()
	slices.Sort(want)
	var got []string
	defer func() {
		if p.T.Failed() {
			p.T.Logf("the query gave %q, and the log is:\n%s", got, running.Log())
		}
	}()
	p.Eventually(fmt.Sprintf("%s gives %q", sql, want), func() bool {
		select {
		case <-running.Ended():
			p.T.Fatal("the run has ended")
		default:
		}
		got = peek(p, sql)
		return slices.Equal(got, want)
	})
}

// stop ends a stream as an operator would.
func stop(t testing.TB, running *harness.Process) {
	t.Helper()
	running.Signal(syscall.SIGTERM)
	result := running.Wait()
	require.Zero(t, result.Status, result.Stderr)
}

// everyWay runs a test on both warehouses, and on PostgreSQL with every plugin in a process of its own.
func everyWay(t *testing.T, test func(t *testing.T, p *harness.Project)) {
	t.Parallel()
	harness.Each(t, test)
	t.Run("isolated", func(t *testing.T) {
		t.Parallel()
		p := harness.Postgres(t)
		p.Warehouse += "\nisolation: process"
		test(t, p)
	})
}

// peek is [harness.Project.Query] for polling PostgreSQL: it starts no process, and an error gives no rows.
func peek(p *harness.Project, sql string) (rows []string) {
	ctx := p.T.Context()
	conn, err := pgconn.Connect(ctx, p.URL)
	if err != nil {
		return nil
	}
	defer conn.Close(ctx)
	results, err := conn.Exec(ctx, "set search_path = "+p.Schema+"; "+sql).ReadAll()
	if err != nil {
		return nil
	}
	for _, row := range results[1].Rows {
		rows = append(rows, string(bytes.Join(row, []byte("|"))))
	}
	slices.Sort(rows)
	return rows
}
