package host_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/core/host"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/history"
	"github.com/starload/starload/sdk/settings"
)

// The test binary is also the plugin: it holds an actor of each kind, which does what its setting says.
func TestMain(m *testing.M) {
	host.ServeIfChild(actors)
	os.Exit(m.Run())
}

var actors = []sdk.Plugin{
	sdk.NewSource("actor", "", func(_ context.Context, env sdk.Env, a actor) (sdk.Source, error) {
		if a.env = env; a.Act == "acknowledge" {
			return acknowledger{a}, nil
		}
		return a, nil
	}),
	sdk.NewSCD("actor", "", func(_ context.Context, _ sdk.Env, a actor) (sdk.SCD, error) { return a, nil }),
	sdk.NewLookup("actor", "", func(_ context.Context, _ sdk.Env, a actor) (sdk.KeyMap, error) { return a, nil }),
	sdk.NewSink("actor", "", func(_ context.Context, _ sdk.Env, a actor) (sdk.Sink, error) { return a, nil }),
}

type actor struct {
	Act   string
	Token string `setting:"token,secret"`
	env   sdk.Env
}

type acknowledger struct{ actor }

func (acknowledger) Acknowledge(_ context.Context, moved sdk.Positions) error {
	return fmt.Errorf("heard %v", moved)
}

var request = sdk.Request{Once: true, Fields: []sdk.Field{{Name: "n", Type: column.Int.Type()}, {Name: "name", Type: column.Text.Type()}}}

func batchOf(names []string, arrays ...arrow.Array) *sdk.Batch {
	var fields []arrow.Field
	for i, a := range arrays {
		fields = append(fields, arrow.Field{Name: names[i], Type: a.DataType(), Nullable: true})
	}
	return &sdk.Batch{Rows: array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(arrays[0].Len()))}
}

func goodBatch() *sdk.Batch {
	return batchOf([]string{"n", "name"}, column.Ints(column.Int, 1, 2), column.Texts("a", "b"))
}

func fullBatch() *sdk.Batch {
	b := goodBatch()
	b.Origin, b.First, b.Numbers, b.Done, b.Total = "a.csv", 3, []int64{7, 9}, 1, 2
	b.Faults, b.Unchanged = []sdk.Fault{{Row: 1, Field: sdk.WholeRow, Reason: "torn", Record: []byte{0xff}}}, []sdk.Cell{{Row: 0, Field: 1}}
	b.Records, b.Deletes = column.Nulls(column.Bytes.Type(), 2), column.Nulls(column.Boolean.Type(), 2)
	b.Times, b.Sequences = column.Ints(column.Timestamp, 5, 6), column.Ints(column.BigInt, 8, 9)
	return b
}

func (a actor) Read(ctx context.Context, req sdk.Request, out sdk.Output) error {
	b := goodBatch()
	switch a.Act {
	case "everything":
		stored, err := out.Positions(ctx)
		stored["request"] = fmt.Sprint(req)
		return errors.Join(err, out.Begin(ctx, sdk.Load{Name: "a.csv", Time: time.Unix(0, 0), Whole: true}), out.Send(ctx, fullBatch()),
			out.Checkpoint(ctx, stored), out.CaughtUp(ctx))
	case "introduce":
		return out.Checkpoint(ctx, sdk.Positions{"pid": fmt.Sprint(os.Getpid()), "env": strings.Join(os.Environ(), "\n"), "args": fmt.Sprint(os.Args)})
	case "log":
		a.env.Log.Warn("slow server", "token", a.Token, "tries", 12345678)
		a.env.Log.Debug("details")
		fmt.Println("a print")
		fmt.Fprintln(os.Stderr, `{"@message": 1}`)
		return sdk.Retry(errors.New("refused " + a.Token))
	case "exit":
		_ = errors.Join(out.Send(ctx, b), out.Checkpoint(ctx, sdk.Positions{"n": "2"}))
		fmt.Fprint(os.Stderr, "out of luck with "+a.Token)
		os.Exit(7)
	case "panic":
		panic("impossible state")
	case "idle":
		_ = out.CaughtUp(ctx)
		time.Sleep(2500 * time.Millisecond)
	case "hang":
		select {}
	case "flood":
		b = batchOf([]string{"n", "name"}, column.Ints(column.Int, 1), column.Texts(strings.Repeat("x", 1<<20)))
		for out.Send(ctx, b) == nil {
			fmt.Println("sent")
		}
	case "large":
		b = batchOf([]string{"n", "name"}, column.Ints(column.Int, 1), column.Texts(strings.Repeat("x", 50<<20)))
	case "castable":
		b = batchOf([]string{"n", "name"}, column.Ints(column.BigInt, 1, 1<<40, 3, 4), column.Texts("a", "b", "\xff", "d\x00"))
	case "malformed":
		buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes([]int32{0, 900, 2})), memory.NewBufferBytes([]byte("ab"))}
		b = batchOf([]string{"n", "name"}, b.Rows.Column(0), array.MakeFromData(array.NewData(arrow.BinaryTypes.String, 2, buffers, nil, 0, 0)))
	case "wrong names":
		b = batchOf([]string{"name", "n"}, b.Rows.Column(1), b.Rows.Column(0))
	case "wrong fault":
		b.Faults = []sdk.Fault{{Row: 2}}
	case "wrong cell":
		b.Unchanged = []sdk.Cell{{Field: -1}}
	case "wrong length":
		b.Times = column.Ints(column.Timestamp, 1)
	case "wrong time":
		b.Times = column.Ints(column.Timestamp, 1, 1<<62)
	}
	return out.Send(ctx, b)
}

func (a actor) Versions(_ context.Context, t sdk.Timeline) (sdk.Versions, error) {
	v := history.Versions(t, history.AnyDifference)
	switch a.Act {
	case "wrong state":
		v.Opens[1] = 99
	case "overlap":
		v.Ends[0] = sdk.Forever
	case "lose a member":
		v = sdk.Versions{Values: v.Values.NewSlice(0, 2), Opens: v.Opens[:2], Ends: v.Ends[:2], Reasons: column.Texts("new", "name")}
	case "wrong text":
		v.Values = column.Record(sdk.VersionFields(t.Attributes), column.Texts("a", "\xff", "c"))
	}
	return v, nil
}

func (actor) Apply(context.Context, sdk.KeyVersions) error { return nil }
func (actor) Size(context.Context) (int64, int64, error)   { return 0, 0, nil }

func (a actor) Resolve(context.Context, arrow.Array, arrow.Array) ([]int64, error) {
	return map[string][]int64{"too few": {1}, "negative": {1, -1}}[a.Act], nil
}

func (a actor) Write(context.Context, sdk.SinkRows) error {
	if a.Act == "hang" {
		select {}
	}
	return &sdk.RejectedRows{Rows: map[string][]int{"reject": {1, 0, 1}, "reject wrongly": {2}}[a.Act], Reason: "too dear"}
}

func (actor) Flush(context.Context) (string, error) { return "", nil }

// logBuffer is a log that a test can read while children write to it.
type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func newCatalog(t *testing.T) (*host.Catalog, *logBuffer) {
	log := new(logBuffer)
	catalog := host.NewCatalog(actors, slog.New(slog.NewTextHandler(log, nil)))
	t.Cleanup(func() { require.NoError(t, catalog.Close()) })
	return catalog, log
}

func self(t *testing.T) string {
	path, err := os.Executable()
	require.NoError(t, err)
	return path
}

// start opens an actor as an outside plugin.
func start[T any](t *testing.T, kind sdk.Kind, act string) (T, *logBuffer) {
	catalog, log := newCatalog(t)
	plugin, err := catalog.Find(pipeline.Ref{Kind: kind, Command: []string{self(t)}, Env: []string{"SHOP_*"}})
	require.NoError(t, err)
	instance, err := plugin.Open(t.Context(), sdk.Env{}, settings.Values{"act": act, "token": "hunter2"})
	require.NoError(t, err)
	return instance.(T), log
}

// output keeps what a source sends.
type output struct {
	load     sdk.Load
	batches  []*sdk.Batch
	moved    sdk.Positions
	caughtUp bool
	onSend   func() error
}

func (o *output) Begin(_ context.Context, load sdk.Load) error { o.load = load; return nil }
func (o *output) CaughtUp(context.Context) error               { o.caughtUp = true; return nil }

func (o *output) Send(_ context.Context, b *sdk.Batch) error {
	if o.batches = append(o.batches, b); o.onSend != nil {
		return o.onSend()
	}
	return nil
}

func (o *output) Checkpoint(_ context.Context, moved sdk.Positions) error {
	o.moved = moved
	return nil
}

func (*output) Positions(context.Context) (sdk.Positions, error) {
	return sdk.Positions{"stored": "1"}, nil
}

func read(t *testing.T, act string) (*output, error) {
	source, _ := start[sdk.Source](t, sdk.KindSource, act)
	out := new(output)
	return out, source.Read(t.Context(), request, out)
}
