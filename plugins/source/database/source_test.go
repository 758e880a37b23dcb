package database_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/plugins/format/formattest"
	"github.com/starload/starload/plugins/source/database/databasetest"
	"github.com/starload/starload/plugins/source/database/sqlite"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// shop is an SQLite file with the table t (at, item, note), and a reader of at and item.
type shop struct {
	*databasetest.Reader
	exec func(statement string, args ...any)
}

func newShop(t testing.TB, values settings.Values) shop {
	dir := t.TempDir()
	conn, err := sqlite3.Open(filepath.Join(dir, "shop.db"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, conn.Close()) })
	values["path"] = "shop.db"
	if values["query"] == nil {
		values["table"] = "t"
	}
	s := shop{databasetest.New(sqlite.Plugin(), dir, values, "at", "item"), func(statement string, args ...any) {
		require.NoError(t, conn.Exec(fmt.Sprintf(statement, args...)))
	}}
	s.exec("PRAGMA synchronous = OFF; CREATE TABLE t (at, item, note)")
	return s
}

func (s shop) insert(rows string) { s.exec("INSERT INTO t (at, item) VALUES %s", rows) }

func (s shop) query(text string) {
	delete(s.Settings, "table")
	s.Settings["query"] = text
}

func TestSettingsAreChecked(t *testing.T) {
	for want, values := range map[string]settings.Values{
		"needs a table or a query":         {"query": " ; "},
		"query: cannot be used with table": {"table": "t", "query": "SELECT 1"},
		"table: must be name or schema":    {"table": `a"b`},
		"overlap: needs a cursor":          {"table": "t", "overlap": "5m"},
		"overlap: must be a time":          {"table": "t", "cursor": "at", "overlap": "-1"},
	} {
		values["path"] = "shop.db"
		_, problems := sqlite.Plugin().Inspect(values)
		require.Len(t, problems, 1, want)
		require.ErrorContains(t, settings.Problems(problems), want)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for _, c := range []struct {
		values settings.Values
		mode   sdk.Mode
		want   string
	}{
		{settings.Values{"cursor": "itme"}, sdk.Append, `the cursor "itme" is not a column; did you mean "item"?`},
		{settings.Values{"cursor": "item"}, sdk.Append, "is not a number, a date or a time"},
		{settings.Values{"cursor": "at", "overlap": "5m"}, sdk.Append, "overlap must be a number"},
		{settings.Values{"cursor": "note", "overlap": "5"}, sdk.Append, "overlap needs a unit"},
		{settings.Values{"cursor": "at"}, sdk.Snapshot, "a snapshot needs every row"},
		{settings.Values{}, sdk.DatedSnapshots, "no dated snapshots"},
		{settings.Values{"query": "SELECT at FROM t"}, sdk.Append, `there is no column item among "at"`},
		{settings.Values{"query": "SELECT at, item FROM t); SELECT (1"}, sdk.Append, "one statement"},
	} {
		s := newShop(t, c.values)
		s.exec("INSERT INTO t VALUES (1, 'a', '2026-01-01')")
		s.Request.Mode = c.mode
		s.Refuse(t, c.want)
	}
}

func TestAQueryMayEndAsPeopleWriteIt(t *testing.T) {
	for _, end := range []string{";", " ;\n\n", " -- all of it", "; -- all of it\n", " WHERE item <> '; --'"} {
		s := newShop(t, settings.Values{"query": "SELECT at, item FROM t" + end})
		s.insert("(1, 'a')")
		s.Expect(t, "1|a")
	}
}

func TestFieldsMatchLooselyAndReachIntoJSON(t *testing.T) {
	s := newShop(t, settings.Values{"query": `SELECT at AS "Order No", item AS doc, 'flat' AS "doc.flat" FROM t`})
	s.insert(`(1, '{"ship": {"city": "Oslo"}, "net": 1.10}'), (2, NULL), (3, '{"net": "much"}')`)
	s.Request.Fields = formattest.Fields("order_no:int", "doc.ship.city", "doc.net:decimal(5,2)", "doc.flat", "absent?")
	s.Expect(t, "1|Oslo|1.10|flat|~", "2|~|~|flat|~", `3|~|~|flat|~ !2 "much" is not a number`)
	require.Equal(t, []string{`{"Order No":"3","doc":"{\"net\": \"much\"}","doc.flat":"flat"}`}, s.Records)
}

func TestAppendingWithoutACursorHappensOnce(t *testing.T) {
	s := newShop(t, settings.Values{})
	s.Expect(t)
	s.insert("(1, 'a'), (1, 'a'), (2, 'b')")
	s.Expect(t, "1|a", "1|a", "2|b")
	s.exec("UPDATE t SET note = 'not read'")
	s.query("SELECT * FROM t ORDER BY at DESC")
	s.Expect(t)
	s.Request.Fields = formattest.Fields("item", "note")
	s.Expect(t)

	s.exec("UPDATE t SET at = 3 - at WHERE rowid > 1")
	s.Refuse(t, "`cursor`", "`key`")
	s.exec("UPDATE t SET at = 3 - at WHERE rowid > 1")
	s.insert("(3, 'c')")
	s.Refuse(t, "its 4 rows are not the 3", "`cursor`", "`key`")

	s.Settings["cursor"] = "at"
	s.Expect(t, "c|~")
	s.Expect(t)
	delete(s.Settings, "cursor")
	s.Expect(t)
}

func TestWithoutACursorAChangedResultIsSentWhole(t *testing.T) {
	for _, mode := range []sdk.Mode{sdk.Merge, sdk.Snapshot} {
		s := newShop(t, settings.Values{})
		s.Request.Mode = mode
		s.insert("(1, 'a'), (2, 'b')")
		s.Expect(t, "1|a", "2|b")
		s.Expect(t)
		s.exec("UPDATE t SET item = 'c' WHERE at = 2")
		s.Expect(t, "1|a", "2|c")
		s.Request.Fields = formattest.Fields("at:decimal(3,1)", "item")
		s.Expect(t, "1.0|a", "2.0|c")

		loads := 0
		s.OnCheckpoint = func(sdk.Positions) error { loads++; return nil }
		s.exec("DELETE FROM t")
		s.Expect(t)
		s.Expect(t)
		require.Equal(t, 1, loads, "an empty result is a load, once")
	}
}

func TestAResultTooLargeToHoldIsReadAgain(t *testing.T) {
	s := newShop(t, settings.Values{"query": "SELECT at, item, hex(zeroblob(20000000)) AS wide FROM t"})
	s.Request.Mode, s.Request.Fields = sdk.Snapshot, formattest.Fields("at", "wide")
	s.Expect(t)
	s.insert("(1, 'a'), (2, 'b')")
	rows, err := s.Read()
	require.NoError(t, err)
	require.Len(t, rows, 2)
}

func TestPollingGoesOnFromEachCheckpoint(t *testing.T) {
	s := newShop(t, settings.Values{"cursor": "at", "poll": time.Millisecond.String()})
	steps, loads := []string{"(1, 'a')", "", "(1, 'a'), (2, 'b')", ""}, 0
	s.OnCheckpoint = func(sdk.Positions) error { loads++; return nil }
	s.OnCaughtUp = func() bool {
		if len(steps) == 0 {
			return false
		}
		if steps[0] != "" {
			s.insert(steps[0])
		}
		steps = steps[1:]
		return true
	}
	s.Expect(t, "1|a", "1|a", "2|b")
	require.Equal(t, 3, loads, "a poll that finds nothing commits nothing")
}

func TestADamagedPositionIsRefused(t *testing.T) {
	for name, text := range map[string]string{"rows": "{", "seen.0": "AAAA"} {
		s := newShop(t, settings.Values{"cursor": "at"})
		s.Request.Positions[name] = text
		s.Refuse(t, "damaged", "`name`")
	}
}
