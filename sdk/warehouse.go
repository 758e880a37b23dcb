package sdk

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk/column"
)

// Warehouse stores the star and all of the engine's state. It is safe for concurrent use, and the engine holds
// several transactions open at once. Errors that a new attempt could get past are marked with [Retry].
type Warehouse interface {
	// Begin waits for the locks, in order, and then starts a transaction that holds them to its end. The transaction
	// sees at least what was committed before it had them. Its context covers only the wait.
	//
	// A transaction may stay idle for as long as its process runs, but one whose process has died or frozen must
	// lose its locks.
	Begin(ctx context.Context, locks ...Lock) (Tx, error)
	// Query runs a user's SQL. It yields the result's rows, or one empty batch if it has columns and no rows.
	// Values of a type that is no column type come as text.
	Query(ctx context.Context, sql string, yield func(arrow.RecordBatch) error) error
}

// Lock is a name that every process on the warehouse agrees on.
type Lock struct {
	Name   string
	Shared bool
}

// Tx is a transaction. Calls come one at a time, never from inside a yield, and each sees the writes before it.
// A write may be buffered, and its error returned by a later call. After an error only Rollback is called.
type Tx interface {
	// Tables returns the columns, in order, of those of the named tables that exist.
	Tables(ctx context.Context, names ...string) (map[string][]StoredColumn, error)
	// Ensure creates a table, or adds the columns and indexes that it lacks and widens those whose type differs.
	// It leaves other columns alone.
	Ensure(ctx context.Context, table Table) error
	// Explain returns, for people, the statements that Ensure would run.
	Explain(ctx context.Context, table Table) ([]string, error)
	// Rename gives a table a new name, and frees the old one for Ensure.
	Rename(ctx context.Context, table, to string) error
	// Drop removes a table, if it exists, with the views that Ensure made for it.
	Drop(ctx context.Context, table string) error

	// Scan yields, in any order, the rows that the filter picks, each once. Any column can be read as Text, and any
	// integer as BigInt.
	Scan(ctx context.Context, table string, fields []column.Field, where Filter, yield func(arrow.RecordBatch) error) error
	// Summarize yields, in any order, the groups of the rows that the filter picks.
	Summarize(ctx context.Context, summary Summary, where Filter, yield func(arrow.RecordBatch) error) error
	// Ask runs a user's SQL query, and yields its result in the one column [Answer].
	Ask(ctx context.Context, query string, yield func(arrow.RecordBatch) error) error

	// Append adds rows. Their columns go by name and have the table's types; those left out take their defaults.
	Append(ctx context.Context, table string, rows arrow.RecordBatch) error
	// Update copies values from the filter's rows to the table's rows that they pick, and counts the latter.
	// No row of the table is picked twice.
	Update(ctx context.Context, table string, where Filter, set []Assignment) (int64, error)
	// Delete removes the rows that the filter picks, and counts them.
	Delete(ctx context.Context, table string, where Filter) (int64, error)

	// Commit ends the transaction. After an error it may have committed or not.
	Commit(ctx context.Context) error
	// Rollback ends the transaction, unless it has ended already.
	Rollback()
}

// Answer holds each row of a user's query as a JSON object, with its columns in order and its numbers exact.
var Answer = column.Field{Name: "row", Type: column.Text.Type()}

// Table is a table as the engine wants it.
type Table struct {
	Name    string
	Columns []Column
	// PrimaryKey and Indexes say how rows are looked up. The engine keeps keys unique itself, so a warehouse that
	// scans quickly may ignore both.
	PrimaryKey []string
	Indexes    [][]string
	// Versioned tables have valid_from and valid_to, and get the function <name>_as_of(t) and the view <name>_current.
	Versioned bool
	// Release, if a versioned table has it, adds the view <name>_release: a column for its release, and then its own.
	Release *Release
}

// Release says where a table's release is kept: in the column release of the row whose table_name names it.
type Release struct {
	Table string
	As    string // the view's name for the column
}

// Column is a column of a [Table].
type Column struct {
	column.Field
	NotNull bool // holds only for a column that is created with its table
}

// StoredColumn is a column as the warehouse has it.
type StoredColumn struct {
	column.Field
	// Foreign is the warehouse's name for a type that is not exactly a column type's. Type is then Text.
	Foreign string
}
