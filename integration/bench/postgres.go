package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/starload/starload/integration/harness"
)

// postgres gives each site a database on one server.
type postgres struct {
	url    url.URL
	config *pgx.ConnConfig
	prefix string // of the databases that belong to one .bench folder
}

func newPostgres(address, home string) (*postgres, error) {
	parsed, urlErr := url.Parse(address)
	config, configErr := pgx.ParseConfig(address)
	if urlErr != nil || configErr != nil || parsed.Scheme == "" { // their messages may quote the password
		return nil, errors.New("STARLOAD_TEST_POSTGRES must be a postgres:// URL: `go tool task services:up` prints one")
	}
	return &postgres{*parsed, config, "starload_bench_" + digest([]byte(home)) + "_"}, nil
}

func (*postgres) name() string { return "postgres" }

func (p *postgres) database(s *site) string { return p.prefix + digest([]byte(s.dir)) }

// connect opens a site's database, or for nil the one in the server's URL.
func (p *postgres) connect(ctx context.Context, s *site) (*pgx.Conn, error) {
	config := p.config.Copy()
	if s != nil {
		config.Database = p.database(s)
	}
	return pgx.ConnectConfig(ctx, config)
}

// sql runs a statement where connect says, and returns its first column.
func (p *postgres) sql(ctx context.Context, s *site, statement string, args ...any) ([]string, error) {
	conn, err := p.connect(ctx, s)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	rows, _ := conn.Query(ctx, statement, args...) // the rows carry the error
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// create copies files, which is quick and ends with a checkpoint, so every contender starts just after one.
func (p *postgres) create(ctx context.Context, s, from *site) error {
	template := "template0"
	if from != nil {
		template = p.database(from)
	}
	if _, err := p.sql(ctx, nil, "CREATE DATABASE "+p.database(s)+" STRATEGY file_copy TEMPLATE "+template); err != nil {
		return err
	}
	if from != nil {
		return nil
	}
	// The answers use DuckDB's name for it.
	_, err := p.sql(ctx, s, "CREATE FUNCTION hash(text) RETURNS bigint IMMUTABLE PARALLEL SAFE RETURN hashtext($1)")
	return err
}

func (p *postgres) move(ctx context.Context, from, to *site) error {
	if _, err := p.sql(ctx, from, "VACUUM ANALYZE"); err != nil {
		return err
	}
	_, err := p.sql(ctx, nil, "ALTER DATABASE "+p.database(from)+" RENAME TO "+p.database(to))
	return err
}

func (p *postgres) startingWith(ctx context.Context, prefix string) ([]string, error) {
	return p.sql(ctx, nil, "SELECT datname FROM pg_database WHERE starts_with(datname, $1)", prefix)
}

func (p *postgres) exists(ctx context.Context, s *site) (bool, error) {
	found, err := p.startingWith(ctx, p.database(s))
	return len(found) > 0, err
}

func (p *postgres) drop(ctx context.Context, s *site) error { return p.dropAll(ctx, p.database(s)) }

func (p *postgres) dropAll(ctx context.Context, prefix string) error {
	found, err := p.startingWith(ctx, prefix)
	for _, database := range found {
		_, dropErr := p.sql(ctx, nil, "DROP DATABASE "+pgx.Identifier{database}.Sanitize()+" (FORCE)")
		err = errors.Join(err, dropErr)
	}
	return err
}

func (*postgres) block() string { return `{plugin: postgres, url: "${BENCH_URL}"}` }

func (p *postgres) environment(s *site) []string {
	address := p.url
	address.Path = "/" + p.database(s)
	return []string{
		"BENCH_URL=" + address.String(), "PGDATABASE=" + p.database(s), "PGHOST=" + p.config.Host,
		"PGPORT=" + strconv.Itoa(int(p.config.Port)), "PGUSER=" + p.config.User, "PGPASSWORD=" + p.config.Password, "PGTZ=UTC",
	}
}

func (*postgres) run(_ context.Context, _ *site, paths []string) ([]string, error) {
	for _, candidate := range []string{"psql", filepath.Join(harness.Root(), ".services/conda/postgresql/bin/psql")} {
		if psql, err := exec.LookPath(candidate); err == nil {
			command := []string{psql, "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1"}
			for _, path := range paths {
				command = append(command, "--file="+path)
			}
			return command, nil
		}
	}
	return nil, errors.New("psql is not on the PATH: install PostgreSQL's client")
}

// roomy lets a session join and sort in memory.
const roomy = "PGOPTIONS=-c work_mem=1GB -c temp_buffers=2GB -c jit=off"

func (p *postgres) query(ctx context.Context, s *site, paths []string) (string, error) {
	if _, err := p.sql(ctx, s, "ANALYZE"); err != nil {
		return "", err
	}
	command, err := p.run(ctx, s, paths)
	if err != nil {
		return "", err
	}
	cmd := s.command(ctx, command)
	cmd.Env = append(cmd.Env, roomy)
	return output(cmd)
}

func (p *postgres) describe(ctx context.Context) (string, error) {
	settings, err := p.sql(ctx, nil, `SELECT current_setting(name)
		FROM unnest('{server_version,shared_buffers,max_wal_size,fsync,synchronous_commit}'::text[]) AS name`)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s, shared_buffers %s, max_wal_size %s, fsync %s, synchronous_commit %s",
		settings[0], settings[1], settings[2], settings[3], settings[4]), nil
}
