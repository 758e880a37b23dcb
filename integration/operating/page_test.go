package operating

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/services"
)

const listening = `listening.*(http://127\.0\.0\.1:\d+)`

// get returns a response's status and body. Headers come as names and values.
func get(t *testing.T, url string, headers ...string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(body)
}

func TestMetricsAndProbes(t *testing.T) {
	t.Parallel()
	p := harness.Postgres(t)
	openShop(p)
	require.Contains(t, p.Do(2, "run", "--listen", "0.0.0.0:0").Stderr, "STARLOAD_LISTEN_TOKEN")

	p.Env = []string{"STARLOAD_LISTEN_TOKEN=sesame"}
	held := hold(p, ledger.SchemaLock)
	run := p.Start("run", "--listen", ":0", "--set", "facts.sales.source.follow=true")
	url := run.AwaitLog(listening)[1]
	code := func(path string, headers ...string) int {
		code, _ := get(t, url+path, headers...)
		return code
	}
	require.Equal(t, []int{200, 503, 401, 401, 403},
		[]int{code("/healthz"), code("/readyz"), code("/metrics"), code("/api/live"), code("/healthz", "Host", "star.example")})
	held.Rollback()
	p.Eventually("it is ready", func() bool { return code("/readyz") == 200 })

	_, metrics := get(t, url+"/metrics", "Authorization", "Bearer sesame")
	for _, line := range []string{
		`starload_rows_total{count="read",pipeline="test",stream="sales"} 3`,
		`starload_placeholders{pipeline="test",stream="customer"} 1`,
		`starload_rejects{pipeline="test",stream="sales"} 1`,
		`starload_lag{pipeline="test",stream="sales",unit="bytes"} 0`,
		`starload_keys_left{pipeline="test",stream="customer"} 32763`,
	} {
		require.Contains(t, metrics, line+"\n")
	}
	stop(t, run)
}

// render returns a page as Chromium has it once its scripts have run.
func render(t *testing.T, url string) string {
	t.Helper()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir=" + t.TempDir(), "--virtual-time-budget=1500", "--dump-dom", url,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // without which it does not start as root
	}
	browser := services.Chromium(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	page, err := exec.CommandContext(ctx, browser, args...).Output()
	require.NoError(t, err)
	return string(page)
}

func TestPage(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	openShop(p)
	const markup, escaped = "<img src=x onerror=alert(1)>", "&lt;img src=x onerror=alert(1)&gt;"
	p.Append("customers.csv", "c1,Ada,"+markup+",2026-04-01\n")
	p.Append("sales/1.csv", "4,c1,2026-02-01,"+markup+"\n")
	run := follow(p, "--listen", ":0")
	url := run.AwaitLog(listening)[1]
	page := render(t, url+"/#dimension=customer&key=c1")
	for _, part := range []string{
		`data-state="caught up"`, `<b>sales</b><div>2 rows</div>`, "1 placeholder", `<path class="lookup" d="M`, "0 bytes", "<polyline",
		`<li class="current"`, "<b>v3</b>city", "<time>2026-03-01</time>", ">" + escaped + "</span>", "<code>4,c1,2026-02-01," + escaped,
	} {
		require.Contains(t, page, part)
	}
	require.NotContains(t, page, `<img src="x"`)
	require.NotRegexp(t, `(src|href)="(\w+:)?//`, page)

	_, history := get(t, url+"/api/history?dimension=customer&key=%27+or+1%3D1+--")
	require.Contains(t, history, `"versions":[]`)
	stop(t, run)
}
