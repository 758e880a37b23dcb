//go:build cgo

package duckdb

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/starload/starload/plugins/source/database"
	"github.com/starload/starload/plugins/warehouse/duckclient"
	"github.com/starload/starload/plugins/warehouse/sqlwarehouse"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

func open(_ context.Context, env sdk.Env, s Settings) (sdk.Source, error) {
	return database.New(env, s.Settings, database.Driver{
		Name: s.Path, Quote: `"`, UTC: "+00",
		Begin: func(ctx context.Context, zone *time.Location) (database.Session, error) {
			return begin(ctx, env, s, zone)
		},
	}), nil
}

type session struct {
	db   *duckclient.Database
	conn *duckclient.Conn
	dir  string
}

func begin(ctx context.Context, env sdk.Env, settings Settings, zone *time.Location) (_ database.Session, err error) {
	s := &session{dir: env.Dir}
	if s.db, err = openDatabase(env, settings); err != nil {
		return nil, err
	}
	if s.conn, err = s.db.Connect(zone.String()); err != nil {
		s.db.Close()
		return nil, err
	}
	if err := s.conn.Command(ctx, "SET file_search_path = "+duckclient.Literal(env.Dir)+"; BEGIN READ ONLY"); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func openDatabase(env sdk.Env, s Settings) (*duckclient.Database, error) {
	options := duckclient.Options{
		"memory_limit": s.MemoryLimit,
		// DuckDB makes the folder when it needs it, and removes it.
		"temp_directory": filepath.Join(os.TempDir(), "starload-spill-"+rand.Text()),
	}
	if s.Path == "" {
		return duckclient.InMemory(options)
	}
	path, err := filepath.EvalSymlinks(env.Path(s.Path))
	if err != nil {
		return nil, fmt.Errorf("%w; check the source's path", err)
	}
	db, err := duckclient.Share(path, options)
	if errors.Is(err, duckclient.ErrLocked) {
		return nil, sdk.Retry(fmt.Errorf("%w; if it is the warehouse, neither it nor this source can have `isolation: process`", err))
	}
	return db, err
}

func (s *session) Close() {
	s.conn.Close()
	s.db.Close()
}

func (s *session) run(ctx context.Context, query string, read func(*duck.Result) error) error {
	return cmp.Or(s.conn.Run(ctx, sqlwarehouse.Statement{SQL: query}, read), ctx.Err())
}

var (
	asInteger  = database.Column{Class: database.Number, Type: column.BigInt.Type(), Cast: "%s::BIGINT"}
	asDigits   = database.Column{Class: database.Number, Cast: "%s::VARCHAR"}
	asWallTime = database.Column{Class: database.WallTime, Type: column.Timestamp.Type(), Cast: "%s::TIMESTAMP"}
	asJSON     = database.Column{Cast: "to_json(%s)"}
	asText     = database.Column{Cast: "%s::VARCHAR"}
)

// foreign says how the types that are no column type arrive, where that is not asText.
var foreign = map[duck.Type]database.Column{
	duck.TypeTinyInt: asInteger, duck.TypeUTinyInt: asInteger, duck.TypeUSmallInt: asInteger, duck.TypeUInteger: asInteger,
	duck.TypeUBigInt: asDigits, duck.TypeHugeInt: asDigits, duck.TypeUHugeInt: asDigits, duck.TypeFloat: asDigits,
	duck.TypeTimestamp: asWallTime, duck.TypeTimestampS: asWallTime, duck.TypeTimestampMS: asWallTime, duck.TypeTimestampNS: asWallTime,
	duck.TypeStruct: asJSON, duck.TypeList: asJSON, duck.TypeArray: asJSON, duck.TypeMap: asJSON,
}

var classes = map[column.Kind]database.Class{
	column.SmallInt: database.Number, column.Int: database.Number, column.BigInt: database.Number,
	column.Double: database.Number, column.Decimal: database.Number,
	column.Date: database.Date, column.Timestamp: database.Instant,
}

func describe(result *duck.Result) []database.Column {
	columns := make([]database.Column, duck.ColumnCount(result))
	for i := range columns {
		logical := duck.ColumnLogicalType(result, duck.IdxT(i))
		t, known := duckclient.ColumnType(logical)
		switch {
		case !known:
			columns[i] = cmp.Or(foreign[duck.GetTypeId(logical)], asText)
		case t.Kind != column.JSON:
			columns[i] = database.Column{Type: t, Class: classes[t.Kind]}
		}
		columns[i].Name = duck.ColumnName(result, duck.IdxT(i))
		duck.DestroyLogicalType(&logical)
	}
	return columns
}

func (s *session) Describe(ctx context.Context, query string) (columns []database.Column, err error) {
	if query, err = s.anchor(ctx, query); err != nil {
		return nil, err
	}
	err = s.run(ctx, query+" LIMIT 0", func(result *duck.Result) error {
		columns = describe(result)
		return duckclient.EachChunk(result, func(duck.DataChunk) error { return nil })
	})
	return columns, err
}

func (s *session) Query(ctx context.Context, query string, columns []database.Column, yield func([]arrow.Array) error) error {
	query, err := s.anchor(ctx, query)
	if err != nil {
		return err
	}
	fields := make([]column.Field, len(columns))
	for i, c := range columns {
		fields[i] = column.Field{Name: c.Name, Type: c.Type}
	}
	return s.run(ctx, query, func(result *duck.Result) error {
		// A file's types are guessed anew for each statement.
		if !slices.EqualFunc(describe(result), columns, func(got, want database.Column) bool {
			return got.Type == want.Type && (got.Cast == "" || got.Cast == want.Cast)
		}) {
			return sdk.Retry(errors.New("its types changed while it was being read"))
		}
		return duckclient.ReadRows(result, fields, func(rows arrow.RecordBatch) error { return yield(rows.Columns()) })
	})
}
