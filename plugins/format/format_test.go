package format

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

func TestMatch(t *testing.T) {
	names := []string{"", "Customer ID ", "total", "Total", "a-b", "A_B", "twice", "twice", "Cafe\u0301", "-"}
	for field, want := range map[string]int{"customer_id": 1, "Total": 3, "café": 8, "customer": -1, "_": -1} {
		got, err := Match(names, field)
		assert.NoError(t, err)
		assert.Equal(t, want, got, field)
	}
	for _, field := range []string{"ab", "twice", "TOTAL"} {
		_, err := Match(names, field)
		assert.ErrorContains(t, err, "both match "+field)
	}
}

func TestAmbiguityRefusesAFileButNotAStream(t *testing.T) {
	for _, stream := range []bool{false, true} {
		rows := NewRows(Request{Origin: "in", Fields: []sdk.Field{{Name: "day", Type: column.Date.Type()}}, Stream: stream}, 2)
		rows.Number([]int64{4, 9})
		rows.Cast(0, column.Texts("2026-01-13", "03/01/2026"))
		if batch, err := rows.Finish(2); stream {
			require.NoError(t, err)
			assert.Len(t, batch.Faults, 1)
		} else {
			assert.ErrorContains(t, err, "in:9: column day")
		}
	}
}

// endlessTasks emit two numbered batches each, and count themselves.
func endlessTasks(drawn *atomic.Int64, failing int64, err error) func(func(Task) bool) {
	return func(yield func(Task) bool) {
		for more := true; more; {
			n := drawn.Add(1) - 1
			more = yield(func(emit Emit) error {
				if n >= failing {
					return err
				}
				return errors.Join(emit(&sdk.Batch{First: 2 * n}), emit(&sdk.Batch{First: 2*n + 1}))
			})
		}
	}
}

func TestParallelKeepsOrderAndStaysNear(t *testing.T) {
	var drawn atomic.Int64
	var next int64
	broken := errors.New("broken")
	err := Parallel(t.Context(), endlessTasks(&drawn, 500, broken), func(b *sdk.Batch) error {
		assert.Equal(t, next, b.First)
		assert.LessOrEqual(t, drawn.Load(), next/2+int64(runtime.GOMAXPROCS(0))+3)
		next++
		return nil
	})
	assert.ErrorIs(t, err, broken)
	assert.EqualValues(t, 1000, next)
}

func TestParallelStops(t *testing.T) {
	full := errors.New("full")
	assert.ErrorIs(t, Parallel(t.Context(), endlessTasks(new(atomic.Int64), 1<<62, nil), func(*sdk.Batch) error { return full }), full)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := Parallel(ctx, endlessTasks(new(atomic.Int64), 1<<62, nil), func(*sdk.Batch) error { cancel(); return nil })
	assert.ErrorIs(t, err, context.Canceled)
}

func TestChunksHoldWholeLinesAndNotTooMany(t *testing.T) {
	text := strings.Repeat(strings.Repeat("x", 5000)+"\n", 500) + strings.Repeat("y\n", 1<<20) + "last"
	chunker := Chunker{Decode: func(chunk Chunk) (*sdk.Batch, error) {
		assert.LessOrEqual(t, chunk.Lines, maxLines)
		return &sdk.Batch{First: chunk.Line, Rows: column.Record([]column.Field{{}}, column.Texts(string(chunk.Data)))}, nil
	}}
	var got strings.Builder
	line := int64(8)
	require.NoError(t, chunker.Run(t.Context(), Input{Reader: strings.NewReader(text), Lines: 7}, "in", func(b *sdk.Batch) error {
		data := column.View(b.Rows.Column(0)).Text(0)
		assert.Equal(t, line, b.First)
		assert.True(t, strings.HasSuffix(data, "\n") || strings.HasSuffix(data, "last"))
		line += int64(strings.Count(data, "\n"))
		got.WriteString(data)
		return nil
	}))
	assert.True(t, got.String() == text)
}
