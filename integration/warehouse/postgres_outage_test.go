package warehouse_test

import (
	"context"
	"errors"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/starload/starload/integration/services"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

func wantRetry(t *testing.T, what string, err error) {
	t.Helper()
	if !sdk.IsRetry(err) {
		t.Errorf("%s: want an error to retry, got: %v", what, err)
	}
}

func TestPostgresRestart(t *testing.T) {
	t.Parallel()
	server := services.OwnPostgres(t)
	p := place{Plugin: "postgres", Settings: settings.Values{"url": server.Address}}
	w := p.open(t)
	check(t, ensure(t, w, tableOf("small", number)))
	idle, appending, unused := begin(t, w, lease), begin(t, w), begin(t, w)
	check(t, appending.Append(t.Context(), "small", numbers(50_000)))

	check(t, server.Stop())
	wantRetry(t, "an idle transaction", idle.Commit(t.Context()))
	wantRetry(t, "an open COPY", appending.Commit(t.Context()))
	_, err := unused.Tables(t.Context(), "small")
	wantRetry(t, "a first statement", err)
	_, err = w.Begin(t.Context(), lease)
	wantRetry(t, "Begin", err)
	wantRetry(t, "Query", w.Query(t.Context(), "SELECT 1", discard))
	_, err = p.tryOpen(t.Context())
	wantRetry(t, "Open", err)

	check(t, server.Start())
	begin(t, w, lease)
	wantResult(t, w, "SELECT count(*) FROM small", 0)
}

func TestPostgresDeadlockIsRetried(t *testing.T) {
	t.Parallel()
	w := postgresPlace(t).open(t)
	check(t, ensure(t, w, tableOf("small", number)))
	query(t, w, "INSERT INTO small VALUES (0), (1)")
	remove := func(tx sdk.Tx, n int64) error {
		_, err := tx.Delete(t.Context(), "small", sdk.Matching(numbers(2).NewSlice(n, n+1)))
		if err != nil {
			tx.Rollback()
		}
		return err
	}
	a, b, results := begin(t, w), begin(t, w), make(chan error)
	check(t, errors.Join(remove(a, 0), remove(b, 1)))
	go func() { results <- remove(a, 1) }()
	wantRetry(t, "a deadlock", errors.Join(remove(b, 0), <-results))
}

const shortTimeout = 3 * time.Second

func TestPostgresTakesLocksFromAFrozenWorker(t *testing.T) {
	t.Parallel()
	waiters := map[string]chan error{}
	for _, role := range []string{"idle", "appending", "scanning"} {
		p := postgresPlace(t).with("timeout", shortTimeout.String())
		w := p.open(t)
		check(t, ensure(t, w, tableOf("small", number)))
		query(t, w, "CREATE VIEW wide AS SELECT repeat('x', 1000) AS v FROM generate_series(1, 200000)")
		check(t, startChild(t, p, role, role).Process.Signal(syscall.SIGSTOP))
		granted := make(chan error, 1)
		waiters[role] = granted
		go func() {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			_, err := w.Begin(ctx, lease)
			granted <- err
		}()
	}
	for role, granted := range waiters {
		if err := <-granted; err != nil {
			t.Errorf("a worker that froze while %s: %v", role, err)
		}
	}
}

func TestPostgresLeavesLocksWithALiveWorker(t *testing.T) {
	t.Parallel()
	p := postgresPlace(t).with("timeout", shortTimeout.String())
	w := p.open(t)
	check(t, ensure(t, w, tableOf("small", number)))
	idle, appending := begin(t, w, lease), begin(t, w, sdk.Lock{Name: "load"})
	check(t, appending.Append(t.Context(), "small", numbers(50_000)))

	ctx, cancel := context.WithTimeout(t.Context(), shortTimeout*3/2)
	defer cancel()
	if _, err := p.open(t).Begin(ctx, lease); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the wait ended with: %v", err)
	}
	// Only a heartbeat has a snapshot, and only for an instant.
	wantResult(t, w, `SELECT count(*) FROM pg_stat_activity
		WHERE state = 'idle in transaction' AND query = 'SELECT' AND backend_xmin IS NOT NULL`, 0)
	check(t, appending.Append(t.Context(), "small", numbers(50_000)))
	check(t, errors.Join(appending.Commit(t.Context()), idle.Commit(t.Context())))
	wantResult(t, w, "SELECT count(*) FROM small", 100_000)
}

func TestPostgresDoesNotRunOnWithACancelledQuery(t *testing.T) {
	t.Parallel()
	w, slow := postgresPlace(t).open(t), slowQuery(os.Getpid())
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- w.Query(ctx, slow, discard) }()
	awaitRunning(t, w, slow, "1")
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	awaitRunning(t, w, slow, "0")
}

func TestPostgresDoesNotRunOnWithTheQueryOfAKilledProcess(t *testing.T) {
	t.Parallel()
	p := postgresPlace(t)
	w, child := p.open(t), startChild(t, p, "querying", "querying")
	slow := slowQuery(child.Process.Pid)
	awaitRunning(t, w, slow, "1")
	kill(t, child)
	awaitRunning(t, w, slow, "0")
}

// awaitRunning waits until so many of the server's sessions are at a statement.
func awaitRunning(t *testing.T, w sdk.Warehouse, sql, sessions string) {
	t.Helper()
	running := "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query = '" + sql + "'"
	for deadline := time.Now().Add(time.Minute); query(t, w, running) != sessions; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the server never had %s sessions at %s", sessions, sql)
		}
	}
}
