// Package sqlite is the source that reads an SQLite file. Its driver is SQLite translated to Go, and needs no cgo.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/ncruces/go-sqlite3"

	"github.com/starload/starload/plugins/source/database"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Settings are the plugin's settings.
type Settings struct {
	Path string `setting:"path,required" help:"the database file"`
	database.Settings
}

// Plugin describes the source.
func Plugin() sdk.Plugin {
	return sdk.NewSource("sqlite", "reads a table or a query from an SQLite file",
		func(_ context.Context, env sdk.Env, s Settings) (sdk.Source, error) {
			return database.New(env, s.Settings, database.Driver{
				Name: s.Path, Quote: `"`,
				Begin: func(ctx context.Context, _ *time.Location) (database.Session, error) {
					return begin(ctx, env.Path(s.Path))
				},
			}), nil
		})
}

// lockWait is how long a writer may keep the file to itself before the read fails, to be tried again.
const lockWait = 10 * time.Second

type session struct {
	conn *sqlite3.Conn
	path string
}

func begin(ctx context.Context, path string) (database.Session, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("%w; check the source's path", err)
	}
	s := &session{path: path}
	var err error
	if s.conn, err = sqlite3.OpenFlags(path, sqlite3.OPEN_READONLY); err != nil {
		return nil, s.explain(err)
	}
	s.conn.SetInterrupt(ctx)
	if err := errors.Join(s.conn.BusyTimeout(lockWait), s.conn.Exec("BEGIN")); err != nil {
		s.Close()
		return nil, s.explain(err)
	}
	return s, nil
}

func (s *session) Close() { _ = s.conn.Close() } // nothing was written

func (s *session) explain(err error) error {
	if err == nil {
		return nil
	}
	if err = fmt.Errorf("%s: %w", s.path, err); errors.Is(err, sqlite3.BUSY) {
		return sdk.Retry(err)
	}
	return err
}

func (s *session) prepare(query string, use func(*sqlite3.Stmt) error) error {
	statement, rest, err := s.conn.Prepare(query)
	if err != nil {
		return s.explain(err)
	}
	defer statement.Close()
	if strings.TrimSpace(rest) != "" {
		return errors.New("the query must be one statement")
	}
	return use(statement)
}

var binaryType = regexp.MustCompile(`(?i)BLOB|BINARY|[UG]UID`)

// Describe asks for every value as text, since any column can hold any type, and the pipeline says which it should.
func (s *session) Describe(_ context.Context, query string) (columns []database.Column, err error) {
	err = s.prepare(query, func(statement *sqlite3.Stmt) error {
		for i := range statement.ColumnCount() {
			kind := column.Text
			if binaryType.MatchString(statement.ColumnDeclType(i)) {
				kind = column.Bytes
			}
			columns = append(columns, database.Column{Name: statement.ColumnName(i), Type: kind.Type()})
		}
		return nil
	})
	return columns, err
}

var isoDate = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)

// Classify goes by the least value. Times are ordered by what they mean, because the order of their text depends on
// its offset and on whether it has a T.
func (s *session) Classify(_ context.Context, from, name string) (class database.Class, order string, err error) {
	order = name
	err = s.prepare(fmt.Sprintf("SELECT min(%[1]s) %s WHERE %[1]s <> ''", name, from), func(least *sqlite3.Stmt) error {
		if !least.Step() {
			return s.explain(least.Err())
		}
		switch kind := least.ColumnType(0); {
		case kind == sqlite3.NULL:
			class, order = database.Vacant, "NULL"
		case kind == sqlite3.INTEGER || kind == sqlite3.FLOAT:
			class = database.Number
		case isoDate.Match(least.ColumnRawText(0)):
			class, order = database.TextTime, "unixepoch("+name+", 'subsec')"
		}
		return nil
	})
	return class, order, err
}

func (s *session) Query(_ context.Context, query string, columns []database.Column, yield func([]arrow.Array) error) error {
	return s.prepare(query, func(row *sqlite3.Stmt) error {
		batcher, scratch := database.NewBatcher(columns, yield), make([]byte, 0, 32)
		for row.Step() {
			size := 0
			for i, b := range batcher.Builders {
				var value []byte
				switch row.ColumnType(i) {
				case sqlite3.NULL:
					b.AppendNull()
					continue
				case sqlite3.INTEGER:
					value = strconv.AppendInt(scratch, row.ColumnInt64(i), 10)
				case sqlite3.FLOAT:
					value = strconv.AppendFloat(scratch, row.ColumnFloat(i), 'f', -1, 64)
				case sqlite3.TEXT:
					value = row.ColumnRawText(i)
				default:
					value = row.ColumnRawBlob(i)
				}
				b.AppendBytes(value)
				size += len(value)
			}
			if err := batcher.EndRow(size); err != nil {
				return err
			}
		}
		if err := row.Err(); err != nil {
			return s.explain(err)
		}
		return batcher.Flush()
	})
}
