// Package monitor serves a run's metrics, its probes, and a page that shows it. Nothing that it serves can change anything.
package monitor

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/run"
	"github.com/starload/starload/core/status"
	"github.com/starload/starload/sdk"
)

const (
	// A status is reused for statusAge, or for statusRest times as long as it took, so that watchers cannot slow a load.
	statusAge  = time.Second
	statusRest = 10
	listed     = 8   // of each stream's latest rejects
	ratesKept  = 120 // seconds
)

// Config says what to watch.
type Config struct {
	Pipeline *pipeline.Pipeline
	Run      *run.Run
	Drain    context.Context     // once it is done, the run is no longer ready
	Token    string              // that requests must bring, the probes aside; or empty
	Redact   func(string) string // takes the secrets out of an error
	Log      *slog.Logger
}

// Monitor is a running server.
type Monitor struct {
	Config
	server  *http.Server
	stop    context.CancelFunc
	running sync.WaitGroup

	lent    sync.RWMutex   // held shared while the warehouse is in use
	reader  *status.Reader // nil unless the run has the warehouse open
	lending context.Context

	reading sync.Mutex
	last    *status.Status
	lastErr error
	fresh   time.Time // until when

	sampling sync.Mutex
	rates    map[string][]int64 // by stream, the rows read in each of the last seconds
}

// Serve serves on a listener at an address that [Resolve] gave, until it is closed.
func Serve(listener net.Listener, config Config) *Monitor {
	m := &Monitor{Config: config, rates: map[string][]int64{}}
	m.server = &http.Server{
		Handler: m.guard(m.routes(), isLoopback(listener.Addr())), ErrorLog: slog.NewLogLogger(m.Log.Handler(), slog.LevelDebug),
		ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}
	var ctx context.Context
	ctx, m.stop = context.WithCancel(context.Background())
	m.running.Go(func() { m.sample(ctx) })
	m.running.Go(func() {
		if err := m.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			m.Log.Warn("no longer listening", "error", err)
		}
	})
	return m
}

// Close stops the server.
func (m *Monitor) Close() error {
	m.stop()
	defer m.running.Wait()
	return m.server.Close()
}

// Watch is for [run.Options.Watch].
func (m *Monitor) Watch(w sdk.Warehouse) (stop func()) {
	m.lent.Lock()
	defer m.lent.Unlock()
	lending, cancel := context.WithCancel(context.Background())
	m.lending, m.reader = lending, &status.Reader{Pipeline: m.Pipeline, Warehouse: w, Log: m.Log, Rejects: listed, Redact: m.Redact}
	return func() {
		cancel()
		m.lent.Lock()
		defer m.lent.Unlock()
		_ = m.reader.Close() // its sources have only been asked for their lag
		m.reader = nil
	}
}

var errNoWarehouse = errors.New("the warehouse is not open")

// borrow runs work, for a limited time, if the run has the warehouse open.
func (m *Monitor) borrow(limit time.Duration, work func(context.Context, *status.Reader) error) error {
	m.lent.RLock()
	defer m.lent.RUnlock()
	if m.reader == nil {
		return errNoWarehouse
	}
	ctx, cancel := context.WithTimeout(m.lending, limit)
	defer cancel()
	return work(ctx, m.reader)
}

// status returns a recent status, which must not be changed.
func (m *Monitor) status() (*status.Status, error) {
	m.reading.Lock()
	defer m.reading.Unlock()
	if began := time.Now(); began.After(m.fresh) {
		m.last = nil
		m.lastErr = m.borrow(8*time.Second, func(ctx context.Context, r *status.Reader) (err error) {
			m.last, err = r.Read(ctx)
			return err
		})
		m.fresh = time.Now().Add(min(max(statusAge, statusRest*time.Since(began)), 15*time.Second))
	}
	return m.last, m.lastErr
}

func (m *Monitor) sample(ctx context.Context) {
	before := map[string]int64{}
	for tick := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		m.sampling.Lock()
		for _, p := range m.Run.Progress() {
			rates, rows := m.rates[p.Name], p.Read+p.InFlight
			m.rates[p.Name], before[p.Name] = append(rates[max(len(rates)-ratesKept+1, 0):], max(rows-before[p.Name], 0)), rows
		}
		m.sampling.Unlock()
	}
}
