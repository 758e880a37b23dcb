package harness

import (
	"bytes"
	"encoding/csv"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// How long a test waits for anything before it fails. These are no measure of speed.
const (
	patience      = 2 * time.Minute
	buildPatience = 10 * time.Minute
)

// Result is how a command ended.
type Result struct {
	Status         int // -1 if a signal killed it
	Stdout, Stderr string
}

// Process is a running command. The end of the test kills it.
type Process struct {
	*exec.Cmd
	project        *Project
	stdout, stderr output
	ended          chan struct{}
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Start starts `starload VERB pipeline.yaml ARGS` in the project's folder.
func (p *Project) Start(verb string, args ...string) *Process {
	p.T.Helper()
	return p.start(Binary(p.T), append([]string{verb, "pipeline.yaml"}, args...)...)
}

func (p *Project) start(program string, args ...string) *Process {
	p.T.Helper()
	c := &Process{Cmd: exec.Command(program, args...), project: p, ended: make(chan struct{})}
	c.Dir, c.Env, c.Stdout, c.Stderr, c.WaitDelay = p.Dir, append(os.Environ(), p.Env...), &c.stdout, &c.stderr, 5*time.Second
	p.must(c.Start())
	go func() {
		_ = c.Cmd.Wait() // the status is read from ProcessState
		close(c.ended)
	}()
	p.T.Cleanup(func() { c.Kill() })
	return c
}

// Log returns the standard error so far.
func (c *Process) Log() string { return c.stderr.String() }

// Ended is closed when the process has ended.
func (c *Process) Ended() <-chan struct{} { return c.ended }

// AwaitLog waits until the standard error matches a pattern, and returns the match and its groups. The process must
// not end first.
func (c *Process) AwaitLog(pattern string) (match []string) {
	c.project.T.Helper()
	wanted := regexp.MustCompile(pattern)
	c.project.Eventually("the log has "+pattern, func() bool {
		select {
		case <-c.ended:
			c.project.T.Fatalf("%v has ended:\n%s", c.Args[1:], c.Log())
		default:
		}
		match = wanted.FindStringSubmatch(c.Log())
		return match != nil
	})
	return match
}

// Wait waits for the process to end.
func (c *Process) Wait() Result {
	c.project.T.Helper()
	return c.wait(patience)
}

func (c *Process) wait(limit time.Duration) Result {
	c.project.T.Helper()
	select {
	case <-c.ended:
	case <-time.After(limit):
		c.project.T.Fatalf("%v has not ended:\n%s", c.Args[1:], c.Log())
	}
	return Result{c.ProcessState.ExitCode(), c.stdout.String(), c.Log()}
}

// Signal sends a signal, unless the process has ended.
func (c *Process) Signal(signal os.Signal) { _ = c.Process.Signal(signal) }

// Pause is kill -STOP, and waits: until one thread has taken the signal, the others run on.
func (c *Process) Pause() {
	c.Signal(syscall.SIGSTOP)
	c.project.Eventually("the process has stopped", func() bool {
		state, _ := exec.Command("ps", "-o", "state=", "-p", strconv.Itoa(c.Process.Pid)).Output()
		return bytes.HasPrefix(bytes.TrimSpace(state), []byte("T"))
	})
}

// Kill is kill -9, and waits.
func (c *Process) Kill() Result {
	c.Signal(os.Kill)
	return c.Wait()
}

// Do runs a command, and fails the test unless it ends with the given status.
func (p *Project) Do(status int, verb string, args ...string) Result {
	p.T.Helper()
	return p.Start(verb, args...).expect(status, patience)
}

// Exec is [Project.Do] for any program, which may be a compiler.
func (p *Project) Exec(status int, program string, args ...string) Result {
	p.T.Helper()
	return p.start(program, args...).expect(status, buildPatience)
}

// Shell runs commands, with starload on the PATH. Each must succeed.
func (p *Project) Shell(commands string) Result {
	p.T.Helper()
	bin := p.T.TempDir()
	p.must(os.Symlink(Binary(p.T), filepath.Join(bin, "starload")))
	return p.Exec(0, "sh", "-ec", `PATH=$1:$PATH; shift`+"\n"+commands, "sh", bin)
}

func (c *Process) expect(status int, limit time.Duration) Result {
	c.project.T.Helper()
	result := c.wait(limit)
	if result.Status != status {
		c.project.T.Fatalf("%q ended with status %d, want %d:\n%s%s", c.Args[1:], result.Status, status, result.Stdout, result.Stderr)
	}
	return result
}

// Run runs the pipeline, which must succeed.
func (p *Project) Run(args ...string) Result {
	p.T.Helper()
	return p.Do(0, "run", args...)
}

// Query returns a query's rows, sorted: values joined by |, null as ∅, and a timestamp at midnight UTC as its date.
func (p *Project) Query(sql string) []string {
	p.T.Helper()
	return Rows(p.Do(0, "query", "--csv", "--set", "isolation=none", "--", sql).Stdout)
}

// Rows puts the output of `starload query --csv` in the form of [Project.Query].
func Rows(output string) (rows []string) {
	records, _ := csv.NewReader(strings.NewReader(output)).ReadAll()
	for _, record := range records[min(1, len(records)):] {
		for i, value := range record {
			if record[i] = strings.TrimSuffix(value, "T00:00:00Z"); value == "" {
				record[i] = "∅"
			}
		}
		rows = append(rows, strings.Join(record, "|"))
	}
	slices.Sort(rows)
	return rows
}

// Expect fails the test unless a query gives these rows, in any order.
func (p *Project) Expect(sql string, want ...string) {
	p.T.Helper()
	if got := p.Query(sql); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		p.T.Fatalf("%s\n got: %s\nwant: %s", sql, strings.Join(got, "\n      "), strings.Join(slices.Sorted(slices.Values(want)), "\n      "))
	}
}

// Eventually waits for a condition, which describes itself for the failure.
func (p *Project) Eventually(what string, holds func() bool) {
	p.T.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.T.Fatalf("gave up waiting until %s", what)
		}
	}
}
