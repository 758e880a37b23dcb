package stream

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// BadRow is a row to set aside.
type BadRow struct {
	Position, Reason, Record string
	LoadID                   int64
	mentions                 []string
	id                       string // of the reject that it was before a replay
	context                  string // its provenance
}

// SetAside stores a stream's bad rows.
func SetAside(ctx context.Context, tx sdk.Tx, s *pipeline.Stream, bad []BadRow) error {
	rejects, now := make([]ledger.Reject, len(bad)), time.Now()
	for i, row := range bad {
		rejects[i] = ledger.Reject{
			Stream: s.Name, Table: s.Table, RejectedAt: now, LoadID: row.LoadID, Mentions: strings.Join(row.mentions, " "),
			Position: storable(row.Position), Reason: storable(row.Reason), Record: storable(row.Record), ID: row.id, Context: row.context,
		}
	}
	return ledger.AddRejects(ctx, tx, rejects...)
}

func (r *Rows) badRows(mentions []*pipeline.Lookup) []BadRow {
	if len(r.bad) == 0 {
		return nil
	}
	slices.SortFunc(r.bad, func(a, b badRow) int { return cmp.Compare(a.row, b.row) })
	records := map[int][]byte{}
	for _, f := range r.Batch.Faults {
		if f.Record != nil {
			records[f.Row] = f.Record
		}
	}
	out := make([]BadRow, len(r.bad))
	for i, bad := range r.bad {
		record, ok := records[bad.row]
		if !ok && r.Batch.Records != nil {
			record = column.View(r.Batch.Records).Bytes(bad.row)
		} else if !ok {
			record = Render(r.Batch.Rows, bad.row)
		}
		out[i] = BadRow{Position: r.Batch.Position(bad.row), Reason: bad.reason, Record: string(bytes.TrimRight(record, "\r\n"))}
	}
	r.mention(out, mentions)
	return out
}

// mention notes which members the bad rows name, so that erasing one finds them.
func (r *Rows) mention(out []BadRow, mentions []*pipeline.Lookup) {
	rows, faulty := r.Rejected(), map[int]bool{}
	for _, f := range r.Batch.Faults {
		faulty[f.Row] = true
	}
	for _, l := range mentions {
		parts := naturalkey.Normalize(column.TakeAll(r.Values(l.By), rows), l.Dimension.IgnoreCase)
		keys := naturalkey.Encode(parts)
		for i, id := range naturalkey.IDs(keys) {
			if keys.IsValid(i) {
				out[i].mentions = append(out[i].mentions, ledger.Mention(l.Dimension.Table, id.String()))
			}
			if faulty[int(rows[i])] && slices.ContainsFunc(parts, func(part arrow.Array) bool { return part.IsNull(i) }) {
				out[i].mentions = append(out[i].mentions, ledger.Mention(l.Dimension.Table, ""))
			}
		}
	}
}

// Render writes a row that has no form of its own as a JSON object.
func Render(batch arrow.RecordBatch, row int) []byte {
	names := make([]string, batch.NumCols())
	for i := range names {
		names[i] = batch.ColumnName(i)
	}
	return sdk.RecordOf(names, batch.Columns(), row)
}

// storable spells out, as \xNN, the bytes that a text column cannot hold.
func storable(text string) string {
	var out []byte
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == 0 || r == utf8.RuneError && size == 1 {
			out = fmt.Appendf(out, `\x%02x`, text[0])
		} else {
			out = append(out, text[:size]...)
		}
		text = text[size:]
	}
	return string(out)
}
