package conformance

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// Subject is a plugin to check. The checks really use it: point a source at a small input that holds still, and a
// sink or warehouse at a place that may be filled with made-up rows.
type Subject struct {
	Plugin   sdk.Plugin
	Settings settings.Values
	Dir      string // stands for the pipeline's folder
	Log      *slog.Logger

	// Fields are what to ask a source for. A sink or an SCD policy gets rows with these columns, if it needs
	// particular ones, and otherwise with one of each type.
	Fields []column.Field
	// Mode is how to read a source; the default is the strictest, [sdk.Append].
	Mode sdk.Mode
	// Delivered, if set, counts the rows that have come out of a sink.
	Delivered func() (int, error)
}

// Checks returns the checks for the subject's kind.
func (s Subject) Checks() []Check {
	checks := []Check{{"takes its settings and refuses an unknown one", s.checkSettings}}
	switch s.Plugin.Kind {
	case sdk.KindSource:
		return append(checks, s.sourceChecks()...)
	case sdk.KindSCD:
		return append(checks, s.scdChecks()...)
	case sdk.KindLookup:
		return append(checks, s.lookupChecks()...)
	case sdk.KindSink:
		return append(checks, s.sinkChecks()...)
	}
	env := s.newEnv()
	env.Stream = ""
	return append(checks, Warehouse(func(ctx context.Context) (sdk.Warehouse, error) {
		instance, err := s.Plugin.Open(ctx, env, s.Settings)
		warehouse, _ := instance.(sdk.Warehouse)
		return warehouse, err
	})...)
}

// Test runs each check as a subtest.
func (s Subject) Test(t *testing.T) {
	if s.Dir == "" {
		s.Dir = t.TempDir()
	}
	for _, check := range s.Checks() {
		t.Run(check.Name, func(t *testing.T) {
			if err := Run(t.Context(), check); err != nil {
				t.Fatal(err)
			}
		})
	}
}

// patience is how long a check may take. It is there to end a hang, not to judge speed.
const patience = 2 * time.Minute

// Run runs a check, and gives up on one that hangs.
func Run(ctx context.Context, check Check) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("the plugin had not finished after %s", patience))
	defer cancel()
	result := make(chan error, 1)
	go func() { result <- check.Run(ctx) }()
	select {
	case err := <-result:
		if ctx.Err() == nil {
			return err
		}
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

func (s Subject) checkSettings(context.Context) error {
	if _, problems := s.Plugin.Inspect(s.Settings); len(problems) > 0 {
		return settings.Problems(problems)
	}
	wrong := settings.Values{"no_such_setting": "1"}
	maps.Copy(wrong, s.Settings)
	if _, problems := s.Plugin.Inspect(wrong); len(problems) == 0 {
		return errors.New("it accepts no_such_setting")
	}
	return nil
}

// newEnv returns the place of a stream that the plugin has never seen.
func (s Subject) newEnv() sdk.Env {
	return sdk.Env{Pipeline: "conformance", Stream: fmt.Sprintf("check_%08x", rand.Uint32()), Dir: s.Dir, Log: s.Log}
}

// using opens an instance for the length of one function.
func using[T any](ctx context.Context, s Subject, env sdk.Env, use func(T) error) error {
	opening, cancel := context.WithCancel(ctx)
	instance, err := s.Plugin.Open(opening, env, s.Settings)
	cancel() // an instance must not depend on the context that opened it
	if err != nil {
		return fmt.Errorf("opening: %w", err)
	}
	err = use(instance.(T))
	if closeErr := sdk.Close(instance); closeErr != nil && err == nil {
		return fmt.Errorf("closing: %w", closeErr)
	}
	return err
}

// onInstance returns a check that needs one new instance.
func onInstance[T any](s Subject, name string, use func(context.Context, T) error) Check {
	return Check{name, func(ctx context.Context) error {
		return using(ctx, s, s.newEnv(), func(instance T) error { return use(ctx, instance) })
	}}
}

// whenCancelled returns a check that a cancelled call returns, with its work done or the context's error, and that
// the instance then closes.
func whenCancelled[T any](s Subject, call func(context.Context, T) error) Check {
	return onInstance(s, "stops when it is cancelled", func(ctx context.Context, instance T) error {
		ctx, cancel := context.WithTimeout(ctx, time.Millisecond)
		defer cancel()
		if err := call(ctx, instance); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("its error does not wrap the context's: %w", err)
		}
		return nil
	})
}
