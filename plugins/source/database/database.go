// Package database is the source that reads a table or a query, whole or by a cursor. Each kind of database adds a
// [Driver], in a package below this one.
package database

import (
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk/column"
)

// Driver reaches one database.
type Driver struct {
	// Name tells the database from others that may have the same tables. It holds no secret.
	Name string
	// Begin connects, for one reading. Times that the query itself converts should be in zone.
	Begin func(ctx context.Context, zone *time.Location) (Session, error)

	Quote      string // the mark around a name
	UTC        string // ends the literal of an instant in UTC
	LosesOrder bool   // a subquery's ORDER BY is ignored
}

// Session is a connection in a read-only transaction. Its errors are marked if they may pass.
// After one, including one from yield, it is only closed.
type Session interface {
	// Describe returns the columns of a query without running it.
	Describe(ctx context.Context, query string) ([]Column, error)
	// Query streams a result of the given columns, in batches that are not empty.
	Query(ctx context.Context, query string, columns []Column, yield func([]arrow.Array) error) error
	Close()
}

// Classifier is a session whose columns have no types, so that only their values say how they are ordered.
type Classifier interface {
	// Classify returns the class of a column in a FROM clause, and the SQL that orders it.
	Classify(ctx context.Context, from, column string) (class Class, order string, err error)
}

// Column is a column of a result.
type Column struct {
	Name  string
	Type  column.Type // in which it arrives, unchecked; Text for all that has no exact column type
	Class Class
	Cast  string // the SQL that gives it that type, with %s for the column; empty if none is needed
}

// Class says what a column's values are, whether they arrive typed or as text.
type Class string

// The classes. All but Other can be a cursor.
const (
	Other    Class = ""
	Number   Class = "number"
	Date     Class = "date"
	WallTime Class = "wall time"
	Instant  Class = "instant"
	// TextTime is times as text, which SQL orders by their seconds since 1970.
	TextTime Class = "text time"
	// Vacant is an untyped column that has no values yet.
	Vacant Class = "vacant"
)
