package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk/column"
)

// Shape is what a provider has to agree on with a dimension's manager.
type Shape struct {
	Key        []column.Field `json:"key"`
	IgnoreCase bool           `json:"ignore_case"`
	Columns    []column.Field `json:"columns"` // the surrogate key first
}

// Shape returns the dimension's shape.
func (l *Dimension) Shape() Shape { return Shape{l.NaturalKeyFields(), l.IgnoreCase, l.Fields} }

// Objections lists what a provider's dimension says otherwise than its manager. A replica's types may be wider.
func (s Shape) Objections(d *pipeline.Dimension) (objections []string) {
	object := func(format string, args ...any) { objections = append(objections, fmt.Sprintf(format, args...)) }
	agrees := func(ours, theirs column.Type) bool { return ours == theirs || d.IsReplica() && ours.Holds(theirs) }
	if !slices.EqualFunc(fieldsOf(d.Key), s.Key, sameKeyPart) {
		object("`key` must be %s, as in %s", describeKey(s.Key), d.Manager)
	}
	if d.IgnoreCase != s.IgnoreCase {
		object("key_case must be %s, as in %s", map[bool]string{true: "ignore", false: "exact"}[s.IgnoreCase], d.Manager)
	}
	if !agrees(d.KeyType.Type(), s.Columns[0].Type) {
		object("key_type must be %s, as in %s", s.Columns[0].Type, d.Manager)
	}
	for _, v := range d.Columns {
		if i := slices.Index(column.Names(s.Columns), v.Name); i >= 0 && !agrees(v.Type, s.Columns[i].Type) {
			object("column %s must be %s, as in %s", v.Name, s.Columns[i].Type, d.Manager)
		}
	}
	return objections
}

// Lacking returns an objection to each of a provider's columns that its manager does not have.
func (s Shape) Lacking(d *pipeline.Dimension) (objections []string) {
	for _, v := range d.Columns {
		if !slices.Contains(column.Names(s.Columns), v.Name) {
			objections = append(objections, fmt.Sprintf("%s has no column %s; it has %s", d.Manager, v.Name, strings.Join(column.Names(s.Columns), ", ")))
		}
	}
	return objections
}

// shared returns the layout of a dimension that another pipeline loads, or nil for a calendar.
func (m *Migration) shared(d *pipeline.Dimension) *Dimension {
	o, exists := m.objects[d.Table]
	stored, kind := definitionOf(o), map[bool]string{false: "dimension", true: "calendar"}[d.Calendar != nil]
	switch {
	case !exists || m.stored[d.Table] == nil:
		m.refuse(d.Table, fmt.Sprintf("this warehouse has no such table; run the pipeline %q first, "+
			"or, if that loads another warehouse, give the dimension the source to which it publishes", d.Manager))
	case o.Pipeline != d.Manager:
		m.refuse(d.Table, fmt.Sprintf("the pipeline %q loads it, not %q; set `manager: %[1]s`", o.Pipeline, d.Manager))
	case stored.Kind == "replica":
		m.refuse(d.Table, fmt.Sprintf("it is a replica that %q keeps; keep one of your own, with a source and another `table`", o.Pipeline))
	case stored.Kind != kind:
		m.refuse(d.Table, fmt.Sprintf("it holds a %s, not a %s", stored.Kind, kind))
	case stored.Columns[0].Name != d.KeyColumn:
		m.refuse(d.Table, fmt.Sprintf("its key is %s, so name the dimension as %s does", stored.Columns[0].Name, d.Manager))
	case d.Calendar != nil:
		d.Calendar.FiscalYearStart = stored.FiscalYear
	default:
		shape := Shape{stored.Key, stored.IgnoreCase, stored.Columns}
		m.refuse(d.Table, append(shape.Objections(d), shape.Lacking(d)...)...)
		for key, label := range d.Reserved {
			if stored.Reserved[key] != label {
				m.refuse(d.Table, fmt.Sprintf("%s has no special member %d: %s", d.Manager, key, label))
			}
		}
		if len(m.refusals) == 0 {
			return stored.layOut(*d)
		}
	}
	return nil
}

// layOut returns as much of a stored dimension as it takes to look it up, and to add members that facts name.
func (stored definition) layOut(d pipeline.Dimension) *Dimension {
	d.Columns, d.Key = nil, make([]*pipeline.Value, len(stored.Key))
	for _, s := range stored.Slots {
		if slices.ContainsFunc(stored.Lookups, func(l lookupDefinition) bool { return l.Column == s.Name }) || s.Name == "" {
			continue
		}
		d.Columns = append(d.Columns, &pipeline.Value{Field: s.Field, SCD: s.SCD, Stored: true})
		if part := slices.Index(column.Names(stored.Key), s.Name); part >= 0 {
			d.Key[part] = d.Columns[len(d.Columns)-1]
		}
	}
	for _, l := range stored.Lookups {
		keys := stored.Columns[slices.Index(column.Names(stored.Columns), l.Column)].Type.Kind
		d.Lookups = append(d.Lookups, &pipeline.Lookup{Column: l.Column, Dimension: &pipeline.Dimension{KeyType: keys}})
	}
	l := LayOut(&d)
	l.FromFacts = stored.FromFacts
	return l
}
