package plugins_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
)

var buildFlaky = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(harness.Root(), "bin", "plugins")
	if out, err := exec.Command("go", "build", "-ldflags=-s", "-o", filepath.Join(dir, "starload-plugin-flaky"), "./testdata/flaky").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return dir, nil
})

// numbers writes a pipeline that loads the flaky source into a fact, which also looks each number up.
func numbers(t *testing.T, p *harness.Project, source, sinks, top string) *harness.Project {
	dir, err := buildFlaky()
	require.NoError(t, err)
	p.Env = append(p.Env, "STARLOAD_PLUGIN_PATH="+dir)
	p.Pipeline(fmt.Sprintf(`
dimensions:
  number: {key: [n], columns: {n: bigint}}
facts:
  numbers:
    source: {plugin: flaky, %s}
    columns: {n: bigint}
    lookups: {number_key: {dimension: number, by: [n]}}
    sinks: [warehouse, %s]
%s`, source, sinks, top))
	return p
}

func expectEachOnce(p *harness.Project) {
	p.T.Helper()
	p.Expect("select count(*), count(distinct n), max(n) from fact_numbers join dim_number using (number_key, n)", "1000|1000|1000")
}

// processes returns the command lines of the live processes that the test picks, by id.
func processes(t *testing.T, pick func(id, parent int) bool) map[int]string {
	out, err := exec.Command("ps", "-A", "-o", "pid=,ppid=,stat=,args=").Output()
	require.NoError(t, err)
	found := map[int]string{}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		id, _ := strconv.Atoi(words[0])
		if parent, _ := strconv.Atoi(words[1]); pick(id, parent) && words[2][0] != 'Z' {
			found[id] = strings.Join(words[3:], " ")
		}
	}
	return found
}

func childrenOf(t *testing.T, run *harness.Process) map[int]string {
	return processes(t, func(_, parent int) bool { return parent == run.Process.Pid })
}

func waitUntilGone(t *testing.T, p *harness.Project, children map[int]string) {
	require.NotEmpty(t, children)
	p.Eventually("no plugin is left", func() bool {
		return len(processes(t, func(id, _ int) bool { return children[id] != "" })) == 0
	})
}

func TestASourceThatFailsOnceLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	for act, want := range map[string]string{"crash": "crashed (exit status 3)", "hang": "hung", "freeze": "hung", "garble": "malformed Arrow"} {
		t.Run(act, func(t *testing.T) {
			t.Parallel()
			p := numbers(t, harness.DuckDB(t), "times: 1, act: "+act, "", "")
			p.Env = append(p.Env, "STARLOAD_PLUGIN_TIMEOUT=5s")
			require.Contains(t, p.Run().Stderr, want)
			expectEachOnce(p)
		})
	}
}

func TestABoundedRunGivesUpWithThePluginsLastWords(t *testing.T) {
	t.Parallel()
	p := numbers(t, harness.DuckDB(t), "act: crash", "", "")
	require.Regexp(t, `(?s)gave up after.*source plugin "flaky" crashed.*last log lines:.*about to crash\n$`, p.Do(1, "run").Stderr)
	p.Run("--set", "facts.numbers.source.times=0")
	expectEachOnce(p)
}

func TestWhatNoRetryCanMendFailsAtOnce(t *testing.T) {
	t.Parallel()
	p := numbers(t, harness.DuckDB(t), "act: rename", "", "")
	require.Contains(t, p.Do(1, "run").Stderr, `source plugin "flaky" sent a wrong batch: the columns are ["other"], and should be ["n"]`)
	attempts, err := os.ReadFile(filepath.Join(p.Dir, "misbehaved"))
	require.NoError(t, err)
	require.Len(t, attempts, 1)

	require.Contains(t, p.Do(2, "run", "--set", "dimensions.number.key_map.plugin=flaky").Stderr, `has no lookup plugin "flaky"`)
	require.Contains(t, p.Do(2, "run", "--set", "facts.numbers.source.sha256="+strings.Repeat("0", 64)).Stderr, "was not run")
	write(t, p.Dir, "newer", "#!/bin/sh\necho \"1|2|unix|$PLUGIN_UNIX_SOCKET_DIR/s|grpc\"\nread line\n")
	require.Contains(t, p.Do(2, "run", "--set", "facts.numbers.source.command=./newer").Stderr, "speaks version 2")
}

func TestAStreamRestartsItsPluginAndDrainsOnASignal(t *testing.T) {
	t.Parallel()
	p := numbers(t, harness.DuckDB(t), "stream: true, act: crash, times: 3", "", "isolation: process")
	run := p.Start("run")
	run.AwaitLog("all sent")
	children := childrenOf(t, run)
	for id := range children { // as a service manager does
		require.NoError(t, syscall.Kill(id, syscall.SIGTERM))
	}
	run.Signal(syscall.SIGTERM)
	result := run.Wait()
	require.Zero(t, result.Status, result.Stderr)
	require.Equal(t, 3, strings.Count(result.Stderr, "trying again"))
	waitUntilGone(t, p, children)
	expectEachOnce(p)
}

func TestASinkThatCrashesGetsEachRowAtLeastOnce(t *testing.T) {
	t.Parallel()
	p := numbers(t, harness.DuckDB(t), "", "{plugin: flaky, act: crash, times: 2}", "")
	require.Contains(t, p.Run().Stderr, `the sink plugin \"flaky\" crashed`)
	written, err := os.ReadFile(filepath.Join(p.Dir, "written"))
	require.NoError(t, err)
	require.Len(t, slices.Compact(slices.Sorted(strings.FieldsSeq(string(written)))), 1000)
	expectEachOnce(p)
}

func TestASecondSignalForces(t *testing.T) {
	t.Parallel()
	p := numbers(t, harness.DuckDB(t), "", "{plugin: flaky, act: hang}", "")
	run := p.Start("run")
	run.AwaitLog("about to hang")
	children := childrenOf(t, run)
	run.Signal(os.Interrupt)
	run.AwaitLog("signal again")
	run.Signal(os.Interrupt)
	require.Equal(t, 1, run.Wait().Status)
	waitUntilGone(t, p, children)
}

func TestAKilledEngineLeavesNoPluginAndRunsAgainAtOnce(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, p *harness.Project) {
		numbers(t, p, "act: freeze, times: 1", "{plugin: file, path: out, format: jsonl}", "isolation: process")
		run := p.Start("run")
		run.AwaitLog("about to freeze")
		children := childrenOf(t, run)
		run.Kill()
		p.Run()
		waitUntilGone(t, p, children)
		expectEachOnce(p)
		lines, err := countLines(filepath.Join(p.Dir, "out"))()
		require.NoError(t, err)
		require.Equal(t, 1000, lines)
	})
}

func killChildren(t *testing.T, run *harness.Process, kind string) (killed int) {
	for id, command := range childrenOf(t, run) {
		if strings.Contains(command, " plugin "+kind+" ") && syscall.Kill(id, syscall.SIGKILL) == nil {
			killed++
		}
	}
	return killed
}

func TestAStreamOutlivesEachKindOfChild(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, p *harness.Project) {
		p.Pipeline(`
isolation: process
dimensions:
  store:
    source: {plugin: file, path: "stores/*.csv", follow: true}
    key: [store]
    columns: {store: text, city: text}
facts:
  sales:
    source: {plugin: file, path: "sales/*.csv", follow: true}
    columns: {n: int}
    lookups: {store_key: {dimension: store, by: [store]}}
    sinks: [warehouse, {plugin: file, path: out, format: jsonl}]`)
		p.Write("stores/first.csv", "store,city\nS,Oslo\n")
		run := p.Start("run", "--verbose")
		victims := []string{"nothing", "source", "scd", "lookup", "sink", "warehouse"}
		for n, victim := range victims {
			// A failed commit closes the key map, whose child is then gone until the retry.
			p.Eventually("there is a child for "+victim, func() bool { return killChildren(t, run, victim) > 0 || n == 0 })
			p.Write(fmt.Sprintf("stores/%d.csv", n), fmt.Sprintf("store,city\nS%d,Bergen\n", n))
			p.Write(fmt.Sprintf("sales/%d.csv", n), fmt.Sprintf("n,store\n%d,S%d\n", n, n))
			p.Eventually("a sale loads after the death of "+victim, func() bool {
				run.AwaitLog("")
				lines, _ := countLines(filepath.Join(p.Dir, "out"))()
				return lines == n+1
			})
		}
		run.Signal(os.Interrupt)
		result := run.Wait()
		require.Zero(t, result.Status, result.Stderr)
		p.Run("--once")
		p.Expect("select count(*), count(distinct n), min(city), max(city) from fact_sales join dim_store using (store_key)", "6|6|Bergen|Bergen")
	})
}
