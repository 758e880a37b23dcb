// Package plugins_test runs plugins as real processes: the built-ins, the examples, new projects, and ones that fail.
package plugins_test

import (
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/cmd/starload/cli"
	"github.com/starload/starload/core/host"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/services"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/conformance"
	"github.com/starload/starload/sdk/settings"
)

var builtins = cli.Builtins()

func TestMain(m *testing.M) {
	host.ServeIfChild(builtins)
	_ = flag.Set("test.parallel", "4") // many of these tests wait; the command line still overrides this
	os.Exit(m.Run())
}

func find(t *testing.T, ref pipeline.Ref) sdk.Plugin {
	catalog := host.NewCatalog(builtins, slog.New(slog.NewTextHandler(t.Output(), nil)))
	t.Cleanup(func() { require.NoError(t, catalog.Close()) })
	plugin, err := catalog.Find(ref)
	require.NoError(t, err)
	return plugin
}

func write(t *testing.T, dir, name, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700))
}

// countLines counts the lines in the visible files of a folder.
func countLines(dir string) func() (int, error) {
	return func() (int, error) {
		files, err := filepath.Glob(filepath.Join(dir, "[^._]*"))
		lines := 0
		for _, file := range files {
			content, err := os.ReadFile(file)
			if err != nil {
				return 0, err
			}
			lines += strings.Count(string(content), "\n")
		}
		return lines, err
	}
}

var sourceFields = []column.Field{{Name: "id", Type: column.Int.Type()}, {Name: "at", Type: column.Timestamp.Type()}, {Name: "note", Type: column.Text.Type()}}

func prepareQuery(s *conformance.Subject, database settings.Values) {
	s.Settings, s.Fields = database, sourceFields
	s.Settings["cursor"], s.Settings["poll"] = "id", "1s"
	s.Settings["query"] = `SELECT 1 AS id, '2026-01-01T10:00:00Z' AS "at", 'one' AS note
		UNION ALL SELECT NULL, NULL, NULL UNION ALL SELECT 2, 'never', 'bad' UNION ALL SELECT 2, '2026-01-04', 'tie'`
}

// newTopic creates a topic, and points the subject at it.
func newTopic(t *testing.T, s *conformance.Subject) *harness.Topic {
	topic := harness.NewTopic(t, 2)
	s.Settings = settings.Values{"brokers": topic.Brokers, "topic": topic.Name}
	return topic
}

// prepare gives each built-in what it needs in order to be checked.
func prepare(t *testing.T, s *conformance.Subject) {
	switch string(s.Plugin.Kind) + " " + s.Plugin.Name {
	case "source file":
		write(t, s.Dir, "in/1.csv", "id,at,note\n1,2026-01-01T10:00:00Z,one\n2,,\nthree,2026-01-03,bad\n")
		write(t, s.Dir, "in/2.jsonl", `{"id": 4, "at": "2026-01-04", "note": null}`+"\n")
		write(t, s.Dir, "in/3.csv", "id,at,note\n5,2026-01-05,"+strings.Repeat("long", 1<<18)+"\n")
		s.Settings, s.Fields = settings.Values{"path": "in/*"}, sourceFields
	case "source postgres":
		prepareQuery(s, settings.Values{"url": services.Postgres(t)})
	case "source mysql":
		prepareQuery(s, settings.Values{"url": services.MySQL(t)})
	case "source sqlite":
		write(t, s.Dir, "empty.db", "")
		prepareQuery(s, settings.Values{"path": "empty.db"})
	case "source duckdb":
		prepareQuery(s, settings.Values{})
	case "source kafka":
		newTopic(t, s).Produce(`{"id": 1, "at": "2026-01-01T10:00:00Z", "note": "one"}`, `{"id": 2}`, `{"id": "three"}`, `{"id": 4`, `{"id": 5}`)
		s.Fields = sourceFields
	case "sink webhook":
		var posts atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			posts.Add(1)
		}))
		t.Cleanup(server.Close)
		s.Settings, s.Delivered = settings.Values{"url": server.URL}, func() (int, error) { return int(posts.Load()), nil }
	case "lookup memory", "lookup redis":
		s.Settings = settings.Values{"redis": services.Redis(t)}
	case "sink kafka":
		topic := newTopic(t, s)
		s.Delivered = func() (int, error) {
			ends := topic.Ends(2)
			return int(ends[0] + ends[1]), nil
		}
	case "sink file":
		s.Settings, s.Delivered = settings.Values{"path": "out", "format": "jsonl"}, countLines(filepath.Join(s.Dir, "out"))
	case "warehouse postgres":
		p := harness.Postgres(t)
		s.Settings = settings.Values{"url": p.URL, "schema": p.Schema}
	}
}

func TestEveryBuiltinConformsBothWays(t *testing.T) {
	t.Parallel()
	for _, builtin := range builtins {
		for way, isolated := range map[string]bool{"in process": false, "as a child": true} {
			if builtin.Kind == sdk.KindWarehouse && !isolated {
				continue // integration/warehouse does that
			}
			t.Run(fmt.Sprint(builtin.Kind, " ", builtin.Name, " ", way), func(t *testing.T) {
				t.Parallel()
				subject := conformance.Subject{Plugin: find(t, pipeline.Ref{Kind: builtin.Kind, Name: builtin.Name, Isolated: isolated}), Dir: t.TempDir()}
				prepare(t, &subject)
				subject.Test(t)
			})
		}
	}
}

// It is not parallel, so that the allocations are its own.
func TestAFewRowsCostTheKafkaSinkLittleMemory(t *testing.T) {
	subject := conformance.Subject{Plugin: find(t, pipeline.Ref{Kind: sdk.KindSink, Name: "kafka"})}
	prepare(t, &subject)
	checks := subject.Checks()
	small := checks[slices.IndexFunc(checks, func(c conformance.Check) bool { return c.Name == "commits again and again" })]
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	require.NoError(t, conformance.Run(t.Context(), small))
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(100<<20))
}
