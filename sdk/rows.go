package sdk

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// RowSource is a [Source] for an author who has plain rows and no wish to learn Arrow. The function keeps the
// contract of Read.
type RowSource func(ctx context.Context, req Request, rows *RowWriter) error

func (read RowSource) Read(ctx context.Context, req Request, out Output) error {
	w := &RowWriter{req: req, out: out, positions: Positions{}, seen: make([]bool, len(req.Fields)), trusted: len(req.Positions) > 0}
	for _, f := range req.Fields {
		w.finders = append(w.finders, newFinder(f.Name))
	}
	w.move(req.Positions)
	if err := read(ctx, req, w); err != nil {
		return err
	}
	return w.endLoad(ctx)
}

// RowWriter converts plain rows to the fields that the engine wants, and sends them in batches.
type RowWriter struct {
	req     Request
	out     Output
	finders []*finder // for each field

	positions Positions
	origin    string // the positions at which the load began, so a row that is sent again has the same position
	sent      int64  // rows, since origin

	trusted bool   // the fields' names have matched this source before
	seen    []bool // for each field
	example any    // a row, for messages

	// The batch being filled:
	rows, size int
	expected   int // rows, as in the batch before
	columns    []*column.Converter
	records    *column.Builder
	faults     []Fault
}

const batchRows, batchBytes = 8192, 4 << 20

// Write adds a row: a struct or a map with string keys, whose values are what [column.Converter.Value] takes.
// A struct's fields go by their json tags, else their names. Names match whatever their case, spaces, hyphens and
// underscores, and a dotted one reaches into nested rows.
//
// An absent value is null, but a field that no row of the very first load has is taken for a misspelling. A value that
// does not convert makes a bad row, which the engine sets aside. If Write fails, return its error.
func (w *RowWriter) Write(ctx context.Context, row any) error {
	if !isRow(row) {
		return fmt.Errorf("a row must be a struct or a map with string keys, not %T", row)
	}
	if w.rows == 0 {
		w.start(row)
	}
	var record []byte
	if w.req.Records {
		record = toJSON(row)
		w.records.AppendBytes(record)
		w.size += len(record)
	}
	held := byValue(row)
	for i, f := range w.finders {
		value, found := f.find(held)
		w.seen[i] = w.seen[i] || found
		w.size += sizeOf(value)
		if err := w.columns[i].Value(value); err != nil {
			if record == nil {
				record = toJSON(row)
			}
			w.faults = append(w.faults, Fault{Row: w.rows, Field: i, Reason: err.Error(), Record: record})
		}
	}
	if w.rows++; w.rows < batchRows && w.size < batchBytes {
		return nil
	}
	return w.send(ctx)
}

// Checkpoint has the rows so far committed together with the moved positions, which the next Read is given.
func (w *RowWriter) Checkpoint(ctx context.Context, moved Positions) error {
	if err := w.endLoad(ctx); err != nil {
		return err
	}
	w.move(moved)
	return w.out.Checkpoint(ctx, moved)
}

// CaughtUp is [Output.CaughtUp]. A stream calls it after a checkpoint, before it first waits for new rows.
func (w *RowWriter) CaughtUp(ctx context.Context) error {
	if err := w.endLoad(ctx); err != nil {
		return err
	}
	return w.out.CaughtUp(ctx)
}

// Wait is for a stream that polls: it says that the stream has caught up, and sleeps unless ctx ends.
func (w *RowWriter) Wait(ctx context.Context, pause time.Duration) error {
	if err := w.CaughtUp(ctx); err != nil {
		return err
	}
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *RowWriter) start(row any) {
	w.example, w.records = row, column.NewBuilder(column.Bytes.Type(), w.expected)
	for _, f := range w.req.Fields {
		w.columns = append(w.columns, column.NewConverter(f.Type, column.Dialect{Zone: w.req.Timezone, Format: f.Format}, w.expected))
	}
}

func (w *RowWriter) send(ctx context.Context) error {
	if w.rows == 0 {
		return nil
	}
	arrays := make([]arrow.Array, len(w.columns))
	for i, c := range w.columns {
		arrays[i] = c.Finish()
	}
	rows := array.NewRecordBatch(column.Schema(w.req.Columns()), arrays, int64(w.rows))
	batch := &Batch{Rows: rows, Faults: w.faults, Origin: w.origin, First: w.sent + 1}
	if w.req.Records {
		batch.Records = w.records.Finish()
	}
	w.sent += int64(w.rows)
	w.expected, w.rows, w.size, w.columns, w.faults = w.rows, 0, 0, nil, nil
	return w.out.Send(ctx, batch)
}

func (w *RowWriter) endLoad(ctx context.Context) error {
	if !w.trusted && w.example != nil {
		for i, f := range w.req.Fields {
			if !w.seen[i] && !f.Optional {
				return fmt.Errorf("no row has the field %q%s. If it is only sometimes there, have the source send it as null",
					f.Name, settings.Hint(f.Name, namesOf(w.example)))
			}
		}
		w.trusted = true
	}
	return w.send(ctx)
}

func (w *RowWriter) move(moved Positions) {
	maps.Copy(w.positions, moved)
	maps.DeleteFunc(w.positions, func(_, value string) bool { return value == "" })
	var parts []string
	for key, value := range w.positions {
		parts = append(parts, key+"="+value)
	}
	slices.Sort(parts)
	origin := cmp.Or(strings.Join(parts, ","), "start")
	if len(origin) > 80 {
		origin = fmt.Sprintf("%.12x", sha256.Sum256([]byte(origin)))
	}
	if origin != w.origin {
		w.origin, w.sent = origin, 0
	}
}

func toJSON(row any) []byte {
	var record bytes.Buffer
	encoder := json.NewEncoder(&record)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(row) != nil {
		return fmt.Appendf(nil, "%+v", row)
	}
	return bytes.TrimSuffix(record.Bytes(), []byte("\n"))
}

func sizeOf(value any) int {
	switch v := value.(type) {
	case string:
		return len(v)
	case []byte:
		return len(v)
	case json.RawMessage:
		return len(v)
	}
	return 16
}
