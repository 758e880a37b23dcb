package host_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

func TestEverythingThatASourceSaysCrosses(t *testing.T) {
	zone, err := time.LoadLocation("Asia/Tokyo")
	require.NoError(t, err)
	req := sdk.Request{
		Fields:    []sdk.Field{request.Fields[0], {Name: "name", Type: column.Text.Type(), Format: "%Y", Optional: true}},
		Positions: sdk.Positions{"a": "1"}, Mode: sdk.DatedSnapshots, Timezone: zone, Records: true, NotBefore: time.Unix(0, 0).UTC(),
	}
	source, _ := start[sdk.Source](t, sdk.KindSource, "everything")
	out := new(output)
	require.NoError(t, source.Read(t.Context(), req, out))

	require.Equal(t, sdk.Load{Name: "a.csv", Time: time.Unix(0, 0).UTC(), Whole: true}, out.load)
	require.Equal(t, sdk.Positions{"stored": "1", "request": fmt.Sprint(req)}, out.moved)
	require.Equal(t, fmt.Sprintf("%+v", fullBatch()), fmt.Sprintf("%+v", out.batches[0]))
	require.True(t, out.caughtUp)
}

func TestOptionalContractsFollowTheChild(t *testing.T) {
	plain, _ := start[sdk.Source](t, sdk.KindSource, "")
	require.NotImplements(t, (*sdk.Acknowledger)(nil), plain)
	sink, _ := start[sdk.Sink](t, sdk.KindSink, "")
	require.NotImplements(t, (*sdk.Publisher)(nil), sink)
	listener, _ := start[sdk.Acknowledger](t, sdk.KindSource, "acknowledge")
	require.EqualError(t, listener.Acknowledge(t.Context(), sdk.Positions{"0": "17"}), `source plugin "actor": heard map[0:17]`)
}

func TestABatchMayPassGRPCsUsualLimit(t *testing.T) {
	out, err := read(t, "large")
	require.NoError(t, err)
	require.Len(t, column.View(out.batches[0].Rows.Column(1)).Bytes(0), 50<<20)
}

func TestASlowEngineHoldsASourceBack(t *testing.T) {
	source, log := start[sdk.Source](t, sdk.KindSource, "flood")
	enough := errors.New("enough")
	sent := func() int { return strings.Count(log.String(), "msg=sent") }
	err := source.Read(t.Context(), request, &output{onSend: func() error {
		for last := -1; last < sent(); time.Sleep(300 * time.Millisecond) {
			last = sent()
			require.Less(t, last, 20, "megabytes are on their way")
		}
		return enough
	}})
	require.Equal(t, enough, err)
}

func TestValuesThatDoNotFitBecomeBadRows(t *testing.T) {
	out, err := read(t, "castable")
	require.NoError(t, err)
	batch := out.batches[0]
	require.Equal(t, "[1 (null) 3 4]", batch.Rows.Column(0).String())
	require.Equal(t, `["a" "b" (null) (null)]`, batch.Rows.Column(1).String())
	var cells []sdk.Cell
	for _, f := range batch.Faults {
		cells = append(cells, sdk.Cell{Row: f.Row, Field: f.Field})
	}
	require.Equal(t, []sdk.Cell{{Row: 1, Field: 0}, {Row: 2, Field: 1}, {Row: 3, Field: 1}}, cells)
	require.JSONEq(t, `{"n": 1099511627776, "name": "b"}`, string(batch.Faults[0].Record))
}

func TestAWrongBatchNeverReachesTheEngine(t *testing.T) {
	for act, want := range map[string]string{
		"malformed":    `the source plugin "actor" sent malformed Arrow: column "name"`,
		"wrong names":  `the columns are ["name" "n"], and should be ["n" "name"]`,
		"wrong fault":  "a fault is at row 2",
		"wrong cell":   "an unchanged cell is at row 0, field -1",
		"wrong length": "has 1 values for 2 rows",
		"wrong time":   `column "_starload_time", row 1`,
	} {
		out, err := read(t, act)
		require.ErrorContains(t, err, want)
		require.Equal(t, act == "malformed", sdk.IsRetry(err), act)
		require.Empty(t, out.batches)
	}
}

func TestWrongVersionsAreFatal(t *testing.T) {
	name := column.Field{Name: "name", Type: column.Text.Type()}
	timeline := sdk.Timeline{
		Attributes: []sdk.Attribute{{Field: name, SCD: 2}}, Values: column.Record([]column.Field{name}, column.Texts("a", "b", "c")),
		Members: []int32{0, 0, 1}, Times: []int64{1, 2, 1}, Deleted: make([]bool, 3),
	}
	for act, want := range map[string]string{
		"wrong state": "opens at state 99", "overlap": "overlaps", "lose a member": "a member has no version", "wrong text": "UTF-8",
	} {
		policy, _ := start[sdk.SCD](t, sdk.KindSCD, act)
		_, err := policy.Versions(t.Context(), timeline)
		require.ErrorContains(t, err, want)
		require.False(t, sdk.IsRetry(err))
	}
}

func TestWrongKeysAreFatal(t *testing.T) {
	for act, want := range map[string]string{"too few": "there are 1 for 2 natural keys", "negative": "one is negative"} {
		keys, _ := start[sdk.KeyMap](t, sdk.KindLookup, act)
		_, err := keys.Resolve(t.Context(), column.Nulls(column.Bytes.Type(), 2), nil)
		require.ErrorContains(t, err, want)
	}
}

var sinkRows = sdk.SinkRows{Rows: goodBatch().Rows, Numbers: []int64{1, 2}}

func TestRejectedRowsCrossAsData(t *testing.T) {
	sink, _ := start[sdk.Sink](t, sdk.KindSink, "reject")
	require.Equal(t, &sdk.RejectedRows{Rows: []int{0, 1}, Reason: "too dear"}, sink.Write(t.Context(), sinkRows))
	sink, _ = start[sdk.Sink](t, sdk.KindSink, "reject wrongly")
	require.ErrorContains(t, sink.Write(t.Context(), sinkRows), "it rejects row 2 of a batch of 2")
}
