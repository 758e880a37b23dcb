// Package sdk holds the contracts between the engine and its plugins: [Source], [SCD], [KeyMap], [Sink] and
// [Warehouse]. The built-in plugins use nothing else.
//
// Rows travel as Arrow record batches, in the layouts of package column. A plugin that holds resources also
// implements [io.Closer].
package sdk

import (
	"context"
	"io"
	"log/slog"
	"path/filepath"

	"github.com/starload/starload/sdk/settings"
)

// Kind says which contract a plugin keeps.
type Kind string

// The kinds of plugin.
const (
	KindSource    Kind = "source"
	KindSCD       Kind = "scd"
	KindLookup    Kind = "lookup"
	KindSink      Kind = "sink"
	KindWarehouse Kind = "warehouse"
)

// Plugin describes a plugin and opens instances of it. Make one with [NewSource] or its siblings.
type Plugin struct {
	Kind     Kind
	Name     string
	Summary  string
	Settings []settings.Spec

	// Inspect checks a block of settings, and touches no file or server.
	Inspect func(values settings.Values) (Traits, []settings.Problem)
	// Open returns an instance that keeps the contract of Kind.
	Open func(ctx context.Context, env Env, values settings.Values) (any, error)
}

// Traits tell the engine how to run a source. A settings struct declares them with a method Traits() Traits.
type Traits struct {
	// Partitioned sources divide their input among workers themselves. Any other is read by one worker at a time.
	Partitioned bool
	// DistinctPositions says that a position's key identifies its input, as a file's path does, so that several
	// sources of this plugin can feed one stream without each having a name.
	DistinctPositions bool
	// Changelog sources update and delete rows, so a fact that they feed must have a key.
	Changelog bool
	// Gauged sources are a [Gauge], and may be opened beside a reader for that purpose.
	Gauged bool
}

// Env is where an instance runs.
type Env struct {
	Pipeline string // the pipeline's name
	Stream   string // the dimension's or fact's name; empty for a warehouse
	Dir      string // the pipeline file's folder, absolute
	Log      *slog.Logger
	DryRun   bool // nothing will be committed, so a plugin should create nothing: no file, schema or topic
}

// Path resolves a path from the pipeline file.
func (e Env) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(e.Dir, path)
}

// Opener makes an instance from its settings, a struct tagged as package settings describes.
// The context covers the opening only.
type Opener[S, T any] func(ctx context.Context, env Env, settings S) (T, error)

// NewSource describes a source plugin.
func NewSource[S any](name, summary string, open Opener[S, Source]) Plugin {
	return define(KindSource, name, summary, open)
}

// NewSCD describes an SCD plugin.
func NewSCD[S any](name, summary string, open Opener[S, SCD]) Plugin {
	return define(KindSCD, name, summary, open)
}

// NewLookup describes a key-lookup plugin.
func NewLookup[S any](name, summary string, open Opener[S, KeyMap]) Plugin {
	return define(KindLookup, name, summary, open)
}

// NewSink describes a sink plugin.
func NewSink[S any](name, summary string, open Opener[S, Sink]) Plugin {
	return define(KindSink, name, summary, open)
}

// NewWarehouse describes a warehouse plugin.
func NewWarehouse[S any](name, summary string, open Opener[S, Warehouse]) Plugin {
	return define(KindWarehouse, name, summary, open)
}

func define[S, T any](kind Kind, name, summary string, open Opener[S, T]) Plugin {
	return Plugin{
		Kind: kind, Name: name, Summary: summary, Settings: settings.Describe[S](),
		Inspect: func(values settings.Values) (Traits, []settings.Problem) {
			s, problems := settings.Decode[S](values)
			if declared, ok := any(&s).(interface{ Traits() Traits }); ok {
				return declared.Traits(), problems
			}
			return Traits{}, problems
		},
		Open: func(ctx context.Context, env Env, values settings.Values) (any, error) {
			s, problems := settings.Decode[S](values)
			if len(problems) > 0 {
				return nil, settings.Problems(problems)
			}
			if env.Log == nil {
				env.Log = slog.Default()
			}
			return open(ctx, env, s)
		},
	}
}

// Prober is a plugin that can test its way to its files or server, and leave no trace there. One that connects when
// it is opened has no need to be.
type Prober interface {
	Probe(ctx context.Context) error
}

// Close closes an instance if it has anything to close.
func Close(instance any) error {
	if closer, ok := instance.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
