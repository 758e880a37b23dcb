package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// warehouse keeps a database for each site.
type warehouse interface {
	name() string

	// create gives a site a copy of another's database, all on disk, or an empty one if from is nil.
	create(ctx context.Context, s, from *site) error
	// move hands a database over to the site that is about to take its folder, and leaves it no upkeep to do.
	move(ctx context.Context, from, to *site) error
	exists(ctx context.Context, s *site) (bool, error)
	drop(ctx context.Context, s *site) error

	// block is the site's database as a pipeline file names it, and environment as the peers find it.
	block() string
	environment(s *site) []string
	// run returns the command that runs files of SQL in the warehouse's own client.
	run(ctx context.Context, s *site, paths []string) ([]string, error)
	// query runs files of SQL that end in a query of one row, and returns its values joined by |.
	query(ctx context.Context, s *site, paths []string) (string, error)
}

// duckDB is a file in the site's folder, which is copied, moved and removed with it.
type duckDB struct{}

const duckDBFile = "warehouse.duckdb"

func (duckDB) name() string { return "duckdb" }

// create flushes the copy, or the contender's first commit would pay for that.
func (duckDB) create(_ context.Context, s, _ *site) error {
	copied, err := os.Open(filepath.Join(s.dir, duckDBFile))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(copied.Sync(), copied.Close())
}

func (duckDB) move(context.Context, *site, *site) error    { return nil }
func (duckDB) exists(context.Context, *site) (bool, error) { return true, nil }
func (duckDB) drop(context.Context, *site) error           { return nil }
func (duckDB) block() string                               { return "{plugin: duckdb, path: " + duckDBFile + "}" }
func (duckDB) environment(*site) []string                  { return nil }

func (duckDB) run(ctx context.Context, s *site, paths []string) ([]string, error) {
	programs, err := s.python(ctx, "sql")
	return append([]string{filepath.Join(programs, "python"), s.peer("duckdb_sql.py"), duckDBFile}, paths...), err
}

// query uses the DuckDB that Starload links, which needs no installing. Any pipeline will do to name the file.
func (duckDB) query(ctx context.Context, s *site, paths []string) (string, error) {
	var statements []byte
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		statements = append(statements, text...)
	}
	table, err := output(s.command(ctx, []string{
		s.binary, "query", "--csv", "--set", "warehouse={plugin: duckdb}", "--set", "warehouse.path=" + filepath.Join(s.dir, duckDBFile),
		"--", s.script(starPipeline), string(statements),
	}))
	_, row, _ := strings.Cut(table, "\n")
	return strings.ReplaceAll(row, ",", "|"), err
}
