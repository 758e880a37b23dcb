package sdk

import (
	"context"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk/column"
)

// Source reads rows from outside.
type Source interface {
	// Read sends out the rows that lie past req.Positions. It returns nil at the end of the input, which also
	// checkpoints any rows sent since the last checkpoint; a stream reads on until ctx ends. After an error, loads that
	// were checkpointed stand, and the rows after them are dropped.
	Read(ctx context.Context, req Request, out Output) error
}

// Acknowledger is a source that wants to hear when its positions are durable, to tell its server.
type Acknowledger interface {
	// Acknowledge runs beside Read, after a commit, with the positions that the commit moved. A crash can skip it,
	// and its error is only logged.
	Acknowledge(ctx context.Context, moved Positions) error
}

// Positions say how far a source has read each of its inputs. Keys and values are text of the source's own choosing,
// such as a partition and its offset. They are stored in the same transaction as the rows.
type Positions map[string]string

// Mode says what the engine does with a source's rows.
type Mode string

// The modes.
const (
	// Append adds each row to a fact table, so a row sent twice counts twice.
	Append Mode = "append"
	// Merge applies each row to a member or keyed fact, so a row sent twice does no harm.
	Merge Mode = "merge"
	// Snapshot takes all that one Read sends for the whole dimension. Send everything, or, if nothing has
	// changed since the positions, nothing at all. An empty snapshot is a Checkpoint alone.
	Snapshot Mode = "snapshot"
	// DatedSnapshots takes each load for the whole dimension at its [Load.Time]. Send new and changed ones, oldest first.
	DatedSnapshots Mode = "dated_snapshots"
)

// Request says what to read.
type Request struct {
	Fields    []Field // the columns of every batch, in order; one name may be wanted in two types
	Positions Positions
	Mode      Mode
	Timezone  *time.Location // of times that carry no offset
	Once      bool           // stop at the input's present end, even if it is a stream
	Records   bool           // the engine may reject any row, so fill [Batch.Records] if rows have a form of their own
	NotBefore time.Time      // with DatedSnapshots: leave out the older ones
	// Undone names the loads whose rows have been taken back out, so that nothing can repeat them.
	Undone []string
}

// Field is a value that the engine wants from each row.
type Field struct {
	Name     string // a dotted path reaches into nested records
	Type     column.Type
	Format   string // a strftime pattern, or epoch_s, epoch_ms, epoch_us or epoch_days
	Optional bool   // an input that has no such column gives nulls instead of an error
	Key      bool   // it is, or goes into, the key of the member or keyed fact: all that a delete needs to give
}

// Columns returns the fields of the batches that answer the request.
func (r Request) Columns() []column.Field {
	fields := make([]column.Field, len(r.Fields))
	for i, f := range r.Fields {
		fields[i] = column.Field{Name: f.Name, Type: f.Type}
	}
	return fields
}

// Output takes a source's rows. Call it from one goroutine at a time. A call blocks while the engine is behind;
// when one fails, return its error from Read.
type Output interface {
	// Begin describes the load that the next batches belong to. It is optional.
	Begin(ctx context.Context, load Load) error
	// Send adds rows to the load. The batch must not change afterwards.
	Send(ctx context.Context, batch *Batch) error
	// Checkpoint ends the load. Its rows become visible together with the moved positions, or not at all. An empty
	// value forgets a position. If another worker has moved one of them, nothing commits and Read starts again.
	Checkpoint(ctx context.Context, moved Positions) error
	// CaughtUp says, between loads, that a stream has reached the end that it had when Read began. Facts wait for
	// this from their dimensions, and a stream's next source from the one before. Returning from Read implies it.
	CaughtUp(ctx context.Context) error
	// Positions, called between loads, waits for their commit and reads the stored positions afresh. A partitioned
	// source calls it when it is given partitions that another worker may have read.
	Positions(ctx context.Context) (Positions, error)
}

// OutputFunc is an [Output] for a caller that only wants to see a source's batches. It keeps no positions.
type OutputFunc func(*Batch) error

func (take OutputFunc) Send(_ context.Context, batch *Batch) error { return take(batch) }
func (OutputFunc) Begin(context.Context, Load) error               { return nil }
func (OutputFunc) Checkpoint(context.Context, Positions) error     { return nil }
func (OutputFunc) CaughtUp(context.Context) error                  { return nil }
func (OutputFunc) Positions(context.Context) (Positions, error)    { return nil, nil }

// Load is the unit that commits whole: a file, a snapshot, or a second of a stream.
type Load struct {
	Name  string    // for people: the file's path, or the topic
	Time  time.Time // a dated snapshot's time
	Whole bool      // it is an entire input, as a file is: it is refused if too many of its own rows are bad
	// Replaces takes the appended facts of earlier loads of this Name back out, in the same commit.
	Replaces bool
}

// Batch is some thousands of rows. Only Rows is required.
type Batch struct {
	// Rows has the columns of [Request.Columns]. Bad rows stay in it, null where a fault is, because the engine
	// may still skip them, be lenient, or need their key.
	Rows   arrow.RecordBatch
	Faults []Fault // in any order

	// Origin and the row's number make its position in messages, as in sales/1.csv:17. Rows are numbered from
	// First, unless Numbers lists them.
	Origin  string
	First   int64
	Numbers []int64
	Records arrow.Array // Bytes: each row as it came; a final line end is ignored
	Header  []byte      // the line that names the parts of each record, where they are delimited text

	Times     arrow.Array // Timestamp: when each row took effect, for pipelines that name no changed_at
	Sequences arrow.Array // BigInt: orders rows of one time, for pipelines that name no sequence
	Deletes   arrow.Array // Boolean: the row deletes its member or keyed fact
	Unchanged []Cell      // null cells that stand for the value before them

	Done, Total int64 // progress through the whole Read, in any unit; 0 if unknown
}

// Position names a row for people.
func (b *Batch) Position(row int) string {
	number := b.First + int64(row)
	if b.Numbers != nil {
		number = b.Numbers[row]
	}
	return b.Origin + ":" + strconv.FormatInt(number, 10)
}

// Cell is a row of a batch and an index in [Request.Fields].
type Cell struct{ Row, Field int }

// WholeRow is the Field of a fault that leaves none of its row to be trusted.
const WholeRow = -1

// Fault is a value, or a row, that could not be read.
type Fault struct {
	Row, Field int
	Reason     string // the value and the remedy, as in `"two" is not an integer`; the engine adds position and column
	Record     []byte // the row as it came, where the batch has no Records
}
