package authoring_test

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	driver "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/services"
	"github.com/starload/starload/plugins/source/database/mysql"
)

// The names of the keys say nothing, so only their declarations can. @ stands for a prefix of the tables' names.
var shop = []string{
	"create table @stores (name varchar(20), branch varchar(5) primary key, zip varchar(5))",
	"create table @staff (a int, b int, name varchar(20), pin int unique, primary key (a, b))",
	`create table @takings (branch varchar(5), sold_on date, amount decimal(9,2), x int, y int, store_id int,
		primary key (sold_on, branch), foreign key (y, x) references @staff (a, b), foreign key (store_id) references @staff (pin))`,
	"insert into @stores values ('Quay', 'Q', '12345'), ('Hill', 'H', '01234')",
	"insert into @staff values (1, 2, 'Ada', 7), (2, 1, 'Bo', 8)",
	"insert into @takings values ('Q', '2026-01-02', 1.25, 2, 1, 7), ('H', '2026-01-03', 2.50, 1, 2, 7)",
}

func makeShop(t *testing.T, prefix string, exec func(string) error) {
	for _, statement := range shop {
		require.NoError(t, exec(strings.ReplaceAll(statement, "@", prefix)))
	}
}

func execOn(t *testing.T, db *sql.DB) func(string) error {
	t.Cleanup(func() { _ = db.Close() })
	return func(statement string) error {
		_, err := db.Exec(statement)
		return err
	}
}

func expectShop(p *harness.Project, text string) {
	assert.Contains(p.T, text, "key: branch  # the primary key")
	assert.Contains(p.T, text, "key: [sold_on, branch]  # the primary key")
	assert.Contains(p.T, text, `staff_key: {dimension: staff, by: ["y", x]}  # a foreign key`)
	assert.Contains(p.T, text, "# refers to pin in staff, which is not the key there")
	p.Expect("select name, amount, store_id from fact_takings join dim_staff using (staff_key)", "Ada|1.25|7", "Bo|2.50|7")
	p.Expect("select name, zip, day_key, amount from fact_takings join dim_store using (store_key)", "Quay|12345|20260102|1.25", "Hill|01234|20260103|2.50")
}

func TestDraftFromPostgres(t *testing.T) {
	t.Parallel()
	p := harness.Postgres(t)
	db, err := sql.Open("pgx", p.URL)
	require.NoError(t, err)
	exec := execOn(t, db)
	require.NoError(t, exec("create schema "+p.Schema))
	makeShop(t, p.Schema+".", exec)

	address, err := url.Parse(p.URL)
	require.NoError(t, err)
	query := address.Query()
	query.Set("search_path", p.Schema)
	address.RawQuery = query.Encode()
	p.Env = []string{"SOURCE_URL=" + address.String()}
	text := draftAndRun(p, address.String())
	expectShop(p, text)
	if password, has := address.User.Password(); has {
		assert.NotContains(t, text, password)
		assert.Contains(t, text, `url: "${SOURCE_URL}"`)
	}
}

// The tests' database holds other tests' tables, which come and go, so this draft is only read.
func TestDraftFromMySQL(t *testing.T) {
	t.Parallel()
	p, address := harness.DuckDB(t), services.MySQL(t)
	config, err := mysql.Configure(address)
	require.NoError(t, err)
	connector, err := driver.NewConnector(config)
	require.NoError(t, err)
	exec, prefix := execOn(t, sql.OpenDB(connector)), "shop"+strings.ToLower(rand.Text()[:8])+"_"
	t.Cleanup(func() { _ = exec("drop table " + prefix + "takings, " + prefix + "staff, " + prefix + "stores") })
	makeShop(t, prefix, exec)

	text := starload(p, 0, "init", address, "-o", "-").Stdout
	assert.Contains(t, text, "table: "+prefix+"stores\n    key: branch  # the primary key")
	assert.Contains(t, text, `staff, by: ["y", x]}  # a foreign key`)
	assert.Regexp(t, prefix+`takings\n.*\n    key: \[sold_on, branch\].*\n.*\n.*\n +sold_on: date\n +amount: decimal\(18,2\)`, text)
}

func TestDraftFromSQLite(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	conn, err := sqlite3.Open(filepath.Join(p.Dir, "shop.sqlite"))
	require.NoError(t, err)
	makeShop(t, "", conn.Exec)
	require.NoError(t, conn.Close())
	expectShop(p, draftAndRun(p, "shop.sqlite"))
}

func TestDraftFromDuckDB(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	p.Write("shop.yaml", "dimensions: {day: {calendar: {}}}")
	makeShop(t, "", func(statement string) error {
		starload(p, 0, "query", "shop.yaml", statement)
		return nil
	})
	expectShop(p, draftAndRun(p, "shop.duckdb"))
}

func TestInitShowsNoPasswordWhenItFails(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	server, err := url.Parse(services.Postgres(t))
	require.NoError(t, err)
	for _, address := range []string{
		"postgres://nobody:hunter22@" + server.Host + "/none", "postgres://nobody:hunter22@" + server.Host + ":port/none",
		"postgress://nobody:hunter22@" + server.Host + "/none", "postgres://" + server.Host + "/none?user=nobody&password=hunter22",
	} {
		assert.NotContains(t, starload(p, 1, "init", address).Stderr, "hunter22")
	}
}

func TestAForeignKeyMayLeaveOutItsParentsColumns(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	conn, err := sqlite3.Open(filepath.Join(p.Dir, "shop.sqlite"))
	require.NoError(t, err)
	require.NoError(t, conn.Exec(`create table People (n int primary key, name text, boss int references people, person_release text);
		create table orders (id int primary key, placed_on date, buyer int references PEOPLE, seller int references people (N));
		insert into people values (1, 'Ada', null, 'a'), (2, 'Bo', 1, 'b');
		insert into orders values (1, '2026-01-02', 2, 1)`))
	require.NoError(t, conn.Close())
	assert.Regexp(t, "boss: .*would close a circle", draftAndRun(p, "shop.sqlite"))
	p.Expect(`select b.name, s.name, s.source_person_release from fact_orders
		join dim_person b on buyer_key = b.person_key join dim_person s on seller_key = s.person_key`, "Bo|Ada|a")
}
