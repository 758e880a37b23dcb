package plugins_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
)

// python writes a plugin's script and a pipeline.
func python(t *testing.T, script, pipeline string) *harness.Project {
	t.Parallel()
	p := harness.DuckDB(t)
	withPython(t, p)
	p.Write("plugin.py", "import starload\n"+script)
	p.Pipeline(pipeline)
	return p
}

func TestPythonValuesArriveExactlyAndLeaveAsTheyCame(t *testing.T) {
	p := python(t, `
import uuid
from datetime import date, datetime, timezone
from decimal import Decimal
import pyarrow as pa

@starload.source("values")
def values(settings, request):
    yield {"n": 2**63 - 1, "amount": Decimal("0.10"), "at": datetime(2026, 1, 1, 1), "day": date(2026, 1, 2), "id": uuid.UUID(int=1), "extra": {"b": [1], "a": None}, "ok": True}
    yield {"n": 2**63}
    yield {"n": 3, "amount": 0.1 + 0.2, "at": datetime(2026, 1, 1, 5, tzinfo=timezone.utc), "note": "half a pair \ud800"}
    yield pa.table({
        "N": pa.array([4], pa.uint8()), "amount": ["1.005"], "at": pa.array([1000], pa.timestamp("ns", "UTC")), "day": [None], "id": [None],
        "extra": [[1, 2]], "ok": pa.array(["no"]).dictionary_encode(), "note": pa.array(["viewed"], pa.string_view())})
    yield {"n": 5}

@starload.sink("copy")
class Copy:
    def __init__(self, settings, env):
        self.lines = []
    def write(self, rows):
        self.lines += [line for row, line in zip(rows, rows.json_lines()) if row["n"] != 5]
        if refused := [i for i, row in enumerate(rows) if row["n"] == 5]:
            raise starload.Reject(refused, "five is unlucky")
    def flush(self):
        return b"\n".join(self.lines).decode()
    def publish(self, receipt):
        with open("copy", "w") as file:
            file.write(receipt)
    def discard(self):
        self.lines = []

starload.serve(values, Copy)`, `
timezone: Europe/Berlin
facts:
  things:
    source: {command: [python3, plugin.py]}
    columns: {n: bigint, amount: "decimal(5,2)", at: timestamp, day: date, id: uuid, extra: json, ok: boolean, note: text}
    sinks: [warehouse, {command: [python3, plugin.py]}]`)
	p.Do(3, "run")
	p.Expect(`select position, regexp_extract(reason, 'bigint|UTF-8|unlucky') from _starload_rejects`, "start:2|bigint", "start:3|UTF-8", "start:5|unlucky")
	copied, err := os.ReadFile(filepath.Join(p.Dir, "copy"))
	require.NoError(t, err)
	require.Contains(t, string(copied), `{"n":9223372036854775807,"amount":0.10,"at":"2026-01-01T00:00:00+00:00","day":"2026-01-02",`+
		`"id":"00000000-0000-0000-0000-000000000001","extra":{"a":null,"b":[1]},"ok":true,"note":null`)
	require.Contains(t, string(copied), `{"n":4,"amount":1.01,"at":"1970-01-01T00:00:00.000001+00:00","day":null,"id":null,"extra":[1,2],"ok":false,"note":"viewed"`)
}

const pythonStream = `
import logging, os
from dataclasses import dataclass

@dataclass
class Settings:
    password: str = starload.setting(secret=True)
    broken: bool = False

@starload.source("ticks", Settings)
def ticks(settings, request):
    if settings.broken:
        raise KeyError(settings.password)
    if not request.positions:
        yield {"n": 1}
        yield starload.Checkpoint(n=1)
        if not os.path.exists("failed"):
            open("failed", "w").close()
            raise ConnectionResetError("the server went away")
    try:
        yield starload.CaughtUp()
        logging.warning("waiting with %s", settings.password)
        while request.wait(600):
            pass
    finally:
        print("tidied up")

starload.serve(ticks)`

func TestAPythonStreamRetriesDrainsAndDiesWithTheEngine(t *testing.T) {
	// The shell stays between the engine and Python, so only the end of its standard input tells Python to go.
	p := python(t, pythonStream, `
facts:
  ticks:
    source: {command: [sh, -c, "python3 plugin.py; exit"], password: hunter2}
    columns: {n: int}`)
	run := p.Start("run")
	run.AwaitLog(`level=WARN msg="waiting with \*{8}"`)
	run.Signal(syscall.SIGTERM)
	result := run.Wait()
	require.Zero(t, result.Status, result.Stderr)
	require.Regexp(t, "(?s)the server went away.*tidied up", result.Stderr)
	p.Expect("select n from fact_ticks", "1")

	run = p.Start("run")
	run.AwaitLog("waiting with")
	shells := childrenOf(t, run)
	pythons := processes(t, func(_, parent int) bool { return shells[parent] != "" })
	run.Kill()
	waitUntilGone(t, p, pythons)

	failed := p.Do(1, "run", "--set", "facts.ticks.source.broken=true").Stderr
	require.Regexp(t, `(?s)plugin.py.*source plugin "ticks": KeyError`, failed)
	require.NotContains(t, failed, "hunter2")
}
