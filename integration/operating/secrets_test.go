package operating

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/services"
)

// Every secret here holds this, and most hold characters that quoting and escaping would change.
const secret = "hunter2"

// tattler is a server that answers every request with an error that quotes it, credentials and all.
func tattler(t *testing.T) (address string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		w.WriteHeader(http.StatusForbidden)
		_, _ = io.WriteString(w, fmt.Sprintln(r.URL, r.Header.Get("Authorization"), password))
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func withPassword(t *testing.T, address string) string {
	u, err := url.Parse(address)
	require.NoError(t, err)
	u.User = url.UserPassword("nobody", `p@"ss/`+secret)
	return u.String()
}

func TestNoSecretIsShown(t *testing.T) {
	t.Parallel()
	server, topic := tattler(t), harness.NewTopic(t, 1)
	topic.Produce("\x00\x00\x00\x00\x01\x02")
	postgres := withPassword(t, services.Postgres(t))
	fact := func(source string) string { return "facts: {f: {source: " + source + ", columns: {n: int}}}" }
	const file = "{plugin: file, path: n.csv}"
	for name, c := range map[string]struct{ warehouse, rest string }{
		"warehouse":     {fmt.Sprintf("{plugin: postgres, url: %q}", postgres), fact(file)},
		"malformed URL": {`{plugin: postgres, url: "postgres://u:` + secret + `@127.0.0.1:port/%"}`, fact(file)},
		"key=value":     {`{plugin: postgres, url: "host=127.0.0.1 password='a ` + secret + `' port=none"}`, fact(file)},
		"sources": {"", fmt.Sprintf(`
facts:
  a: {source: {plugin: postgres, url: %q, table: t, isolation: process}, columns: {n: int}}
  b: {source: {plugin: mysql, url: %q, table: t}, columns: {n: int}}
  c: {source: %s, columns: {n: int}}`, postgres, withPassword(t, services.MySQL(t)),
			topic.Block("format: avro", "registry: {url: http://"+server+", user: u, password: 'a\""+secret+"'}"))},
		"SASL": {"", fact(topic.Block("sasl: {mechanism: PLAIN, user: u, password: "+secret+"}", "tls: false"))},
		"webhook": {"", fact(file) + "\nnotify: {plugin: webhook, url: 'http://" + server + "/hook/path" + secret + "?key=query" + secret +
			"', authorization: Bearer token" + secret + "}"},
		"Redis": {"", fmt.Sprintf("redis: %q\ndimensions: {d: {source: %s, key: n, columns: {n: int}, key_map: redis}}",
			withPassword(t, services.Redis(t)), file)},
		"mistakes": {`{plugin: postgres, ulr: "postgres://u:` + secret + `@h/d", schema: [postgres://u:` + secret + `@h/d]}`, fact(file)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := harness.DuckDB(t)
			p.Warehouse = cmp.Or(c.warehouse, p.Warehouse)
			p.Pipeline(c.rest)
			p.Write("n.csv", "n\n1\n")
			var shown string
			for _, command := range []string{"validate --print --connect", "plan", "run --once --json --verbose --log-format json", "status"} {
				words := strings.Fields(command)
				result := p.Start(words[0], words[1:]...).Wait()
				require.NotContains(t, result.Stdout+result.Stderr, secret, command)
				require.Equal(t, name == "mistakes", result.Status == 2, result.Stderr)
				shown += result.Stderr
			}
			require.Regexp(t, `"level":"(ERROR|WARN)"`, shown, "the secret was never put to the test")
		})
	}
}

func TestPageShowsNoSecret(t *testing.T) {
	t.Parallel()
	p := harness.Postgres(t)
	openShop(p)
	p.Env = []string{"STARLOAD_LISTEN_TOKEN=token" + secret}
	// A path is no secret, so this source's error would quote the token as it is.
	p.Pipeline(shop + `  more: {source: {plugin: file, follow: true, path: more/token` + secret + `}, columns: {n: int}}`)
	run := follow(p, "--listen", ":0", "--only", "customer", "--only", "sales")
	p.Write("more/token"+secret+"/file", "")
	address := run.AwaitLog(listening)[1]
	var shown string
	for _, path := range []string{"/", "/api/live", "/metrics", "/readyz"} {
		_, body := get(t, address+path, "Authorization", "Bearer token"+secret)
		shown += body
	}
	require.Contains(t, shown, "more/*** is a folder")
	require.NotContains(t, shown+stop(t, run).Stderr, secret)
	require.NotContains(t, shown, p.URL)
}

func TestLogsInJSON(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	openShop(p)
	p.Write("sales/2.csv", "wrong\n1\n")
	var messages []string
	for line := range strings.Lines(p.Do(1, "run", "--log-format", "json", "--set", "isolation=process").Stderr) {
		var entry struct{ Time, Level, Msg, Stream, Error string }
		require.NoError(t, json.Unmarshal([]byte(line), &entry), line)
		require.NotEmpty(t, entry.Time)
		messages = append(messages, strings.Join([]string{entry.Level, entry.Msg, entry.Stream + entry.Error}, " "))
	}
	require.Contains(t, messages, "INFO loaded customer")
	require.Contains(t, messages[len(messages)-1], "ERROR failed sales: sales/2.csv:1: there is no column")
}
