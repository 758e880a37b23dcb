package stream

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// provenance is what a replay needs beside a bad row's record: how to read that, and all that the source said of the
// row which the record may not show. It is stored as JSON in the reject's context.
type provenance struct {
	Source int    `json:"source"` // its place among the stream's
	Scope  string `json:"scope"`
	Input  string `json:"input"` // the load's name
	Origin string `json:"origin"`
	Number int64  `json:"number"`
	Header string `json:"header,omitempty"`
	Raw    []byte `json:"raw,omitempty"` // the record, if a text column cannot hold it as it is

	AsOf   time.Time `json:"as_of,omitzero"`
	ReadAt time.Time `json:"read_at"`
	Stood  Standing  `json:"stood,omitzero"`
	// The row's values in [extras], and in the fields that the source could read, by [label]. Null is empty.
	Extras [len(extraKinds)]string `json:"extras"`
	Values map[string]string       `json:"values"`
}

// Standing is how far a dimension had come when a row was read.
type Standing struct {
	Change  int64 `json:"change"`
	NextKey int64 `json:"next_key"`
}

var extraKinds = [...]column.Kind{column.Timestamp, column.BigInt, column.Boolean}

// extras returns what a source says of its rows beside their fields.
func extras(b *sdk.Batch) [len(extraKinds)]*arrow.Array {
	return [...]*arrow.Array{&b.Times, &b.Sequences, &b.Deletes}
}

// label names a field together with all that decides its value, so that a mended field is a new one.
func label(f sdk.Field) string {
	return strings.TrimSpace(f.Name + " " + f.Type.String() + " " + f.Format)
}

// isEnvelope reports whether a field may come from around the record, as _file and _key do.
func isEnvelope(f sdk.Field) bool { return strings.HasPrefix(f.Name, "_") }

// textAt returns a value as text that parses to the same, or nothing for null.
func textAt(a arrow.Array, row int) string {
	if a == nil || a.IsNull(row) {
		return ""
	}
	return string(column.View(a).Format(nil, row))
}

// faultsOf returns the reasons of a batch's faults, by cell.
func faultsOf(b *sdk.Batch) map[sdk.Cell]string {
	reasons := map[sdk.Cell]string{}
	for _, f := range b.Faults {
		reasons[sdk.Cell{Row: f.Row, Field: f.Field}] = f.Reason
	}
	return reasons
}

// trace gives the bad rows, which badRows returned, their provenance.
func (r *Rows) trace(bad []BadRow, from *source, asOf time.Time) {
	if len(bad) == 0 {
		return
	}
	rows, faults := r.Rejected(), faultsOf(r.Batch)
	if !r.Load.Time.IsZero() {
		asOf = r.Load.Time
	}
	for i, number := range r.Numbers(rows) {
		row := int(rows[i])
		p := provenance{
			Source: from.number, Scope: from.Scope, Input: r.Load.Name, Origin: r.Batch.Origin, Number: number, Header: string(r.Batch.Header),
			AsOf: asOf, ReadAt: r.Load.ReadAt, Stood: r.Stood, Values: map[string]string{},
		}
		if !column.IsText([]byte(bad[i].Record)) {
			p.Raw = []byte(bad[i].Record)
		}
		for e, values := range extras(r.Batch) {
			p.Extras[e] = textAt(*values, row)
		}
		_, unreadable := faults[sdk.Cell{Row: row, Field: sdk.WholeRow}]
		for c, f := range from.evaluator.fields {
			_, faulty := faults[sdk.Cell{Row: row, Field: c}]
			if text := textAt(r.Batch.Rows.Column(c), row); !faulty && (text != "" || !unreadable || !isEnvelope(f)) {
				p.Values[label(f)] = text
			}
		}
		encoded, _ := json.Marshal(p) // its times are of the years that encode
		if bad[i].context = string(encoded); r.Load.replayed != nil {
			bad[i].id = r.Load.replayed[row].ID
		}
	}
}

// Header returns the line that names the parts of a bad row's record, if that is delimited text.
func Header(r ledger.Reject) string {
	var p provenance
	_ = json.Unmarshal([]byte(r.Context), &p) // a row without provenance has no header
	return p.Header
}
