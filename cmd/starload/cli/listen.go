package cli

import (
	"context"
	"fmt"
	"net"
	"os"

	"github.com/starload/starload/core/monitor"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/run"
)

// listen serves a run's page, metrics and probes, until the monitor is closed.
func (a *app) listen(drain context.Context, address string, p *pipeline.Pipeline, r *run.Run) (*monitor.Monitor, error) {
	token := os.Getenv(monitor.TokenVariable)
	resolved, err := monitor.Resolve(address, token)
	if err != nil {
		return nil, usageError{fmt.Errorf("--listen: %w", err)}
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	a.console.hide(append(p.Secrets(), token))
	m := monitor.Serve(listener, monitor.Config{Pipeline: p, Run: r, Drain: drain, Token: token, Redact: a.console.redact, Log: r.Log})
	r.Watch = m.Watch
	if url := "http://" + listener.Addr().String(); a.console.interactive() {
		fmt.Fprintln(a.console, "Watch it at", url)
	} else {
		r.Log.Info("listening", "url", url)
	}
	return m, nil
}
