package sharing

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
)

// hook is a webhook's receiver, which answers with the statuses in its queue before it takes anything.
type hook struct {
	sync.Mutex
	refusals []int
	events   []string
	keys     map[string]bool
}

func (h *hook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.Lock()
	defer h.Unlock()
	var e struct {
		Table, Event, Input string
		Rows, Release       int
	}
	switch {
	case len(h.refusals) > 0:
		w.WriteHeader(h.refusals[0])
		h.refusals = h.refusals[1:]
	case r.Header.Get("Authorization") != "Bearer open-sesame" || json.NewDecoder(r.Body).Decode(&e) != nil:
		w.WriteHeader(http.StatusForbidden)
	case !h.keys[r.Header.Get("Idempotency-Key")]:
		h.keys[r.Header.Get("Idempotency-Key")] = true
		h.events = append(h.events, fmt.Sprintf("%s %s %d %d %s", e.Table, e.Event, e.Rows, e.Release, e.Input))
	}
}

// take returns the events so far, and has the next requests refused.
func (h *hook) take(refusals ...int) (events []string) {
	h.Lock()
	defer h.Unlock()
	events, h.events, h.refusals = h.events, nil, refusals
	return events
}

func TestNotificationsFollowTheirCommitsAndOutlastAnOutage(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, p *harness.Project) {
		receiver, topic := &hook{keys: map[string]bool{}}, harness.NewTopic(t, 1)
		server := httptest.NewServer(receiver)
		defer server.Close()
		p.Pipeline(fmt.Sprintf(`notify:
  - {plugin: webhook, url: "%s/secret-path", authorization: Bearer open-sesame}
  - %s
dimensions:
  shop:
    source: {plugin: file, path: "shops/*.csv"}
    key: id
    changed_at: at
    columns: {id: text, city: text}
facts:
  sale:
    source: {plugin: file, path: sales.csv}
    time: sold
    columns: {sold: date}
    lookups: {shop_key: {dimension: shop, by: id}}
aggregates:
  cities: {fact: sale, group_by: {city: shop_key.city}, measures: {sales: count}}
`, server.URL, topic.Block()))
		p.Write("shops/1.csv", "id,city,at\nA,Oslo,2026-01-01\nA,Rome,2026-03-01\n")
		p.Write("sales.csv", "id,sold\nA,2026-02-15\nA,2026-02-16\n")
		receiver.take(http.StatusServiceUnavailable)
		p.Run()
		assert.Equal(t, []string{"dim_shop loaded 2 1 ", "fact_sale loaded 2 0 sales.csv", "agg_cities recomputed 1 0 "}, receiver.take(http.StatusNotFound))
		assert.Equal(t, []int64{3}, topic.Ends(1), "a retry of the webhook repeats nothing in the topic")

		p.Write("shops/2.csv", "id,city,at\nA,Bern,2026-02-01\n")
		log := p.Do(1, "run").Stderr
		require.Contains(t, log, "404 Not Found; check url and authorization; the events are kept")
		require.NotContains(t, log, "secret-path")
		p.Expect("select * from agg_cities", "Bern|2")
		p.Run()
		assert.ElementsMatch(t, []string{
			"dim_shop loaded 1 2 ", "dim_shop released 1 2 ", "dim_shop postdated 1 2 ", "fact_sale rekeyed 2 0 ", "agg_cities recomputed 1 0 ",
		}, receiver.take())

		p.Do(1, "run", "--set", "atomic=true", "--set", "checks.never=select 1", "--reload", "shop")
		p.Do(0, "undo", "sales.csv")
		assert.Equal(t, []string{"fact_sale undone 2 0 sales.csv", "agg_cities recomputed 0 0 "}, receiver.take())
	})
}
