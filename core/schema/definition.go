package schema

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// definition is what the ledger remembers of a table, to judge a later pipeline file against. It is stored as JSON.
type definition struct {
	Kind       string             `json:"kind"` // dimension, replica, calendar, fact or aggregate
	Columns    []column.Field     `json:"columns,omitempty"`
	Key        []column.Field     `json:"key,omitempty"`
	IgnoreCase bool               `json:"ignore_case,omitempty"`
	Sequence   string             `json:"sequence,omitempty"`
	Lookups    []lookupDefinition `json:"lookups,omitempty"`
	Slots      []slot             `json:"slots,omitempty"`
	Reserved   map[int64]string   `json:"reserved,omitempty"`
	FiscalYear time.Month         `json:"fiscal_year_start,omitempty"`
	Snapshots  bool               `json:"snapshots,omitempty"` // the dimension has a table of digests
	FromFacts  bool               `json:"from_facts,omitempty"`
	Waits      bool               `json:"waits,omitempty"` // the fact has a table of waiting rows
	Aggregated bool               `json:"aggregated,omitempty"`
	Grouping   *pipeline.Grouping `json:"grouping,omitempty"`
}

type lookupDefinition struct {
	Column    string `json:"column"`
	Dimension string `json:"dimension_table"`
	At        string `json:"at,omitempty"`
}

// slot is an attribute of a change log. One that has left the pipeline stays, without its name.
type slot struct {
	sdk.Attribute
	Part     int   `json:"part,omitempty"` // among the hidden parts of one outrigger's key
	SinceKey int64 `json:"since_key,omitempty"`
}

func defineStream(kind string, s *pipeline.Stream, columns []column.Field) definition {
	d := definition{Kind: kind, Columns: columns, Key: fieldsOf(s.Key)}
	for _, l := range s.Lookups {
		defined := lookupDefinition{Column: l.Column, Dimension: l.Dimension.Table}
		if l.At != nil && l.Dimension.Calendar == nil {
			defined.At = l.At.Name
		}
		d.Lookups = append(d.Lookups, defined)
	}
	return d
}

const newTable = "or set `table` to a new name, which loads from the start"

// objections lists what keeps a table that was defined as old, and has the stored columns, from becoming d.
func (d definition) objections(old definition, stored []sdk.StoredColumn) (objections []string) {
	object := func(format string, args ...any) { objections = append(objections, fmt.Sprintf(format, args...)) }
	if d.Kind != old.Kind {
		return []string{fmt.Sprintf("it holds a %s, not a %s; set `table` to another name", old.Kind, d.Kind)}
	}
	if len(d.Columns) == 0 && len(old.Columns) > 0 {
		return []string{"it would miss the facts that go only to other sinks; keep `warehouse` in `sinks`, " + newTable}
	}
	if !slices.EqualFunc(d.Key, old.Key, sameKeyPart) {
		object("`key` was %s and would become %s, which tells rows apart differently; put it back, %s",
			describeKey(old.Key), describeKey(d.Key), newTable)
	}
	if d.IgnoreCase != old.IgnoreCase {
		object("a change of key_case would split or merge members that have keys; put it back, %s", newTable)
	}
	if d.Sequence != old.Sequence && old.Sequence != "" {
		object("`sequence` was %s, and orders the rows already loaded; put it back, %s", old.Sequence, newTable)
	}
	for _, l := range d.Lookups {
		i := slices.IndexFunc(old.Lookups, func(was lookupDefinition) bool { return was.Column == l.Column })
		if _, kept := find(stored, l.Column); kept && i >= 0 && old.Lookups[i] != l {
			object("%s holds keys of %s%s, and would now mean something else; give the lookup a new name, %s",
				l.Column, old.Lookups[i].Dimension, describeTime(old.Lookups[i].At), newTable)
		}
	}
	for _, was := range old.Columns {
		_, kept := find(stored, was.Name)
		if kept && !slices.Contains(column.Names(d.Columns), was.Name) {
			object("column %s has left the pipeline but holds data; put it back, "+
				"or drop it from the table yourself (ALTER TABLE … DROP COLUMN) and run again", was.Name)
		}
	}
	return append(objections, d.typeObjections(stored)...)
}

func (d definition) typeObjections(stored []sdk.StoredColumn) (objections []string) {
	for _, want := range d.Columns {
		has, ok := find(stored, want.Name)
		if !ok || has.Foreign == "" && want.Type.Holds(has.Type) {
			continue
		}
		if has.Foreign == "" {
			has.Foreign = has.Type.String()
		}
		objections = append(objections, fmt.Sprintf(
			"column %s is %s, and %s could lose its values; keep the type or choose a wider one, "+
				"add a column of the new type under a new name (with `from`), %s", want.Name, has.Foreign, want.Type, newTable))
	}
	return objections
}

// sameKeyPart reports whether equal values of the two columns have equal bytes in a natural key.
func sameKeyPart(a, b column.Field) bool {
	integers := a.Type.Kind.IsInteger() && b.Type.Kind.IsInteger()
	return a.Name == b.Name && (integers || a.Type.Kind == b.Type.Kind && a.Type.Scale == b.Type.Scale)
}

func describeKey(key []column.Field) string {
	parts := make([]string, len(key))
	for i, f := range key {
		parts[i] = f.Name + " " + f.Type.String()
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func describeTime(at string) string {
	if at == "" {
		return " as of no time"
	}
	return " as of " + at
}

func find(stored []sdk.StoredColumn, name string) (sdk.StoredColumn, bool) {
	i := slices.IndexFunc(stored, func(c sdk.StoredColumn) bool { return c.Name == name })
	if i < 0 {
		return sdk.StoredColumn{}, false
	}
	return stored[i], true
}

func definitionOf(o ledger.Object) (d definition) {
	_ = json.Unmarshal([]byte(o.Definition), &d) // a damaged one has no kind, which is an objection
	return d
}
