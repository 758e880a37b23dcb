// Package databases_test reads real databases through the binary.
package databases_test

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	gomysql "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib" // for database/sql
	_ "github.com/ncruces/go-sqlite3/driver"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/services"
	"github.com/starload/starload/plugins/source/database/mysql"
)

// shop is an empty database, and a project that reads it into PostgreSQL, which can be queried while a stream runs.
type shop struct {
	*harness.Project
	plugin  string
	block   string // the settings that lead to it
	instant string // its type for one
	db      *sql.DB
	duck    *harness.Project // in place of db: one whose warehouse is the database
}

func newShop(t *testing.T, plugin string) *shop {
	s := &shop{Project: harness.Postgres(t), plugin: plugin, instant: "timestamptz"}
	name := "shop_" + strings.ToLower(rand.Text()[:12])
	switch plugin {
	case "postgres":
		address := edit(t, services.Postgres(t), func(u *url.URL) {
			options := u.Query()
			options.Set("search_path", name)
			options.Set("timezone", "UTC")
			u.RawQuery = options.Encode()
		})
		s.open("pgx", address)
		s.exec("CREATE SCHEMA " + name)
		t.Cleanup(func() { harness.DropSchema(address, name) })
		s.block = fmt.Sprintf("url: %q", address)
	case "mysql":
		s.open("mysql", mysqlDSN(t, services.MySQL(t)))
		s.exec("CREATE DATABASE " + name)
		server := s.db
		t.Cleanup(func() { _, _ = server.Exec("DROP DATABASE " + name) })
		address := edit(t, services.MySQL(t), func(u *url.URL) { u.Path = "/" + name })
		s.open("mysql", mysqlDSN(t, address))
		s.block, s.instant = fmt.Sprintf("url: %q", address), "timestamp(6) NULL"
	case "sqlite":
		s.open("sqlite3", "file:"+filepath.Join(s.Dir, "shop.db")+"?_pragma=busy_timeout(60000)&_pragma=synchronous(off)")
		s.block = "path: shop.db"
	case "duckdb":
		s.duck = harness.DuckDB(t)
		s.duck.Pipeline("dimensions: {day: {calendar: {}}}")
		s.block = fmt.Sprintf("path: %q", filepath.Join(s.duck.Dir, "test.duckdb"))
	}
	return s
}

var all, servers = []string{"postgres", "mysql", "sqlite", "duckdb"}, []string{"postgres", "mysql"}

// each runs a test on a new database of each kind, side by side.
func each(t *testing.T, plugins []string, test func(t *testing.T, s *shop)) {
	t.Parallel()
	for _, plugin := range plugins {
		t.Run(plugin, func(t *testing.T) {
			t.Parallel()
			test(t, newShop(t, plugin))
		})
	}
}

func edit(t testing.TB, address string, change func(*url.URL)) string {
	u, err := url.Parse(address)
	require.NoError(t, err)
	change(u)
	return u.String()
}

func mysqlDSN(t *testing.T, address string) string {
	config, err := mysql.Configure(address)
	require.NoError(t, err)
	config.MultiStatements, config.Params = true, map[string]string{"time_zone": "'+00:00'", "sql_mode": "'ANSI_QUOTES'"}
	require.NoError(t, config.Apply(gomysql.Charset("utf8mb4", "")))
	return config.FormatDSN()
}

func (s *shop) open(driver, address string) {
	db, err := sql.Open(driver, address)
	require.NoError(s.T, err)
	s.T.Cleanup(func() { _ = db.Close() })
	s.db = db
}

// exec runs statements, in which times are UTC.
func (s *shop) exec(statements string) {
	s.T.Helper()
	if s.duck == nil {
		_, err := s.db.Exec(statements)
		require.NoError(s.T, err, statements)
		return
	}
	s.Eventually("the source lets go of the file", func() bool {
		result := s.duck.Start("query", statements).Wait()
		require.True(s.T, result.Status == 0 || strings.Contains(result.Stderr, "in use by another process"), result.Stderr)
		return result.Status == 0
	})
}

// pipeline writes the pipeline file, in which SHOP stands for the settings that lead to the database.
func (s *shop) pipeline(text string) {
	s.Pipeline(strings.ReplaceAll(text, "SHOP", "plugin: "+s.plugin+", "+s.block))
}

// await waits until a stream has made a query give one row.
func await(p *harness.Project, run *harness.Process, query, want string) {
	p.T.Helper()
	p.Eventually(query+" gives "+want, func() bool {
		select {
		case <-run.Ended():
			p.T.Fatalf("the run has ended:\n%s", run.Log())
		default:
		}
		return strings.Join(harness.Rows(p.Start("query", "--csv", "--set", "isolation=none", query).Wait().Stdout), "\n") == want
	})
}
