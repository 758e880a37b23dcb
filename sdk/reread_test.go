package sdk_test

import (
	"math"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

func TestARecordKeepsNumbersApartFromText(t *testing.T) {
	doubles := column.NewBuilder(column.Double.Type(), 2)
	doubles.AppendFloat(1.234)
	doubles.AppendFloat(math.NaN())
	names, columns := []string{"day", "size", "text"}, []arrow.Array{column.Ints(column.Date, 0, 1), doubles.Finish(), column.Texts("1.234", "caf\xe9")}
	require.JSONEq(t, `{"day":"1970-01-01","size":1.234,"text":"1.234"}`, string(sdk.RecordOf(names, columns, 0)))
	require.JSONEq(t, `{"day":"1970-01-02","size":"NaN","text":"caf\u0000"}`, string(sdk.RecordOf(names, columns, 1)))
}
