package memory

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

const benchBatch = 16 << 10

func batchesOf(rows []row) (batches []sdk.KeyVersions) {
	for batch := range slices.Chunk(rows, benchBatch) {
		batches = append(batches, versionsOf(batch...))
	}
	return batches
}

func fill(b *testing.B, batches []sdk.KeyVersions) *keyMap {
	m := newKeyMap()
	for _, batch := range batches {
		require.NoError(b, m.Apply(b.Context(), batch))
	}
	return m
}

func BenchmarkApply(b *testing.B) {
	for _, shape := range [][2]int{{1_000_000, 2}, {100_000, 20}} {
		for _, order := range orders {
			b.Run(fmt.Sprintf("%dx%d %s", shape[0], shape[1], order), func(b *testing.B) {
				batches := batchesOf(history(shape[0], shape[1], order))
				for b.Loop() {
					fill(b, batches)
				}
			})
		}
	}
}

func BenchmarkResolve(b *testing.B) {
	for _, shape := range [][2]int{{5, 1}, {500, 1}, {20_000, 1}, {100_000, 3}, {1_000_000, 2}} {
		b.Run(fmt.Sprintf("%dx%d", shape[0], shape[1]), func(b *testing.B) {
			rows := history(shape[0], shape[1], "by time")
			m := fill(b, batchesOf(rows))
			keys, asked, instants := make([]arrow.Array, 64), make([]string, benchBatch), make([]int64, benchBatch)
			for k := range keys {
				for i := range asked {
					asked[i], instants[i] = rows[rand.IntN(len(rows))].member, rand.Int64N(int64(shape[1])*100)
				}
				keys[k] = naturalKeys(asked...)
			}
			times := column.Ints(column.Timestamp, instants...)
			for i := 0; b.Loop(); i++ {
				_, err := m.Resolve(b.Context(), keys[i%len(keys)], times)
				require.NoError(b, err)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*benchBatch), "ns/key")
		})
	}
}
