// Package postgres is the PostgreSQL warehouse. It keeps no state on a connection beyond a transaction, so it also
// works behind PgBouncer.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/starload/starload/plugins/warehouse/pgclient"
	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// Settings are the plugin's settings.
type Settings struct {
	URL     string        `setting:"url,required,secret" help:"the database, as postgres://user:password@host:5432/name"`
	Schema  string        `default:"public" help:"the schema that holds the tables; created if it is missing"`
	Timeout time.Duration `default:"25s" help:"how long a frozen or vanished worker keeps its locks"`
}

// Validate checks what can be checked without the server.
func (s Settings) Validate() []settings.Problem {
	var problems []settings.Problem
	if s.Schema == "" || len(s.Schema) > maxName {
		problems = append(problems, settings.Problem{Path: []string{"schema"}, Message: fmt.Sprintf("must have 1 to %d bytes", maxName)})
	}
	if s.Timeout < time.Second || s.Timeout > 24*time.Hour {
		problems = append(problems, settings.Problem{Path: []string{"timeout"}, Message: "must be from 1s to 24h"})
	}
	return problems
}

// Plugin describes the warehouse.
func Plugin() sdk.Plugin {
	return sdk.NewWarehouse("postgres", "A schema in a PostgreSQL database", open)
}

type warehouse struct {
	pool    *pgxpool.Pool
	schema  string
	dialect *sqlwarehouse.Dialect
	timeout time.Duration
	log     *slog.Logger

	lacksSchema bool // in a dry run, so each transaction makes its own

	alive context.Context // ends at Close
	close context.CancelFunc
}

func open(ctx context.Context, env sdk.Env, s Settings) (sdk.Warehouse, error) {
	config, err := pgclient.Configure(s.URL)
	if err != nil {
		return nil, err
	}
	// Transactions wait for each other, so a limit on connections would be a deadlock. The server's is a clear error.
	config.MaxConns = math.MaxInt32
	config.MaxConnIdleTime = time.Minute
	w := &warehouse{schema: s.Schema, dialect: newDialect(s.Schema), timeout: s.Timeout, log: env.Log}
	w.alive, w.close = context.WithCancel(context.Background())
	if w.pool, err = pgxpool.NewWithConfig(w.alive, config); err != nil {
		w.close()
		return nil, err
	}
	if err := w.createSchema(ctx, env.DryRun); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// createSchema looks before it creates, because IF NOT EXISTS needs the right to create even if there is nothing to do.
func (w *warehouse) createSchema(ctx context.Context, dryRun bool) error {
	s, err := w.begin(ctx, nil)
	if err != nil {
		return err
	}
	defer s.Rollback()
	found, err := s.Exec(ctx, sqlwarehouse.Statement{
		SQL: "SELECT FROM pg_catalog.pg_namespace WHERE nspname = $1", Params: sqlwarehouse.Texts(w.schema),
	})
	if w.lacksSchema = found == 0 && dryRun; err != nil || found > 0 || dryRun {
		return err
	}
	w.queueSchema(s)
	if err := s.Commit(ctx); err != nil {
		return fmt.Errorf("creating the schema %s: %w", w.schema, err)
	}
	return nil
}

func (w *warehouse) queueSchema(s *session) {
	s.queue(w.lock(sdk.Lock{}))
	s.queue(sqlwarehouse.Statement{SQL: "CREATE SCHEMA IF NOT EXISTS " + w.dialect.Schema})
}

func (w *warehouse) Begin(ctx context.Context, locks ...sdk.Lock) (sdk.Tx, error) {
	s, err := w.begin(ctx, locks)
	if err != nil {
		return nil, err
	}
	if w.lacksSchema {
		w.queueSchema(s)
	}
	return sqlwarehouse.NewTx(w.dialect, s), nil
}

// Close rolls back the transactions that are still open.
func (w *warehouse) Close() error {
	w.close()
	w.pool.Close()
	return nil
}
