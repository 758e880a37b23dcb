package warehouse_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

const childVariable = "STARLOAD_TEST_CHILD"

type childJob struct {
	Place place
	Role  string
}

var lease = sdk.Lock{Name: "lease"}

// roles are what a second process can do in a transaction that holds the lease. Each prints a line when it is ready.
var roles = map[string]func(context.Context, sdk.Warehouse, sdk.Tx) error{
	"idle": func(context.Context, sdk.Warehouse, sdk.Tx) error {
		fmt.Println("idle")
		select {}
	},
	"appending": func(ctx context.Context, _ sdk.Warehouse, tx sdk.Tx) error {
		if err := tx.Append(ctx, "small", numbers(50_000)); err != nil {
			return err
		}
		fmt.Println("appending")
		select {}
	},
	"scanning": func(ctx context.Context, _ sdk.Warehouse, tx sdk.Tx) error {
		return tx.Scan(ctx, "wide", []column.Field{field("v", column.Text)}, sdk.Filter{}, func(arrow.RecordBatch) error {
			fmt.Println("scanning")
			select {}
		})
	},
	"querying": func(ctx context.Context, w sdk.Warehouse, _ sdk.Tx) error {
		fmt.Println("querying")
		return w.Query(ctx, slowQuery(os.Getpid()), discard)
	},
	"committing": commitInRounds,
}

// slowQuery names the process that sends it, so that it can be told from others on the server.
func slowQuery(pid int) string { return fmt.Sprint("SELECT pg_sleep(600) -- ", pid) }

// largeCommit is more than a DuckDB row group, so that it bypasses the write-ahead log.
const largeCommit = 150_000

// commitInRounds prints the number of each round once it has committed. Its own transaction never commits.
func commitInRounds(ctx context.Context, w sdk.Warehouse, open sdk.Tx) error {
	rows := numbers(largeCommit)
	for round := int64(1); ; round++ {
		tx, err := w.Begin(ctx)
		if err != nil {
			return err
		}
		for _, err := range []error{
			tx.Append(ctx, "large", rows), tx.Append(ctx, "small", rows.NewSlice(round, round+1)), tx.Commit(ctx),
		} {
			if err != nil {
				return err
			}
		}
		fmt.Println(round)
		if round > 1 { // the first round has the database to itself
			if err := open.Append(ctx, "large", rows); err != nil {
				return err
			}
		}
	}
}

func TestMain(m *testing.M) {
	if job := os.Getenv(childVariable); job != "" {
		go func() { // ends with the parent
			_, _ = io.Copy(io.Discard, os.Stdin)
			os.Exit(1)
		}()
		fmt.Println(runChild(context.Background(), job))
		os.Exit(1)
	}
	m.Run()
}

func runChild(ctx context.Context, encoded string) error {
	var job childJob
	if err := json.Unmarshal([]byte(encoded), &job); err != nil {
		return err
	}
	w, err := job.Place.tryOpen(ctx)
	if err != nil {
		return err
	}
	tx, err := w.Begin(ctx, lease)
	if err != nil {
		return err
	}
	return roles[job.Role](ctx, w, tx)
}

// startChild starts a second process, and returns once it has printed the given line.
func startChild(t *testing.T, p place, role, line string) *exec.Cmd {
	t.Helper()
	job, err := json.Marshal(childJob{p, role})
	check(t, err)
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), childVariable+"="+string(job))
	cmd.Stderr = os.Stderr
	_, err = cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // it has been killed
	var last string
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if last = lines.Text(); last == line {
			return cmd
		}
	}
	t.Fatalf("the child ended with: %s", last)
	return nil
}

func kill(t *testing.T, child *exec.Cmd) {
	t.Helper()
	check(t, child.Process.Kill())
	_ = child.Wait() // reports the signal
}
