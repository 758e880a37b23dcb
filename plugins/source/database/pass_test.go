package database_test

import (
	"errors"
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/starload/starload/plugins/format/formattest"
	"github.com/starload/starload/plugins/source/database"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// Rows arrive late, in ties, twice and without a cursor value, while reads crash and settings change.
func TestEveryRowIsLoadedOnce(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	s := newShop(t, settings.Values{"cursor": "at"})
	crash := errors.New("crash")
	rapid.Check(t, func(t *rapid.T) {
		draw := func(label string, least, most int) int { return rapid.IntRange(least, most).Draw(t, label) }
		overlap, high, spaces := draw("overlap", 0, 3), 0, ""
		s.exec("DELETE FROM t; INSERT INTO t VALUES (0, 'first', NULL)")
		s.Settings["overlap"], s.Request.Positions, s.Request.Fields = strconv.Itoa(overlap), sdk.Positions{}, formattest.Fields("at", "item")
		s.query("SELECT * FROM t")
		want, got := []string{"0|first"}, []string{}
		read := func(checkpoints int) {
			batchRows, checkpointRows := draw("batch", 1, 4), draw("checkpoint", 1, 4)
			s.Prepare = func(source sdk.Source) { database.Shrink(source, batchRows, checkpointRows) }
			s.OnCheckpoint = func(sdk.Positions) error {
				if checkpoints--; checkpoints < 0 {
					return crash
				}
				return nil
			}
			rows, err := s.Read()
			if !errors.Is(err, crash) {
				require.NoError(t, err)
			}
			for _, row := range rows {
				got = append(got, strings.TrimSuffix(row, "|~"))
			}
		}
		for range draw("rounds", 1, 8) {
			for range draw("rows", 0, 8) {
				at, item := high+draw("step", -overlap, 2), "abc"[draw("item", 0, 2):][:1]
				if draw("null", 0, 7) == 7 {
					s.insert("(NULL, '" + item + "')")
					want = append(want, "~|"+item)
					continue
				}
				s.insert(fmt.Sprintf("(%d, '%s')", at, item))
				want, high = append(want, fmt.Sprint(at, "|", item)), max(high, at)
			}
			switch draw("change", 0, 5) {
			case 3:
				spaces += " "
				s.query("SELECT * " + spaces + "FROM t")
			case 4:
				s.Request.Fields = formattest.Fields("at", "item", "note")
			case 5:
				s.Request.Fields = formattest.Fields("at", "item")
			}
			read(draw("checkpoints", 0, 6))
		}
		read(1000)
		require.ElementsMatch(t, want, got)
	})
}

func TestTheWindowStaysSmall(t *testing.T) {
	const rows = 50_000
	s := newShop(t, settings.Values{"cursor": "at"})
	s.exec("WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) INSERT INTO t (at, item) SELECT '2026-01-01', i FROM n", rows)
	size := func(positions sdk.Positions) (bytes int) {
		for _, value := range positions {
			bytes += len(value)
		}
		return bytes
	}
	written := 0
	s.OnCheckpoint = func(moved sdk.Positions) error { written = size(moved); return nil }
	loaded, err := s.Read()
	require.NoError(t, err)
	require.Len(t, loaded, rows)
	require.Less(t, size(s.Request.Positions), 13*rows)

	s.insert("('2026-01-01', 'late')")
	s.Expect(t, "2026-01-01|late")
	require.Less(t, written, 26_000, "a new row rewrites one page")

	s.insert("('2026-01-02', 'next')")
	s.Expect(t, "2026-01-02|next")
	require.Less(t, size(s.Request.Positions), 300)
}

func TestARowFromTheFutureHidesNoOthers(t *testing.T) {
	s := newShop(t, settings.Values{"cursor": "at"})
	s.insert("('2020-01-01 10:00', 'a'), ('9000-01-01 00:00', 'typo')")
	s.Expect(t, "2020-01-01 10:00|a", "9000-01-01 00:00|typo")
	s.insert("('2020-01-01 10:01', 'b')")
	s.Expect(t, "2020-01-01 10:01|b")
}

func TestWallTimesMayGoBackWithTheClocks(t *testing.T) {
	s := newShop(t, settings.Values{"cursor": "at"})
	zone, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	s.Request.Timezone = zone
	s.insert("('2020-10-25 02:59', 'summer')")
	s.Expect(t, "2020-10-25 02:59|summer")
	s.insert("('2020-10-25 02:01', 'winter')")
	s.Expect(t, "2020-10-25 02:01|winter")
}

func TestTextTimesAreOrderedByTheirMeaning(t *testing.T) {
	s := newShop(t, settings.Values{"cursor": "at"})
	s.insert("('2020-01-01T10:00:00.5+02:00', 'a'), ('', 'blank')")
	s.Expect(t, "2020-01-01T10:00:00.5+02:00|a", "~|blank")
	s.insert("('2020-01-01 09:00:00', 'b'), ('soon', 'c')")
	s.Expect(t, "2020-01-01 09:00:00|b", "soon|c")
	s.Expect(t)
}

func TestNumbersOfAnyKindAreCursors(t *testing.T) {
	s := newShop(t, settings.Values{"cursor": "at"})
	s.insert("(1.2, 'a'), (1.6, 'b'), ('stray', 'c')")
	s.Expect(t, "1.2|a", "1.6|b", "stray|c")
	s.insert("(1.6, 'd'), (9007199254740993, 'e')")
	s.Expect(t, "1.6|d", "9007199254740993|e")
	s.insert("(9007199254740993, 'f')")
	s.Expect(t, "9007199254740993|f")
}

func TestAnUpdatedRowIsNeverAppendedAgain(t *testing.T) {
	s := newShop(t, settings.Values{"cursor": "at", "overlap": "10"})
	s.insert("(1, 'a'), (2, 'b'), (2, 'c'), (NULL, 'open')")
	s.Expect(t, "1|a", "2|b", "2|c", "~|open")

	s.exec("UPDATE t SET note = 'not read'; UPDATE t SET item = 'A' WHERE at = 1; UPDATE t SET at = 3 WHERE at IS NULL")
	s.insert("(NULL, 'other'), (4, 'd')")
	s.Expect(t, "~|other", "4|d")
	require.Contains(t, s.Log.String(), "a row has changed")
	s.insert("(1, 'late'), (NULL, 'open')")
	s.Expect(t, "1|late", "~|open")

	s.exec("UPDATE t SET item = 'B' WHERE item = 'b'")
	s.Refuse(t, "rows with at 2 have changed", "`key`")
	s.Request.Mode = sdk.Merge
	s.Expect(t, "2|B")
	s.exec("UPDATE t SET item = 'b' WHERE item = 'B'")
	s.Expect(t, "2|b")
}

func TestTheOnlyRowOfADayIsNotTakenForItsSuccessor(t *testing.T) {
	s := newShop(t, settings.Values{"cursor": "at"})
	s.insert("('2020-01-01', 'cancelled')")
	s.Expect(t, "2020-01-01|cancelled")
	s.exec("DELETE FROM t")
	s.insert("('2020-01-01', 'new')")
	s.Refuse(t, "have changed", "`key`")
}

func TestARefilledTableRepeatsNothing(t *testing.T) {
	s := newShop(t, settings.Values{"cursor": "at"})
	s.insert("(1, 'a'), (2, 'b')")
	s.Expect(t, "1|a", "2|b")
	s.exec("DELETE FROM t")
	s.Expect(t)
	s.insert("(1, 'a')")
	s.Expect(t)
	require.Contains(t, s.Log.String(), "the last rows that were loaded are gone")
	s.insert("(2, 'b'), (3, 'c')")
	s.Expect(t, "3|c")
}

func TestAWiderOverlapRepeatsNothing(t *testing.T) {
	s := newShop(t, settings.Values{"cursor": "at"})
	s.insert("(1, 'a'), (5, 'b')")
	s.Expect(t, "1|a", "5|b")
	s.Settings["overlap"] = "10"
	s.insert("(9, 'c')")
	s.Expect(t, "9|c")
	s.insert("(6, 'late')")
	s.Expect(t, "6|late")
}

func TestChangedSettingsMustLeadToTheSameRows(t *testing.T) {
	s := newShop(t, settings.Values{"cursor": "at", "query": "SELECT *, rowid AS id, -at AS falling FROM t WHERE item <> 'x'"})
	s.insert("(1, 'a'), (2, 'x'), (3, 'b')")
	s.Expect(t, "1|a", "3|b")
	s.insert("(4, 'c')")

	s.Settings["cursor"] = "falling"
	s.Refuse(t, "has changed", "the 2 rows", "`name`", "up to at 3")
	s.Settings["cursor"] = "id"
	s.Expect(t, "4|c")
	s.query("SELECT *, rowid AS id FROM t")
	s.Refuse(t, "has changed")
	s.query("SELECT *, rowid AS id FROM t WHERE at > 2")
	s.Refuse(t, "has changed")

	s.Request.Mode = sdk.Merge
	s.Expect(t, "3|b", "4|c")
	s.Expect(t)
}
