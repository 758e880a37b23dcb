package pgclient

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/starload/starload/sdk"
)

const (
	protocolViolation = "08P01"
	lockNotAvailable  = "55P03"
	dependentObjects  = "2BP01"
)

// passing lists the SQLSTATEs, and their classes, that a new attempt could get past.
var passing = []string{
	"08",    // the connection failed
	"40",    // a deadlock or a serialization failure
	"25006", // the server is read-only, as an old primary is after a failover
	"25P03", // this process was silent for too long
	"25P04", // the server's transaction_timeout
	"53300", // too many connections
	lockNotAvailable,
	"57P01", "57P02", "57P03", "57P05", // the server is stopping or starting, or ended the session
}

var remedies = map[string]string{
	"28P01":          "check the user and password in the url",
	"28000":          "check the user in the url, and the server's pg_hba.conf",
	"3D000":          "create the database, or correct its name in the url",
	"53300":          "raise the server's max_connections: each dimension and fact may use three",
	dependentObjects: "drop what depends on it, run again, and create that anew",
}

// Explain completes an error from the driver, and marks it if it may pass.
func Explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	server, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		if unreachable(err) {
			return sdk.Retry(fmt.Errorf("no connection to PostgreSQL: %w", err))
		}
		return err
	}
	if server.Detail != "" {
		err = fmt.Errorf("%w: %s", err, strings.TrimSuffix(server.Detail, "."))
	}
	if remedy, ok := remedies[server.Code]; ok {
		err = fmt.Errorf("%w; %s", err, remedy)
	} else if server.Hint != "" {
		err = fmt.Errorf("%w; %s", err, server.Hint)
	}
	if mayPass(server) {
		return sdk.Retry(err)
	}
	return err
}

func mayPass(e *pgconn.PgError) bool {
	if e.Code == protocolViolation { // PgBouncer's one code for all that goes wrong
		return !strings.Contains(e.Message, "authentication failed") && !strings.Contains(e.Message, "no such")
	}
	return slices.ContainsFunc(passing, func(code string) bool { return strings.HasPrefix(e.Code, code) })
}

func unreachable(err error) bool {
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return false
	}
	return errors.As(err, new(net.Error)) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, pgconn.ErrConnClosed) || pgconn.SafeToRetry(err)
}

// LockTimedOut reports whether an error is the end of the wait for a lock.
func LockTimedOut(err error) bool {
	server, ok := errors.AsType[*pgconn.PgError](err)
	return ok && server.Code == lockNotAvailable
}
