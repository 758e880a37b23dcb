package sdk

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk/column"
)

// The ends of time, in microseconds since 1970.
const (
	// Beginning is 1900-01-01 UTC, from when placeholders and undated members are valid.
	Beginning int64 = -2_208_988_800_000_000
	// Forever is 9999-12-31 UTC, where an open version ends.
	Forever int64 = 253_402_214_400_000_000
)

// SCD is a policy that cuts members' histories into versions. It must be a pure function of each member's states:
// the engine calls it again whenever a late change arrives, and issues keys, supersedes rows and repairs facts
// from the difference. Package history does the work for a policy that only decides what counts as a change.
type SCD interface {
	Versions(ctx context.Context, timeline Timeline) (Versions, error)
}

// Attribute is a column of a dimension.
type Attribute struct {
	column.Field
	SCD int `json:"scd"` // 0, 1, 2, 3 or 6; the natural key's columns are type 0
}

// Timeline holds the states of many members, sorted by member and then by time. The engine has already broken ties
// and carried partial values forward. A member's first state is never a delete.
type Timeline struct {
	Attributes []Attribute
	Values     arrow.RecordBatch // a row for each state, a column for each attribute
	Members    []int32           // equal for the states of one member
	Times      []int64           // in microseconds since 1970
	Deleted    []bool            // the state ends the member, and its values mean nothing
}

// Versions holds at least one version for each member of a timeline, in the timeline's order and not overlapping.
type Versions struct {
	Values  arrow.RecordBatch // a row for each version, with the columns of [VersionFields]
	Opens   []int32           // the state that opens each version, which gives its member and its valid_from
	Ends    []int64           // its valid_to, or Forever
	Reasons arrow.Array       // Text: its change_reason
}

// VersionFields returns the attributes, each of type 3 followed by its _previous and each of type 6 by its _current.
func VersionFields(attributes []Attribute) []column.Field {
	var fields []column.Field
	for _, a := range attributes {
		fields = append(fields, a.Field)
		switch a.SCD {
		case 3:
			fields = append(fields, column.Field{Name: a.Name + "_previous", Type: a.Type})
		case 6:
			fields = append(fields, column.Field{Name: a.Name + "_current", Type: a.Type})
		}
	}
	return fields
}
