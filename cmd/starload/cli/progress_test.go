package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/starload/starload/core/run"
	"github.com/starload/starload/core/stream"
)

func TestPaceLeavesOutTheWaitBeforeAStreamStarts(t *testing.T) {
	m, start := meter{}, time.Unix(0, 0)
	at := func(second int, rows int64) []pace {
		progress := stream.Progress{InFlight: rows, Done: rows, Total: 1000}
		return m.measure(start.Add(time.Duration(second)*time.Second), []run.Progress{{Name: "sale", Progress: progress}})
	}
	for second := range 4 {
		if paces := at(second, 0); paces != nil {
			t.Fatalf("a waiting stream has a pace: %v", paces)
		}
	}
	at(4, 100)
	if got, want := at(5, 200)[0], (pace{"sale", 200, 100, 9 * time.Second}); got != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func TestTableKeepsDataFromCommandingTheTerminal(t *testing.T) {
	names := newTable("name", "n#")
	names.add("東京", 7)
	names.add("a\x1b[2J\n", 10)
	got := names.String()
	if want := "name         n\n東京         7\na\\x1b[2J\\n  10\n"; got != want {
		t.Fatalf("got\n%s\nwant\n%s", got, want)
	}
}

func TestLogsHideSecretsThatNeedQuoting(t *testing.T) {
	var out strings.Builder
	c := newConsole(&out)
	c.hide([]string{`pass "word"`})
	c.logger().Warn("failed", "error", `cannot use pass "word" here`)
	if !strings.Contains(out.String(), "cannot use *** here") {
		t.Fatal(out.String())
	}
}
