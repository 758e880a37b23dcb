// Package databasetest reads database sources as the engine does, for their tests.
package databasetest

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/plugins/format/formattest"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// Reader keeps a source's positions from one read to the next. Its settings and request may change between them.
type Reader struct {
	Plugin   sdk.Plugin
	Dir      string
	Settings settings.Values
	Request  sdk.Request

	// Prepare, if set, sees each new instance.
	Prepare func(sdk.Source)
	// OnCheckpoint, if set, can refuse a checkpoint.
	OnCheckpoint func(moved sdk.Positions) error
	// OnCaughtUp, if set, makes the read a stream, and ends it by returning false.
	OnCaughtUp func() bool

	Log     strings.Builder
	Records []string // of the faults

	pending, committed []string
}

// New returns a reader of [formattest.Fields], to be appended.
func New(plugin sdk.Plugin, dir string, values settings.Values, fields ...string) *Reader {
	return &Reader{Plugin: plugin, Dir: dir, Settings: values, Request: sdk.Request{
		Fields: formattest.Fields(fields...), Positions: sdk.Positions{}, Mode: sdk.Append, Timezone: time.UTC,
	}}
}

var errEnded = errors.New("the test has ended the stream")

// Read reads with a new instance. It returns the rows that were checkpointed, as [formattest.Lines] without numbers.
func (r *Reader) Read() ([]string, error) {
	ctx := context.Background()
	instance, err := r.Plugin.Open(ctx, sdk.Env{Dir: r.Dir, Log: slog.New(slog.NewTextHandler(&r.Log, nil))}, r.Settings)
	if err != nil {
		return nil, err
	}
	source, req := instance.(sdk.Source), r.Request
	if r.Prepare != nil {
		r.Prepare(source)
	}
	r.pending, r.committed = nil, nil
	req.Positions, req.Once = maps.Clone(req.Positions), r.OnCaughtUp == nil
	if err = source.Read(ctx, req, output{r}); errors.Is(err, errEnded) {
		err = nil
	}
	return r.committed, err
}

// Expect fails the test unless a read gives these rows, in any order.
func (r *Reader) Expect(t testing.TB, want ...string) {
	t.Helper()
	got, err := r.Read()
	require.NoError(t, err)
	require.ElementsMatch(t, want, got)
}

// Refuse fails the test unless a read loads nothing and fails for good, with a message that has all these parts.
func (r *Reader) Refuse(t testing.TB, parts ...string) {
	t.Helper()
	got, err := r.Read()
	for _, part := range parts {
		require.ErrorContains(t, err, part)
	}
	require.False(t, sdk.IsRetry(err), err)
	require.Empty(t, got)
}

type output struct{ *Reader }

func (output) Begin(context.Context, sdk.Load) error { return nil }

func (o output) Send(_ context.Context, batch *sdk.Batch) error {
	for _, line := range formattest.Lines(batch) {
		_, values, _ := strings.Cut(line, " ")
		o.pending = append(o.pending, values)
	}
	for _, f := range batch.Faults {
		o.Records = append(o.Records, string(f.Record))
	}
	return batch.Validate(o.Request)
}

func (o output) Checkpoint(_ context.Context, moved sdk.Positions) error {
	if o.OnCheckpoint != nil {
		if err := o.OnCheckpoint(moved); err != nil {
			return err
		}
	}
	maps.Copy(o.Request.Positions, moved)
	maps.DeleteFunc(o.Request.Positions, func(_, value string) bool { return value == "" })
	o.committed, o.pending = append(o.committed, o.pending...), nil
	return nil
}

func (o output) CaughtUp(context.Context) error {
	if !o.OnCaughtUp() {
		return errEnded
	}
	return nil
}

func (o output) Positions(context.Context) (sdk.Positions, error) {
	return maps.Clone(o.Request.Positions), nil
}
