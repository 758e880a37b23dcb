// Package warehouse_test tries the warehouse plugins on real databases.
package warehouse_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/integration/services"
	"github.com/starload/starload/plugins/warehouse/duckdb"
	"github.com/starload/starload/plugins/warehouse/postgres"
	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/conformance"
	"github.com/starload/starload/sdk/settings"
)

// place is where a warehouse is.
type place struct {
	Plugin   string
	Dir      string
	Settings settings.Values
}

func duckdbPlace(t testing.TB) place {
	return place{"duckdb", t.TempDir(), settings.Values{}}
}

// postgresPlace is a new schema with an awkward name.
func postgresPlace(t testing.TB) place {
	schema := `Test's "` + rand.Text()[:10] + `"\`
	p := place{Plugin: "postgres", Settings: settings.Values{"url": services.Postgres(t), "schema": schema}}
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		w, err := p.tryOpen(ctx)
		check(t, err)
		check(t, w.Query(ctx, "DROP SCHEMA "+sqlwarehouse.Quote(schema)+" CASCADE", nil))
		check(t, sdk.Close(w))
	})
	return p
}

var places = map[string]func(testing.TB) place{"duckdb": duckdbPlace, "postgres": postgresPlace}

func onBoth(t *testing.T, test func(*testing.T, place)) {
	for name, newPlace := range places {
		t.Run(name, func(t *testing.T) { test(t, newPlace(t)) })
	}
}

func (p place) with(name, value string) place {
	p.Settings = maps.Clone(p.Settings)
	p.Settings[name] = value
	return p
}

func (p place) tryOpen(ctx context.Context) (sdk.Warehouse, error) {
	plugin := duckdb.Plugin()
	if p.Plugin == "postgres" {
		plugin = postgres.Plugin()
	}
	w, err := plugin.Open(ctx, sdk.Env{Pipeline: "test", Dir: p.Dir}, p.Settings)
	if err != nil {
		return nil, err
	}
	return w.(sdk.Warehouse), nil
}

func (p place) open(t testing.TB) sdk.Warehouse {
	t.Helper()
	w, err := p.tryOpen(t.Context())
	check(t, err)
	t.Cleanup(func() { check(t, sdk.Close(w)) })
	return w
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantFatal checks that err is not worth retrying, and says all of the given things.
func wantFatal(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil || sdk.IsRetry(err) {
		t.Fatalf("want an error that is not retried, got: %v", err)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the error lacks %q: %v", part, err)
		}
	}
}

func begin(t testing.TB, w sdk.Warehouse, locks ...sdk.Lock) sdk.Tx {
	t.Helper()
	tx, err := w.Begin(t.Context(), locks...)
	check(t, err)
	t.Cleanup(tx.Rollback)
	return tx
}

// commit runs work in a transaction, and returns the first error.
func commit(t testing.TB, w sdk.Warehouse, work func(sdk.Tx) error) error {
	t.Helper()
	tx := begin(t, w)
	defer tx.Rollback()
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit(t.Context())
}

func ensure(t testing.TB, w sdk.Warehouse, table sdk.Table) error {
	t.Helper()
	return commit(t, w, func(tx sdk.Tx) error { return tx.Ensure(t.Context(), table) })
}

func tableOf(name string, fields ...column.Field) sdk.Table {
	table := sdk.Table{Name: name}
	for _, f := range fields {
		table.Columns = append(table.Columns, sdk.Column{Field: f})
	}
	return table
}

func field(name string, kind column.Kind) column.Field {
	return column.Field{Name: name, Type: kind.Type()}
}

func versioned(name string, fields ...column.Field) sdk.Table {
	table := tableOf(name, append(fields, field("valid_from", column.Timestamp), field("valid_to", column.Timestamp))...)
	table.Versioned = true
	return table
}

var number = field("n", column.BigInt)

// numbers returns rows of a number, from 0.
func numbers(count int) arrow.RecordBatch {
	values := make([]int64, count)
	for i := range values {
		values[i] = int64(i)
	}
	return column.Record([]column.Field{number}, column.Ints(column.BigInt, values...))
}

// query returns the values of a result, with blanks between them.
func query(t testing.TB, w sdk.Warehouse, sql string) string {
	t.Helper()
	var values []string
	check(t, w.Query(t.Context(), sql, func(rows arrow.RecordBatch) error {
		vectors := column.Views(rows.Columns())
		for row := range int(rows.NumRows()) {
			for _, v := range vectors {
				if v.IsNull(row) {
					values = append(values, "null")
				} else {
					values = append(values, string(v.Format(nil, row)))
				}
			}
		}
		return nil
	}))
	return strings.Join(values, " ")
}

func wantResult(t *testing.T, w sdk.Warehouse, sql string, want any) {
	t.Helper()
	if got := query(t, w, sql); got != fmt.Sprint(want) {
		t.Errorf("%s\n got %s\nwant %v", sql, got, want)
	}
}

func TestContract(t *testing.T) {
	onBoth(t, func(t *testing.T, p place) {
		for _, c := range conformance.Warehouse(p.tryOpen) {
			t.Run(c.Name, func(t *testing.T) { check(t, conformance.Run(t.Context(), c)) })
		}
	})
}
