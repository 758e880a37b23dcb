package schema

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/lookup"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Row is what the engine's columns say of one row of a dimension.
type Row struct {
	Key, Durable int64
	From, To     int64
	Version      int32 // 0 if the row is superseded
	Inferred     bool
}

// Timeless returns the row of a reserved member, a placeholder, or a member that came from the facts.
func Timeless(key int64, inferred bool) Row {
	return Row{Key: key, Durable: key, From: sdk.Beginning, To: sdk.Forever, Version: 1, Inferred: inferred}
}

// Record assembles rows of the table. Values are the Shown columns and then the outriggers' keys.
func (l *Dimension) Record(rows []Row, values []arrow.Array, reasons arrow.Array) arrow.RecordBatch {
	builder := func(kind column.Kind) *column.Builder { return column.NewBuilder(kind.Type(), len(rows)) }
	key, durable, from, to := builder(l.KeyType), builder(l.KeyType), builder(column.Timestamp), builder(column.Timestamp)
	current, version, inferred := builder(column.Boolean), builder(column.Int), builder(column.Boolean)
	for _, r := range rows {
		key.AppendInt(r.Key)
		durable.AppendInt(r.Durable)
		from.AppendInt(r.From)
		to.AppendInt(r.To)
		current.AppendBool(r.To == sdk.Forever)
		inferred.AppendBool(r.Inferred)
		if r.Version == 0 {
			version.AppendNull()
		} else {
			version.AppendInt(int64(r.Version))
		}
	}
	return column.Record(l.Fields, slices.Concat([]arrow.Array{key.Finish()}, values, []arrow.Array{
		durable.Finish(), from.Finish(), to.Finish(), current.Finish(), version.Finish(), inferred.Finish(), reasons,
	})...)
}

// Split is the inverse of Record.
func (l *Dimension) Split(record arrow.RecordBatch) (rows []Row, values []arrow.Array, reasons arrow.Array) {
	end := 1 + len(l.Shown) + len(l.Lookups)
	key, own := column.View(record.Column(0)), column.Views(record.Columns()[end:])
	durable, from, to, version, inferred := own[0], own[1], own[2], own[4], own[5]
	rows = make([]Row, key.Len())
	for i := range rows {
		rows[i] = Row{Key: key.Int(i), Durable: durable.Int(i), From: from.Int(i), To: to.Int(i), Inferred: inferred.True(i)}
		if !version.IsNull(i) {
			rows[i].Version = int32(version.Int(i))
		}
	}
	return rows, record.Columns()[1:end], record.Column(len(l.Fields) - 1)
}

// KeyOf picks the natural key's parts from values as [Dimension.Record] takes them.
func (l *Dimension) KeyOf(values []arrow.Array) []arrow.Array {
	parts := make([]arrow.Array, len(l.KeyParts))
	for i, a := range l.KeyParts {
		parts[i] = values[l.Attributes[a].At]
	}
	return parts
}

// Labelled returns values, as [Dimension.Record] takes them, for rows that stand for no known member: text reads as
// the row's label, outriggers are Unknown, and the rest, the natural key included, is null.
func (l *Dimension) Labelled(labels arrow.Array) []arrow.Array {
	values := Labelled(l.Shown, labels)
	for _, a := range l.KeyParts {
		values[l.Attributes[a].At] = column.Nulls(l.Attributes[a].Type, labels.Len())
	}
	for _, outrigger := range l.Lookups {
		values = append(values, unknownKeys(lookup.Field(outrigger), labels.Len()))
	}
	return values
}

// Labelled returns an array for each field: the labels if it is text, else nulls.
func Labelled(fields []column.Field, labels arrow.Array) []arrow.Array {
	values := make([]arrow.Array, len(fields))
	for i, f := range fields {
		if values[i] = labels; f.Type.Kind != column.Text {
			values[i] = column.Nulls(f.Type, labels.Len())
		}
	}
	return values
}

func unknownKeys(f column.Field, rows int) arrow.Array {
	return column.Ints(f.Type.Kind, slices.Repeat([]int64{pipeline.UnknownKey}, rows)...)
}

// Answers returns the times for which a lookup takes rows[0], given the member's rows from that one on:
// from its start, or from all time if it is the first, until the next one starts.
func Answers(rows []Row) (from, to int64) {
	from, to = rows[0].From, ledger.Latest
	if rows[0].Version == 1 {
		from = ledger.Earliest
	}
	if len(rows) > 1 {
		to = rows[1].From
	}
	return from, to
}
