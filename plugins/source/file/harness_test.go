package file

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/plugins/format/formattest"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// folder is a pipeline's folder, and an output that keeps what was checkpointed from it.
type folder struct {
	*testing.T
	dir    string
	values settings.Values
	req    sdk.Request

	load                             string   // begun, and not yet checkpointed
	loads                            []string // each as "name: rows", with + after the name if it is not whole
	onSend, onCheckpoint, onCaughtUp func()
}

func newFolder(t *testing.T, mode sdk.Mode, values settings.Values) *folder {
	nothing := func() {}
	return &folder{
		T: t, dir: t.TempDir(), values: values, onSend: nothing, onCheckpoint: nothing, onCaughtUp: nothing,
		req: sdk.Request{Fields: formattest.Fields("n"), Mode: mode, Positions: sdk.Positions{}},
	}
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) write(name, text string) {
	require.NoError(f, os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	require.NoError(f, os.WriteFile(f.path(name), []byte(text), 0o644))
}

func (f *folder) add(name, text string) {
	file, err := os.OpenFile(f.path(name), os.O_APPEND|os.O_WRONLY, 0)
	require.NoError(f, err)
	_, err = file.WriteString(text)
	require.NoError(f, err)
	require.NoError(f, file.Close())
}

func (f *folder) move(from, to string) { require.NoError(f, os.Rename(f.path(from), f.path(to))) }

func (f *folder) read(ctx context.Context) error {
	s, err := Plugin().Open(ctx, sdk.Env{Dir: f.dir, Log: slog.New(slog.DiscardHandler)}, f.values)
	if err != nil {
		return err
	}
	f.load, f.loads = "", nil
	req := f.req
	req.Positions = maps.Clone(req.Positions)
	return s.(sdk.Source).Read(ctx, req, f)
}

func (f *folder) gives(loads ...string) {
	f.Helper()
	require.NoError(f, f.read(f.Context()))
	require.Empty(f, f.load, "a load has no checkpoint")
	require.Equal(f, loads, f.loads)
}

func (f *folder) refuses(message string) {
	f.Helper()
	require.ErrorContains(f, f.read(f.Context()), message)
	require.Empty(f, f.loads)
}

func (f *folder) Begin(_ context.Context, load sdk.Load) error {
	if f.load = load.Name; !load.Whole {
		f.load += "+"
	}
	if !load.Time.IsZero() {
		f.load += " at " + load.Time.UTC().Format(time.DateTime)
	}
	f.load += ":"
	return nil
}

func (f *folder) Send(_ context.Context, batch *sdk.Batch) error {
	require.True(f, 0 < batch.Done && batch.Done <= batch.Total, "%d of %d", batch.Done, batch.Total)
	f.load += fmt.Sprintf(" [%s]", strings.Join(formattest.Lines(batch), "] ["))
	f.onSend()
	return nil
}

func (f *folder) Checkpoint(_ context.Context, moved sdk.Positions) error {
	maps.Copy(f.req.Positions, moved)
	maps.DeleteFunc(f.req.Positions, func(_, value string) bool { return value == "" })
	if f.load == "" {
		require.Contains(f, []sdk.Mode{sdk.Append, sdk.Merge}, f.req.Mode, "a checkpoint alone is an empty snapshot")
		return nil
	}
	f.loads, f.load = append(f.loads, f.load), ""
	f.onCheckpoint()
	return nil
}

func (f *folder) CaughtUp(context.Context) error { f.onCaughtUp(); return nil }

func (f *folder) Positions(context.Context) (sdk.Positions, error) { return f.req.Positions, nil }
