// Package kafka_test runs the binary against a real broker.
package kafka_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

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

// star is a pipeline of a [change] topic and a [sale] topic.
func star(customers, sales string) string {
	return `
dimensions:
  customer:
    source: ` + customers + `
    key: id
    changed_at: at
    columns: {id: int, city: text, at: {type: timestamp, format: epoch_s, store: false}}
facts:
  sale:
    source: ` + sales + `
    time: at
    columns: {n: bigint, at: {type: timestamp, format: epoch_s}}
    lookups: {customer_key: {dimension: customer, by: customer}}`
}

const cities = "select n, city from fact_sale join dim_customer using (customer_key)"

type change struct {
	customer, at int
	city         string
}

func (c change) record() *kgo.Record {
	return kgo.KeyStringRecord(strconv.Itoa(c.customer), fmt.Sprintf(`{"id": %d, "at": %d, "city": %q}`, c.customer, c.at, c.city))
}

type sale struct{ n, customer, at int }

func (s sale) record() *kgo.Record {
	return kgo.KeyStringRecord(strconv.Itoa(s.n), fmt.Sprintf(`{"n": %d, "customer": %d, "at": %d}`, s.n, s.customer, s.at))
}

// awaitLog waits until a run has logged a match of the pattern.
func awaitLog(p *harness.Project, running *harness.Process, pattern string) {
	p.T.Helper()
	wanted := regexp.MustCompile(pattern)
	watch(p, running, "the log has "+pattern, func() bool { return wanted.MatchString(running.Log()) })
}

var groupInLog = regexp.MustCompile(`group=(\S+)\s`)

// awaitMembers waits until a run's consumer group has settled with so many members. That is the last group in its log:
// of workers that start together each makes one up, and all move to the one that is stored first.
func awaitMembers(p *harness.Project, running *harness.Process, topic *harness.Topic, count int) {
	p.T.Helper()
	watch(p, running, fmt.Sprintf("the group has %d members", count), func() bool {
		joined := groupInLog.FindAllStringSubmatch(running.Log(), -1)
		if joined == nil {
			return false
		}
		req := &kmsg.DescribeGroupsRequest{Groups: joined[len(joined)-1][1:]}
		response, err := req.RequestWith(p.T.Context(), topic.Client)
		return err == nil && response.Groups[0].State == "Stable" && len(response.Groups[0].Members) == count
	})
}

// watch waits for a condition that a run should bring about, and shows its log if it does not.
func watch(p *harness.Project, running *harness.Process, what string, holds func() bool) {
	p.T.Helper()
	defer func() {
		if p.T.Failed() {
			p.T.Log(running.Log())
		}
	}()
	p.Eventually(what, func() bool {
		select {
		case <-running.Ended():
			p.T.Fatal("the run ended before " + what)
		default:
		}
		return holds()
	})
}

// await waits until a query on PostgreSQL gives these rows. Its tables need not exist yet.
func await(p *harness.Project, running *harness.Process, sql string, want ...string) {
	p.T.Helper()
	slices.Sort(want)
	var got []string
	defer func() {
		if p.T.Failed() {
			p.T.Logf("it gave %q", got)
		}
	}()
	watch(p, running, fmt.Sprintf("%s gives %q", sql, want), func() bool {
		got = peek(p, sql)
		return slices.Equal(got, want)
	})
}

// stop ends a stream as an operator would.
func stop(t testing.TB, running *harness.Process) {
	t.Helper()
	running.Signal(syscall.SIGTERM)
	succeed(t, running)
}

func succeed(t testing.TB, running *harness.Process) {
	t.Helper()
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
