package schema

import (
	"slices"

	"github.com/starload/starload/core/lookup"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Fact is the layout of a fact's table.
type Fact struct {
	*pipeline.Fact
	// Fields are the table's columns: the lookups' keys, the stored columns, and load_id.
	Fields []column.Field
	// Tombstones is the private table that remembers the key and sequence of each deleted fact, so that an earlier
	// row that arrives later stays out. It is empty for a fact with no sequence.
	Tombstones string
	// Waiting is the private table of the rows that wait for a replica's members, if there can be any.
	Waiting string
}

// LayOutFact returns a fact's columns. Its tombstones have no table until a [Migration] gives them one.
func LayOutFact(f *pipeline.Fact) *Fact {
	l := &Fact{Fact: f}
	for _, link := range f.Lookups {
		l.Fields = append(l.Fields, lookup.Field(link))
	}
	l.Fields = append(append(l.Fields, fieldsOf(f.Columns)...), column.BigInt.Field(pipeline.LoadID))
	return l
}

// At returns a stored value's index in Fields.
func (l *Fact) At(v *pipeline.Value) int { return len(l.Lookups) + slices.Index(l.Columns, v) }

// KeyNames returns the grain's columns.
func (l *Fact) KeyNames() []string { return column.Names(l.KeyFields()) }

// KeyFields returns the key's columns.
func (l *Fact) KeyFields() []column.Field { return fieldsOf(l.Key) }

// TombstoneFields returns the columns of the Tombstones table: the grain's, and then the sequence.
func (l *Fact) TombstoneFields() []column.Field {
	return append(fieldsOf(l.Key), column.Field{Name: pipeline.PrivatePrefix + "sequence", Type: l.Sequence.Type})
}

// Tables returns the fact's table, and the private ones that it has.
func (l *Fact) Tables() (tables []sdk.Table) {
	if l.InWarehouse {
		tables = []sdk.Table{{
			Name: l.Table, PrimaryKey: l.KeyNames(),
			Columns: columnsOf(l.Fields, func(i int, _ column.Field) bool { return i < len(l.Lookups) || i == len(l.Fields)-1 }),
		}}
	}
	if l.Aggregated { // so that extending them reads only the new rows
		tables[0].Indexes = [][]string{{pipeline.LoadID}}
	}
	if l.Waiting != "" {
		tables = append(tables, sdk.Table{Name: l.Waiting, Columns: columnsOf(l.WaitingFields(), nil), Indexes: [][]string{{WaitingLot.Name}, l.KeyNames()}})
	}
	if l.Tombstones != "" {
		tables = append(tables, sdk.Table{Name: l.Tombstones, Columns: columnsOf(l.TombstoneFields(), nil), PrimaryKey: l.KeyNames()})
	}
	return tables
}

func fieldsOf(values []*pipeline.Value) []column.Field {
	var fields []column.Field
	for _, v := range values {
		fields = append(fields, v.Field)
	}
	return fields
}

func columnsOf(fields []column.Field, notNull func(int, column.Field) bool) []sdk.Column {
	columns := make([]sdk.Column, len(fields))
	for i, f := range fields {
		columns[i] = sdk.Column{Field: f, NotNull: notNull != nil && notNull(i, f)}
	}
	return columns
}
