// Package postgres is the source that reads from PostgreSQL.
package postgres

import (
	"context"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/starload/starload/plugins/source/database"
	"github.com/starload/starload/plugins/warehouse/pgclient"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Settings are the plugin's settings.
type Settings struct {
	URL string `setting:"url,required,secret" help:"the database, as postgres://user:password@host:5432/name"`
	database.Settings
}

// Plugin describes the source.
func Plugin() sdk.Plugin {
	return sdk.NewSource("postgres", "reads a table or a query from PostgreSQL", open)
}

func open(_ context.Context, env sdk.Env, s Settings) (sdk.Source, error) {
	pool, err := pgclient.Configure(s.URL)
	if err != nil {
		return nil, err
	}
	config := &pool.ConnConfig.Config
	return database.New(env, s.Settings, database.Driver{
		Name: config.Database, Quote: `"`, UTC: "+00",
		Begin: func(ctx context.Context, zone *time.Location) (database.Session, error) {
			return begin(ctx, config, zone)
		},
	}), nil
}

type session struct{ conn *pgconn.PgConn }

func begin(ctx context.Context, config *pgconn.Config, zone *time.Location) (database.Session, error) {
	conn, err := pgconn.ConnectConfig(ctx, config.Copy())
	if err != nil {
		return nil, pgclient.Explain(ctx, err)
	}
	s, setup := session{conn}, &pgconn.Batch{}
	setup.ExecParams("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY", nil, nil, nil, nil)
	// A scan that joins another in the middle would give a table's rows in a different order each time.
	setup.ExecParams(`SELECT set_config('TimeZone', $1, true), set_config('extra_float_digits', '3', true),
		set_config('synchronize_seqscans', 'off', true)`, [][]byte{[]byte(zone.String())}, nil, nil, nil)
	if err := conn.ExecBatch(ctx, setup).Close(); err != nil {
		s.Close()
		return nil, pgclient.Explain(ctx, err)
	}
	return s, nil
}

// Close ends the transaction first, so that a pooler can use its connection again.
func (s session) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if !s.conn.IsBusy() {
		_ = s.conn.Exec(ctx, "ROLLBACK").Close()
	}
	pgclient.Close(ctx, s.conn)
}

const moneyOID = 790

// types holds the types whose values rise, and those that do not arrive as the kind with the same OID.
var types = map[uint32]database.Column{
	pgtype.Int2OID:        {Class: database.Number, Type: column.SmallInt.Type()},
	pgtype.Int4OID:        {Class: database.Number, Type: column.Int.Type()},
	pgtype.Int8OID:        {Class: database.Number, Type: column.BigInt.Type()},
	pgtype.Float8OID:      {Class: database.Number, Type: column.Double.Type()},
	pgtype.DateOID:        {Class: database.Date, Type: column.Date.Type()},
	pgtype.TimestampOID:   {Class: database.WallTime, Type: column.Timestamp.Type()},
	pgtype.TimestamptzOID: {Class: database.Instant, Type: column.Timestamp.Type()},

	// As text: a numeric may have any number of digits, or be NaN, and a real's 0.1 is no double's 0.1.
	pgtype.NumericOID: {Class: database.Number},
	pgtype.Float4OID:  {Class: database.Number},
	pgtype.JSONBOID:   {},
	moneyOID:          {Cast: "%s::numeric"},
}

func (s session) Describe(ctx context.Context, query string) ([]database.Column, error) {
	described, err := s.conn.Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, pgclient.Explain(ctx, err)
	}
	columns := make([]database.Column, len(described.Fields))
	for i, f := range described.Fields {
		c, listed := types[f.DataTypeOID]
		if kind := slices.Index(pgclient.OIDs[:], f.DataTypeOID); !listed && kind >= 0 {
			c.Type = column.Kind(kind).Type()
		}
		c.Name = f.Name
		columns[i] = c
	}
	return columns, nil
}

// Query relies on the locks that Describe took to keep the types as they were.
func (s session) Query(ctx context.Context, query string, columns []database.Column, yield func([]arrow.Array) error) error {
	formats := make([]int16, len(columns))
	for i, c := range columns {
		if c.Type.Kind != column.Text {
			formats[i] = pgtype.BinaryFormatCode
		}
	}
	result, batcher := s.conn.ExecParams(ctx, query, nil, nil, nil, formats), database.NewBatcher(columns, yield)
	for result.NextRow() {
		size := 0
		for i, value := range result.Values() {
			pgclient.Decode(batcher.Builders[i], columns[i].Type.Kind, value)
			size += len(value)
		}
		if err := batcher.EndRow(size); err != nil {
			return err
		}
	}
	if _, err := result.Close(); err != nil {
		return pgclient.Explain(ctx, err)
	}
	return batcher.Flush()
}
