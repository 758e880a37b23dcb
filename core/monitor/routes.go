package monitor

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/status"
	"github.com/starload/starload/sdk"
)

//go:embed page
var embedded embed.FS

func (m *Monitor) routes() http.Handler {
	page, _ := fs.Sub(embedded, "page") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.Handle("GET /metrics", m.metrics())
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", m.serveReadiness)
	mux.HandleFunc("GET /api/live", m.serveLive)
	mux.HandleFunc("GET /api/history", m.serveHistory)
	return mux
}

// The states of a run.
const (
	catchingUp = "catching up"
	caughtUp   = "caught up"
	draining   = "draining"
)

func (m *Monitor) state() string {
	switch {
	case m.Drain.Err() != nil:
		return draining
	case m.Run.CaughtUp():
		return caughtUp
	}
	return catchingUp
}

// serveReadiness needs no token, so it gives no details.
func (m *Monitor) serveReadiness(w http.ResponseWriter, _ *http.Request) {
	if state := m.state(); state != caughtUp {
		http.Error(w, state, http.StatusServiceUnavailable)
		return
	}
	err := m.borrow(3*time.Second, func(ctx context.Context, r *status.Reader) error {
		return ledger.Transact(ctx, r.Warehouse, func(tx sdk.Tx) error {
			_, err := ledger.Exists(ctx, tx)
			return err
		})
	})
	if err != nil {
		http.Error(w, "the warehouse does not answer", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (m *Monitor) serveLive(w http.ResponseWriter, _ *http.Request) {
	var live struct {
		Pipeline string             `json:"pipeline"`
		State    string             `json:"state"`
		Rates    map[string][]int64 `json:"rates"`
		Read     map[string]int64   `json:"read"`
		Status   *status.Status     `json:"status"`
		Error    string             `json:"error,omitempty"`
	}
	s, err := m.status()
	if live.Pipeline, live.State, live.Read = m.Pipeline.Name, m.state(), map[string]int64{}; err != nil {
		live.Error = m.Redact(err.Error())
	} else {
		live.Status = abridged(s)
	}
	for _, p := range m.Run.Progress() {
		live.Read[p.Name] = p.Read + p.InFlight
	}
	m.sampling.Lock()
	live.Rates = maps.Clone(m.rates)
	m.sampling.Unlock()
	writeJSON(w, live)
}

// abridged leaves out of a status what the page does not show and may be long.
func abridged(whole *status.Status) *status.Status {
	s := *whole
	s.Dimensions, s.Facts = slices.Clone(s.Dimensions), slices.Clone(s.Facts)
	for _, stream := range s.Streams() {
		stream.Sources, stream.LatestRejects = slices.Clone(stream.Sources), slices.Clone(stream.LatestRejects)
		for i := range stream.Sources {
			stream.Sources[i].Inputs = nil
		}
		for i, r := range stream.LatestRejects {
			stream.LatestRejects[i].Record = fmt.Sprintf("%.500s", r.Record)
		}
	}
	return &s
}

func (m *Monitor) serveHistory(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	d, key, err := m.Pipeline.Member(query.Get("dimension"), query["key"])
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var history *status.History
	err = m.borrow(30*time.Second, func(ctx context.Context, reader *status.Reader) (err error) {
		history, err = status.ReadHistory(ctx, reader.Warehouse, d, key)
		return err
	})
	if err != nil {
		http.Error(w, m.Redact(err.Error()), http.StatusServiceUnavailable)
		return
	}
	writeJSON(w, history)
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // the client has gone
}
