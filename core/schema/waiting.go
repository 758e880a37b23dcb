package schema

import (
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/starload/starload/sdk/column"
)

// The first columns of the table in which facts wait for their members.
var (
	WaitingLot     = private("lot", column.BigInt)   // rows are taken out a lot at a time, and one key's share a lot
	WaitingPlace   = private("place", column.BigInt) // their order in it
	WaitingLoad    = private("load", column.BigInt)  // that read the row
	WaitingInput   = private("input", column.Text)   // that load's name
	WaitingOrigin  = private("from", column.Text)
	WaitingNumber  = private("line", column.BigInt)
	WaitingDeletes = private("deletes", column.Boolean)
	WaitingAbsent  = private("absent", column.Text) // the columns that the row leaves as they are, a line each

	WaitingOwn = []column.Field{
		WaitingLot, WaitingPlace, WaitingLoad, WaitingInput, WaitingOrigin, WaitingNumber, WaitingDeletes, WaitingAbsent,
	}
)

// WaitingFields returns the columns of the Waiting table: its own, the fact's stored ones, and each lookup's natural key.
func (l *Fact) WaitingFields() []column.Field {
	fields := slices.Concat(WaitingOwn, fieldsOf(l.Columns))
	for _, link := range l.Lookups {
		for i, part := range link.By {
			name := private(fmt.Sprintf("by_%x_%d", xxh3.HashString(link.Column), i), column.Text).Name
			fields = append(fields, column.Field{Name: name, Type: part.Type})
		}
	}
	return fields
}
