// Package pgclient holds what the PostgreSQL warehouse and source share: how to connect, what errors mean, and the
// binary forms of values.
package pgclient

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Configure reads a URL. Its error never shows the password.
func Configure(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil || splitPassword(url) {
		// The parser's own message quotes the URL, and masks the password only if it can find it.
		return nil, errors.New("the PostgreSQL url cannot be used: write postgres://user:password@host:5432/name, " +
			"percent-encode any of @ : / ? # % in the password, and check its options and the files that they name")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	// PgBouncer carries these four from one server connection to the next.
	params := config.ConnConfig.RuntimeParams
	params["client_encoding"], params["DateStyle"], params["TimeZone"] = "UTF8", "ISO", "UTC"
	if params["application_name"] == "" {
		params["application_name"] = "starload"
	}
	return config, nil
}

// Close closes a connection. If a statement was given up, it waits until the server has been told to cancel that,
// which would otherwise run on after the process has ended.
func Close(ctx context.Context, conn *pgconn.PgConn) {
	_ = conn.Close(ctx) // it is closed either way
	<-conn.CleanupDone()
}

var lateAt = regexp.MustCompile(`^postgres(?:ql)?://(?:[^@/?#]*@[^?]*@|[^@/?#]*(?:[/#][^?]*|\?[^=]*)@)`)

// splitPassword reports whether a URL seems to have a delimiter inside its password. Part of the password would be
// taken for a host or database, and show in errors.
func splitPassword(url string) bool { return lateAt.MatchString(url) }
