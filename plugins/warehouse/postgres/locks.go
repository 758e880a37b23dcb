package postgres

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"time"

	"github.com/starload/starload/plugins/warehouse/pgclient"
	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// A frozen or vanished client loses its transaction, and so its locks, in one of five ways:
//
//   - between statements, by idle_in_transaction_session_timeout, which a live client's heartbeat resets;
//   - while the server writes to it, by tcp_user_timeout;
//   - during a long statement, by client_connection_check_interval, where the server has it;
//   - if its host has gone, by TCP keep-alives;
//   - during a COPY, where the server has no timeout that applies, at the hands of a worker that is kept waiting.
//     A live client ends each COPY within a few beats, so one that is still starved of data at the timeout is frozen.

// beat is how often a live client shows it.
func (w *warehouse) beat() time.Duration { return w.timeout / 5 }

// preamble returns the statement that sets up a transaction.
func (w *warehouse) preamble() sqlwarehouse.Statement {
	return sqlwarehouse.Statement{
		SQL: `SELECT set_config('idle_in_transaction_session_timeout', $1, true), set_config('tcp_user_timeout', $1, true),
			set_config('tcp_keepalives_idle', $2, true), set_config('tcp_keepalives_interval', $2, true),
			set_config('jit', 'off', true), ` + checkClientEvery("$2"),
		Params: sqlwarehouse.Texts(millis(w.timeout), millis(max(w.beat(), time.Second))),
	}
}

// checkClientEvery returns the SQL that has the server end a statement whose client has gone, where it can.
func checkClientEvery(interval string) string {
	return `CASE WHEN version() LIKE '%linux%' AND current_setting('client_connection_check_interval', true) IS NOT NULL
		THEN set_config('client_connection_check_interval', ` + interval + `, true) END`
}

func millis(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) + "ms" }

// lock returns the statement that waits for a lock. Advisory locks belong to the database, so its key has the schema.
func (w *warehouse) lock(l sdk.Lock) sqlwarehouse.Statement {
	sum := sha256.Sum256([]byte("starload\x00" + w.schema + "\x00" + l.Name))
	key := column.View(column.Ints(column.BigInt, int64(binary.BigEndian.Uint64(sum[:]))))
	s := sqlwarehouse.Statement{SQL: "SELECT pg_advisory_xact_lock($1)", Params: []sqlwarehouse.Param{{Values: key}}}
	if l.Shared {
		s.SQL = "SELECT pg_advisory_xact_lock_shared($1)"
	}
	return s
}

// begin starts a session that holds the locks. A waiting statement has a snapshot, which holds back vacuum, so a long
// wait starts afresh from time to time.
func (w *warehouse) begin(ctx context.Context, locks []sdk.Lock) (*session, error) {
	for {
		s, err := w.newSession(ctx)
		if err != nil || len(locks) == 0 {
			return s, err
		}
		s.queue(sqlwarehouse.Statement{
			SQL:    "SELECT set_config('lock_timeout', $1, true), set_config('statement_timeout', '0', true)",
			Params: sqlwarehouse.Texts(millis(w.timeout)),
		})
		for _, l := range locks {
			s.queue(w.lock(l))
		}
		s.queue(sqlwarehouse.Statement{SQL: "SET LOCAL statement_timeout TO DEFAULT"})
		if _, err = s.Exec(ctx, sqlwarehouse.Statement{SQL: "SET LOCAL lock_timeout TO DEFAULT"}); err == nil {
			return s, nil
		}
		s.Rollback()
		if !pgclient.LockTimedOut(err) {
			return nil, err
		}
	}
}

// watch keeps a session alive until it ends, and ends it when the warehouse closes.
func (s *session) watch() {
	ticker := time.NewTicker(s.warehouse.beat())
	defer ticker.Stop()
	var calls int64
	for {
		select {
		case <-s.life.Done():
			s.Rollback()
			return
		case <-ticker.C:
		}
		if s.mu.TryLock() {
			s.heartbeat()
			s.mu.Unlock()
		} else if s.calls.Load() == calls {
			s.warehouse.evict(s.life) // one call has lasted a whole beat
		}
		calls = s.calls.Load()
	}
}

// heartbeat leaves a failure for the session's next call to report.
func (s *session) heartbeat() {
	switch {
	case s.err != nil:
	case s.copy != nil:
		// Ending a COPY may wait for another session, and then the watch must go on.
		go func() { _ = s.do(s.life, s.endCopy) }()
	case s.conn.TxStatus() != 'I':
		// A simple query also drops the portal of the statement before, whose snapshot would hold back vacuum.
		ctx, cancel := context.WithTimeout(s.life, s.warehouse.timeout)
		defer cancel()
		s.err = pgclient.Explain(s.life, s.conn.Exec(ctx, "SELECT").Close())
	}
}

// copyMark begins the text of each COPY, by which evict knows those of this warehouse.
func (w *warehouse) copyMark() string {
	sum := sha256.Sum256([]byte(w.schema))
	return fmt.Sprintf("/* starload %x %s */ ", sum[:8], millis(w.timeout))
}

const evictQuery = `
SELECT pg_terminate_backend(a.pid) FROM pg_catalog.pg_stat_activity a
WHERE a.datname = current_database() AND a.usename = session_user AND starts_with(a.query, $1)
  AND a.state = 'active' AND a.wait_event = 'ClientRead' AND a.query_start < now() - $2::interval`

// evict ends the transactions of this warehouse's workers that froze during a COPY.
func (w *warehouse) evict(life context.Context) {
	ctx, cancel := context.WithTimeout(life, w.timeout)
	defer cancel()
	conn, err := w.pool.Acquire(ctx)
	if err != nil {
		return // the caller's own statement reports an outage
	}
	defer conn.Release()
	params := [][]byte{[]byte(w.copyMark()), []byte(millis(w.timeout))}
	result := conn.Conn().PgConn().ExecParams(ctx, evictQuery, params, nil, nil, nil).Read()
	if result.Err != nil && life.Err() == nil {
		w.log.Warn("cannot look for frozen workers", "error", result.Err)
	} else if len(result.Rows) > 0 {
		w.log.Warn("ended the transactions of frozen workers", "count", len(result.Rows))
	}
}
