package sdk

import "github.com/starload/starload/sdk/column"

// Summary is a GROUP BY over a table and the tables that its keys point to. Its result has a column for each of Groups
// and then for each of Measures, and a row for each group that has rows. Null is a value like any other in a group.
type Summary struct {
	Table string `json:"table"`
	Joins []Join `json:"joins,omitempty"`
	// Terms name the columns in use. The filter, the groups and the measures refer to them by those names.
	Terms    []Term         `json:"terms"`
	Groups   []column.Field `json:"groups,omitempty"`
	Measures []Measure      `json:"measures,omitempty"`
}

// Ref is a column of a summary's table, if Join is 0, or else of the table of Joins[Join-1].
type Ref struct {
	Join   int    `json:"join,omitempty"`
	Column string `json:"column"`
}

// Join adds to each row the row of Table whose Key equals an earlier column. A row that has none is left out.
type Join struct {
	Table string `json:"table"`
	Key   string `json:"key"`
	On    Ref    `json:"on"`
}

// Term gives a column a name.
type Term struct {
	Name string `json:"name"`
	Ref
}

// Measure is a result column, computed from the values of a term that are not null.
type Measure struct {
	column.Field
	Function Function `json:"function"`
	Of       string   `json:"of,omitempty"` // empty to count rows
}

// Function is the way in which a [Measure] is computed. All but Count give null if there are no values.
type Function string

// The functions.
const (
	Count Function = "count"
	Sum   Function = "sum"
	Min   Function = "min"
	Max   Function = "max"
)

// Fields returns the columns of the result.
func (s Summary) Fields() []column.Field {
	fields := append([]column.Field(nil), s.Groups...)
	for _, m := range s.Measures {
		fields = append(fields, m.Field)
	}
	return fields
}

// Own returns terms for columns of a summary's own table, under their own names.
func Own(columns ...string) []Term {
	terms := make([]Term, len(columns))
	for i, name := range columns {
		terms[i] = Term{name, Ref{Column: name}}
	}
	return terms
}
