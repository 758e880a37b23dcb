package conformance_test

import (
	"context"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/conformance"
	"github.com/starload/starload/sdk/history"
)

// failures returns what the checks of a subject find.
func failures(t *testing.T, s conformance.Subject) string {
	var found []string
	for _, check := range s.Checks() {
		if err := conformance.Run(t.Context(), check); err != nil {
			found = append(found, check.Name+": "+err.Error())
		}
	}
	return strings.Join(found, "\n")
}

func always[T any](instance T) sdk.Opener[struct{}, T] {
	return func(context.Context, sdk.Env, struct{}) (T, error) { return instance, nil }
}

// counter checkpoints each of its rows, wrongly by skew, and ignores the engine's errors if it is deaf.
func counter(skew int, deaf bool, mode sdk.Mode) conformance.Subject {
	read := func(ctx context.Context, req sdk.Request, rows *sdk.RowWriter) error {
		for n, _ := strconv.Atoi(req.Positions["next"]); n < 5; n++ {
			if err := rows.Write(ctx, map[string]int{"n": n}); err != nil {
				return err
			}
			if err := rows.Checkpoint(ctx, sdk.Positions{"next": strconv.Itoa(n + 1 + skew)}); err != nil && !deaf {
				return err
			}
		}
		return nil
	}
	return conformance.Subject{
		Plugin: sdk.NewSource("counter", "", always[sdk.Source](sdk.RowSource(read))),
		Fields: []column.Field{{Name: "n", Type: column.Int.Type()}}, Mode: mode,
	}
}

func TestTheKitFindsASourcesMistakes(t *testing.T) {
	require.Empty(t, failures(t, counter(0, false, sdk.Append)))
	require.Contains(t, failures(t, counter(-1, false, sdk.Append)), `the row ("0") comes again`)
	require.Empty(t, failures(t, counter(-1, false, sdk.Merge)))
	require.Contains(t, failures(t, counter(1, false, sdk.Merge)), `the row ("1") is lost`)
	require.Contains(t, failures(t, counter(0, true, sdk.Append)), "Read did not return that error")
}

type forgetfulSink struct{}

func (forgetfulSink) Write(context.Context, sdk.SinkRows) error { return nil }
func (forgetfulSink) Flush(context.Context) (string, error)     { return "", nil }

type emptyKeyMap struct{}

func (emptyKeyMap) Apply(context.Context, sdk.KeyVersions) error { return nil }
func (emptyKeyMap) Size(context.Context) (int64, int64, error)   { return 0, 0, nil }

func (emptyKeyMap) Resolve(_ context.Context, keys, _ arrow.Array) ([]int64, error) {
	return make([]int64, keys.Len()), nil
}

// moodyPolicy decides by a state's place in the batch.
type moodyPolicy struct{}

func (moodyPolicy) Versions(_ context.Context, t sdk.Timeline) (sdk.Versions, error) {
	return history.Versions(t, func(_ sdk.Attribute, _ *column.Vector, _, to int) bool { return to > 10 }), nil
}

func TestTheKitFindsTheOtherKindsMistakes(t *testing.T) {
	sink := conformance.Subject{Plugin: sdk.NewSink("", "", always[sdk.Sink](forgetfulSink{})), Delivered: func() (int, error) { return 0, nil }}
	require.Contains(t, failures(t, sink), "0 rows have been delivered instead of 12")
	require.Contains(t, failures(t, conformance.Subject{Plugin: sdk.NewLookup("", "", always[sdk.KeyMap](emptyKeyMap{}))}), `"a" at time 5 resolves to 0 instead of 1`)
	require.Contains(t, failures(t, conformance.Subject{Plugin: sdk.NewSCD("", "", always[sdk.SCD](moodyPolicy{}))}), "a policy may keep no state")
}
