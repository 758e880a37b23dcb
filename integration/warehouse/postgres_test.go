package warehouse_test

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

func TestPostgresCreatesItsSchemaOnce(t *testing.T) {
	p := postgresPlace(t)
	var group errgroup.Group
	for range 8 {
		group.Go(func() error {
			w, err := p.tryOpen(t.Context())
			return errors.Join(err, sdk.Close(w))
		})
	}
	check(t, group.Wait())
	wantResult(t, p.open(t), "SELECT current_schema()", p.Settings["schema"])
}

func TestPostgresLocksBelongToTheSchema(t *testing.T) {
	p := postgresPlace(t)
	begin(t, p.open(t), lease)
	begin(t, postgresPlace(t).open(t), lease)
	if tryBegin(t, p.open(t), lease) {
		t.Error("two workers hold one lock")
	}
}

func TestPostgresCreatesIndexesOnce(t *testing.T) {
	w := postgresPlace(t).open(t)
	table := tableOf(strings.Repeat("t", 63), number, field("a", column.Int), field("b", column.Int))
	table.PrimaryKey, table.Indexes = []string{"n"}, [][]string{{"a", "b"}}
	check(t, ensure(t, w, table))
	table.Indexes = append(table.Indexes, []string{"b"}, []string{"a"})
	check(t, ensure(t, w, table))
	wantResult(t, w, "SELECT indkey, indisprimary FROM pg_index WHERE indrelid = '"+table.Name+"'::regclass ORDER BY indexrelid",
		"1 true 2 3 false 3 false")
}

func TestPostgresRefusesLongNames(t *testing.T) {
	p := postgresPlace(t)
	w := p.open(t)
	check(t, ensure(t, w, versioned(strings.Repeat("t", 55), number)))
	wantFatal(t, ensure(t, w, versioned(strings.Repeat("t", 56), number)), "t_current", "63")
	wantFatal(t, ensure(t, w, tableOf("t", field(strings.Repeat("é", 32), column.Int))), "64 bytes")
	_, err := p.with("schema", strings.Repeat("s", 64)).tryOpen(t.Context())
	wantFatal(t, err, "schema", "63")
}

func TestPostgresViewsNeedNoSearchPath(t *testing.T) {
	p := postgresPlace(t)
	w := p.open(t)
	check(t, ensure(t, w, versioned("dim", number)))
	query(t, w, "INSERT INTO dim VALUES (7, '2000-01-01', '9999-12-31')")
	schema := sqlwarehouse.Quote(p.Settings["schema"].(string))
	wantResult(t, postgresPlace(t).open(t), "SELECT a.n, b.n FROM "+schema+".dim_current a, "+schema+".dim_as_of(now()) b", "7 7")
}

func TestPostgresWideningSparesWhatUsersAdded(t *testing.T) {
	w := postgresPlace(t).open(t)
	check(t, ensure(t, w, versioned("dim", field("n", column.Int))))
	query(t, w, "CREATE VIEW report AS SELECT n FROM dim_current")
	wantFatal(t, ensure(t, w, versioned("dim", number)), "report", "drop")
	wantResult(t, w, "SELECT count(*) FROM report", 0)
}

func TestPostgresReportsInexactTypes(t *testing.T) {
	w := postgresPlace(t).open(t)
	query(t, w, "CREATE TABLE theirs (a varchar(20), b numeric, c numeric(50,2), d json, e numeric(12,2)[], f numeric(12))")
	tables, err := begin(t, w).Tables(t.Context(), "theirs", "Theirs")
	check(t, err)
	var got []string
	for _, c := range tables["theirs"] {
		got = append(got, c.Type.String()+"/"+c.Foreign)
	}
	want := []string{"text/character varying(20)", "text/numeric", "text/numeric(50,2)", "text/json", "text/numeric(12,2)[]", "decimal(12,0)/"}
	if len(tables) != 1 || !slices.Equal(got, want) {
		t.Errorf("got %q among %d tables", got, len(tables))
	}
}

func TestPostgresRefusalsAreFatalAndShowNoPassword(t *testing.T) {
	p := postgresPlace(t)
	good, err := url.Parse(p.Settings["url"].(string))
	check(t, err)
	wrongUser, wrongDatabase := *good, *good
	wrongUser.User, wrongDatabase.Path = url.UserPassword("no_such_user", "SECRET"), "/no_such_database"
	cases := map[string]string{wrongUser.String(): "check the user", wrongDatabase.String(): "create the database"}
	for _, password := range []string{"SECRET%zz", "a@SECRET", "a/SECRET", "a#SECRET", "a?SECRET"} {
		cases["postgres://user:"+password+"@"+good.Host+"/db"] = "percent-encode"
	}
	cases["host=127.0.0.1 password='SECRET"] = "cannot be used"
	for address, remedy := range cases {
		_, err := p.with("url", address).tryOpen(t.Context())
		wantFatal(t, err, remedy)
		if password, _ := good.User.Password(); strings.Contains(err.Error(), "SECRET") || len(password) > 10 && strings.Contains(err.Error(), password) {
			t.Errorf("the error shows a password: %v", err)
		}
	}
}

func TestPostgresReadsOnlyTheStretchOfManyDenseKeys(t *testing.T) {
	t.Parallel()
	w, table := postgresPlace(t).open(t), tableOf("orders", number)
	table.PrimaryKey = []string{number.Name}
	check(t, ensure(t, w, table))
	query(t, w, "INSERT INTO orders SELECT generate_series(-300000, 9999)")
	check(t, commit(t, w, func(tx sdk.Tx) error {
		found, err := sdk.Scanned(t.Context(), tx, "orders", []column.Field{number}, sdk.Matching(numbers(20_000)))
		check(t, err)
		if found.NumRows() != 10_000 {
			t.Errorf("found %d rows", found.NumRows())
		}
		return tx.Ask(t.Context(), "SELECT pg_stat_get_xact_tuples_returned('orders'::regclass) AS scanned", func(rows arrow.RecordBatch) error {
			if answer := column.View(rows.Column(0)).Text(0); answer != `{"scanned":0}` {
				t.Errorf("the table was read: %s", answer)
			}
			return nil
		})
	}))
}
