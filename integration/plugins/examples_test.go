package plugins_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
)

// shell runs commands in a project, and returns their output.
func shell(t *testing.T, p *harness.Project, commands string) string {
	t.Helper()
	flags, err := goFlags()
	require.NoError(t, err)
	// Debugging tables are slow to link, and vet would analyse every dependency. No compiler flag changes, so the build
	// cache still serves. A project's own test runs only the first check, since `plugins test` then runs them all.
	own := *p
	own.T, own.Env = t, append(slices.Clone(p.Env), "GOFLAGS="+strings.TrimSpace(string(flags))+" -ldflags=-s -vet=off -run=/takes_its_settings")
	return own.Shell(commands).Stdout
}

var goFlags = sync.OnceValues(exec.Command("go", "env", "GOFLAGS").Output)

var makeVenv = sync.OnceValues(func() ([]byte, error) {
	return exec.Command(filepath.Join(harness.Root(), "sdk", "python", "venv")).Output()
})

// withPython puts a python3 that has the SDK on the project's PATH.
func withPython(t *testing.T, p *harness.Project) {
	venv, err := makeVenv()
	require.NoError(t, err)
	p.Env = append(p.Env, "PATH="+filepath.Join(strings.TrimSpace(string(venv)), "bin")+":"+os.Getenv("PATH"))
}

// example copies a folder of pipelines/, without any databases, and, if it names a plugin, builds that into the copy.
func example(t *testing.T, folder, plugin string) *harness.Project {
	t.Parallel()
	p, from := harness.DuckDB(t), filepath.Join(harness.Root(), "pipelines", folder)
	shell(t, p, fmt.Sprintf(`find '%s' -maxdepth 1 -type f ! -name '*db*' -exec cp {} . ';'`, from))
	if plugin != "" {
		shell(t, p, fmt.Sprintf(`go build -C '%s' -o "$PWD/plugins/starload-plugin-%s" .`, from, plugin))
	}
	return p
}

func TestTheAPISource(t *testing.T) {
	p := example(t, "api-source", "api")
	var orders, requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer open-sesame" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if requests.Add(1) == 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		last, _ := strconv.ParseInt(r.FormValue("after"), 10, 64)
		var items []string
		for ; len(items) < 10 && last < orders.Load(); last++ {
			items = append(items, fmt.Sprintf(`{"id": %d, "placedAt": "2026-05-01T10:00:00Z", "total": 0.10, "shipping": {"country": "%s"}}`,
				1<<53+last+1, []string{"NO", "SE"}[last%2]))
		}
		fmt.Fprintf(w, `{"items": [%s], "next": "%d"}`, strings.Join(items, ","), last)
	}))
	defer server.Close()
	p.Env = []string{"ORDERS_URL=" + server.URL, "ORDERS_TOKEN=open-sesame"}

	orders.Store(25)
	require.Contains(t, p.Run().Stderr, "503")
	orders.Store(30)
	p.Run()
	p.Expect("select code, count(distinct id), sum(total) from fact_orders join dim_country using (country_key) group by code", "NO|15|1.50", "SE|15|1.50")
	require.Contains(t, p.Do(1, "run", "--set", "facts.orders.source.token=wrong-token").Stderr, "401 Unauthorized; check url and token")
	shell(t, p, `starload plugins test api --set url=$ORDERS_URL --set token=$ORDERS_TOKEN --set poll=1s --field id:bigint`)
}

func TestThePythonSource(t *testing.T) {
	p := example(t, "python-source", "")
	withPython(t, p)
	const sqlite = `python3 -c 'import sqlite3, sys; sqlite3.connect("tickets.db").executescript(sys.stdin.read())'`
	shell(t, p, sqlite+" < tickets.sql")
	p.Run()
	shell(t, p, `echo "insert into tickets values (4, '2026-07-01 12:00:00', 'billing', 3), (5, '2026-07-01', 'billing', 'long')" | `+sqlite)
	p.Do(3, "run")
	p.Expect("select id, opened_at, queue, minutes from fact_tickets join dim_queue using (queue_key)",
		"1|2026-03-02T08:15:00Z|billing|12", "2|2026-03-02T10:40:00Z|delivery|45", "3|2026-03-03T07:05:00Z|billing|∅", "4|2026-07-01T10:00:00Z|billing|3")
	p.Expect(`select position, record like '%"long"%' from _starload_rejects`, "id=3:2|true")
	shell(t, p, "starload plugins test ./source.py --set path=tickets.db --field id:bigint --field opened_at:timestamp")
}

func TestTheWebhookSink(t *testing.T) {
	p := example(t, "webhook-sink", "hook")
	var mu sync.Mutex
	received, posts := map[string]string{}, 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		var message struct{ Row struct{ Amount json.Number } }
		switch posts++; {
		case posts == 2:
			w.WriteHeader(http.StatusTooManyRequests)
		case json.Unmarshal(body, &message) != nil || message.Row.Amount == "250.00":
			w.WriteHeader(http.StatusUnprocessableEntity)
		default:
			received[r.Header.Get("Idempotency-Key")] = string(message.Row.Amount)
		}
	}))
	defer server.Close()
	p.Env = []string{"WEBHOOK_URL=" + server.URL + "/secret-path"}

	require.NotContains(t, p.Do(3, "run").Stderr, "secret-path")
	mu.Lock()
	require.Equal(t, 5, posts, "the first row is posted again")
	require.ElementsMatch(t, []string{"19.90", "5.25"}, slices.Collect(maps.Values(received)))
	mu.Unlock()
	p.Expect("select position, reason like '%found the row invalid%' from _starload_rejects", "refunds.csv:3|true")
	shell(t, p, "starload plugins test hook --set url=$WEBHOOK_URL")
}

func TestThePricePolicy(t *testing.T) {
	p := example(t, "price-policy", "price")
	p.Run()
	p.Expect("select sku, valid_from, price, price_current, change_reason from dim_product where product_key > 0",
		"P-1|2026-01-01|2.00|2.11|new", "P-1|2026-04-01|2.11|2.11|price",
		"P-2|2026-01-01|10.00|9.10|new", "P-2|2026-02-01|9.00|9.10|price", "P-2|2026-03-01|9.10|9.10|category")
	shell(t, p, "starload plugins test price --field sku --field 'price:decimal(10,2)'")
}
