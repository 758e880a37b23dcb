package sdk_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/conformance"
)

type collector struct {
	sdk.Output
	batches []*sdk.Batch
}

func (c *collector) Send(_ context.Context, b *sdk.Batch) error {
	c.batches = append(c.batches, b)
	return nil
}

func (*collector) Checkpoint(context.Context, sdk.Positions) error { return nil }

// write sends steps, each a row or the positions of a checkpoint.
func write(t *testing.T, req sdk.Request, steps ...any) ([]*sdk.Batch, error) {
	var out collector
	err := sdk.RowSource(func(ctx context.Context, _ sdk.Request, rows *sdk.RowWriter) (err error) {
		for _, step := range steps {
			if moved, ok := step.(sdk.Positions); ok {
				err = rows.Checkpoint(ctx, moved)
			} else {
				err = rows.Write(ctx, step)
			}
			if err != nil {
				break
			}
		}
		return err
	}).Read(t.Context(), req, &out)
	return out.batches, err
}

func wanting(kind column.Kind, names ...string) (req sdk.Request) {
	for _, name := range names {
		req.Fields = append(req.Fields, sdk.Field{Name: name, Type: kind.Type()})
	}
	return req
}

func TestPlainRowsMatchLoosely(t *testing.T) {
	type address struct{ PostCode sql.NullString }
	type order struct {
		Number   int `json:"order-no"`
		Customer *address
	}
	batches, err := write(t, wanting(column.Text, "order_no", "customer.post_code"),
		order{1, &address{sql.NullString{String: "N1", Valid: true}}},
		&order{Number: 2},
		map[string]any{"Order No": 3, "customer": map[string]string{"POST_CODE": "E2"}},
		map[string]any{"ORDER_NO": 0, "order_no": 4, "customer.post_code": "W3"},
		map[string]any{"customer": address{}})
	require.NoError(t, err)
	require.Equal(t, `["1" "2" "3" "4" (null)]`, batches[0].Rows.Column(0).String())
	require.Equal(t, `["N1" (null) "E2" "W3" (null)]`, batches[0].Rows.Column(1).String())
}

func TestABadValueIsAFaultWithItsRow(t *testing.T) {
	batches, err := write(t, wanting(column.Int, "n"), map[string]any{"n": 1}, map[string]any{"n": "two", "note": "a<b"})
	require.NoError(t, err)
	require.Equal(t, "[1 (null)]", batches[0].Rows.Column(0).String())
	require.Len(t, batches[0].Faults, 1)
	fault := batches[0].Faults[0]
	require.Equal(t, 1, fault.Row)
	require.Contains(t, fault.Reason, `"two"`)
	require.Equal(t, `{"n":"two","note":"a<b"}`, string(fault.Record))
}

func TestTimesTakeTheRequestsZoneAndFormat(t *testing.T) {
	req := wanting(column.Timestamp, "at")
	req.Fields[0].Format, req.Timezone = "%d.%m.%Y %H:%M", time.FixedZone("", 3600)
	noon := time.Date(2026, 2, 1, 12, 0, 0, 0, time.UTC)
	batches, err := write(t, req, map[string]any{"at": "01.02.2026 13:00"}, map[string]any{"at": noon})
	require.NoError(t, err)
	times := column.View(batches[0].Rows.Column(0))
	require.Equal(t, []any{noon, noon}, []any{times.Any(0), times.Any(1)})
}

func TestAFieldThatTheFirstLoadLacksIsAMisspelling(t *testing.T) {
	req, row := wanting(column.Int, "amuont"), map[string]int{"amount": 1}
	batches, err := write(t, req, row, sdk.Positions{"page": "2"})
	require.ErrorContains(t, err, `no row has the field "amuont"`)
	require.Empty(t, batches)

	req.Positions = sdk.Positions{"page": "2"}
	batches, err = write(t, req, row)
	require.NoError(t, err)
	require.Equal(t, 1, batches[0].Rows.Column(0).NullN())

	_, err = write(t, req, []int{1})
	require.ErrorContains(t, err, "not []int")
}

func TestARowHasTheSamePositionAfterResuming(t *testing.T) {
	req, row := wanting(column.Int, "n"), map[string]int{"n": 1}
	whole, err := write(t, req, row, sdk.Positions{"page": "2"}, row)
	require.NoError(t, err)
	req.Positions = sdk.Positions{"page": "2"}
	resumed, err := write(t, req, row)
	require.NoError(t, err)
	require.Equal(t, []string{"start:1", "page=2:1", "page=2:1"}, []string{whole[0].Position(0), whole[1].Position(0), resumed[0].Position(0)})
}

func TestBatchesAreBoundedInBytes(t *testing.T) {
	row := map[string]string{"text": strings.Repeat("x", 3<<20)}
	batches, err := write(t, wanting(column.Text, "text"), row, row, row)
	require.NoError(t, err)
	require.Len(t, batches, 2)
	require.Equal(t, "start:3", batches[1].Position(0))
}

func TestASinksPlainRowsAreReadyForJSON(t *testing.T) {
	fields := []column.Field{
		{Name: "amount", Type: column.DecimalType(22, 2)}, {Name: "day", Type: column.Date.Type()},
		{Name: "extra", Type: column.JSON.Type()}, {Name: "note", Type: column.Text.Type()},
	}
	var arrays []arrow.Array
	for i, text := range []string{"12345678901234567890.1", "2026-02-01", `{"a":1}`, ""} {
		a, _ := column.Cast(column.Texts(text), fields[i].Type, column.Dialect{})
		arrays = append(arrays, a)
	}
	rows, err := sdk.SinkRows{Rows: column.Record(fields, arrays...), Origin: "a.csv", Numbers: []int64{7}}.Plain()
	require.NoError(t, err)
	encoded, err := json.Marshal(rows)
	require.NoError(t, err)
	require.Equal(t, `[{"Values":{"amount":12345678901234567890.10,"day":"2026-02-01","extra":{"a":1},"note":null},`+
		`"Position":"a.csv:7","Deleted":false}]`, string(encoded))
}

func TestTheExampleConforms(t *testing.T) {
	conformance.Subject{Plugin: sdk.NewSource("squares", "", open), Fields: []column.Field{{Name: "square", Type: column.Int.Type()}}}.Test(t)
}

func TestTheSDKCompilesNoEngineOrDriver(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "./...").Output()
	require.NoError(t, err)
	require.Contains(t, string(out), "hashicorp/go-plugin")
	require.NotRegexp(t, `duckdb|kafka|jackc|redis|starload/(core|plugins|cmd)`, string(out))
}
