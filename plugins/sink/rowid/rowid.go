// Package rowid names the rows of a sink that sends them at least once, so that a receiver can drop the repeats.
package rowid

import (
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// loadID is the one column that is new each time that a row is sent.
const loadID = "load_id"

// IDs are those of a batch's rows, as PIPELINE/STREAM/POSITION#DIGEST. The digest tells apart rows that come from one
// position, as those of a rewritten file or of a table's polls do. A delete's covers only its key.
type IDs struct {
	prefix  string
	numbers []int64
	digests []uint64
}

// Of returns the ids of some rows.
func Of(env sdk.Env, rows sdk.SinkRows) IDs {
	ids := IDs{env.Pipeline + "/" + env.Stream + "/" + rows.Origin + ":", rows.Numbers, make([]uint64, rows.Rows.NumRows())}
	var deletes *column.Vector
	if rows.Deletes != nil {
		deletes = column.View(rows.Deletes)
	}
	for i, v := range column.Views(rows.Rows.Columns()) {
		name := rows.Rows.ColumnName(i)
		if name == loadID {
			continue
		}
		inKey := slices.Contains(rows.Key, name)
		for row, digest := range ids.digests {
			switch {
			case !inKey && deletes != nil && deletes.True(row):
			case v.IsNull(row):
				ids.digests[row] = xxh3.HashSeed(nil, ^digest)
			default:
				ids.digests[row] = xxh3.HashSeed(v.Bytes(row), digest)
			}
		}
	}
	for row := 0; deletes != nil && row < len(ids.digests); row++ {
		if deletes.True(row) { // where the key is all the columns, nothing else tells it from the row that it deletes
			ids.digests[row] = ^ids.digests[row]
		}
	}
	return ids
}

// Append appends a row's id.
func (ids IDs) Append(dst []byte, row int) []byte {
	dst = strconv.AppendInt(append(dst, ids.prefix...), ids.numbers[row], 10)
	return strconv.AppendUint(append(dst, '#'), ids.digests[row], 16)
}
