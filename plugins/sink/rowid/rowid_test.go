package rowid_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/plugins/sink/rowid"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

func TestAnIDFollowsAllOfARowButItsLoad(t *testing.T) {
	id := func(key, note string, load int64, deleted bool) string {
		text := column.Text.Type()
		fields := []column.Field{{Name: "key", Type: text}, {Name: "note", Type: text}, {Name: "load_id", Type: column.BigInt.Type()}}
		deletes := column.NewBuilder(column.Boolean.Type(), 1)
		deletes.AppendBool(deleted)
		return string(rowid.Of(sdk.Env{Pipeline: "shop", Stream: "sales"}, sdk.SinkRows{
			Rows:   column.Record(fields, column.Texts(key), column.Texts(note), column.Ints(column.BigInt, load)),
			Origin: "a.csv", Numbers: []int64{7}, Key: []string{"key"}, Deletes: deletes.Finish(),
		}).Append(nil, 0))
	}
	first := id("a", `{"load_id":1}`, 1, false)
	require.Regexp(t, `^shop/sales/a\.csv:7#[0-9a-f]+$`, first)
	require.Equal(t, first, id("a", `{"load_id":1}`, 2, false))
	require.NotEqual(t, first, id("a", `{"load_id":2}`, 1, false))
	require.NotEqual(t, id("a", "bc", 1, false), id("ab", "c", 1, false))
	require.NotEqual(t, first, id("a", `{"load_id":1}`, 1, true))
	require.Equal(t, id("a", "old", 1, true), id("a", "new", 1, true))
}
