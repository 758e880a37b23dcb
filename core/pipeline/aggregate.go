package pipeline

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// Aggregate is a table that holds a GROUP BY of a fact.
type Aggregate struct {
	Name, Table string
	Fact        *Fact
	Grouping
}

// Grouping says how an aggregate's rows are computed. It is stored as JSON.
type Grouping struct {
	Summary  sdk.Summary    `json:"summary"`
	Averages []column.Field `json:"averages,omitempty"` // each of the measures that its name and the suffixes below give
	Columns  []column.Field `json:"columns"`            // the table's
}

// The suffixes of the two measures that stand beside an average, so that groups can be added up.
const (
	SumSuffix   = "_sum"
	CountSuffix = "_count"
)

type aggregateSettings struct {
	Fact     string            `setting:",required" help:"the fact to summarize"`
	GroupBy  map[string]string `help:"each grouping column, as a column or lookup of the fact, or an attribute such as customer_key.city"`
	Measures map[string]string `setting:",required" help:"each measure, as count, or count, sum, min, max or average of a column: sum(amount)"`
	Table    string            `help:"the table's name; by default agg_<name>"`
}

type aggregateLoader struct {
	*loader
	*Aggregate
	columns namespace
}

func (l *loader) aggregate(name string) {
	at, given := aggregatesPath.to(name), l.file.Aggregates[name]
	a := &aggregateLoader{l, &Aggregate{Name: name, Table: cmp.Or(given.Table, "agg_"+name)}, namespace{}}
	if l.claim(l.streams, at, name, fmt.Sprintf("the aggregate %q", name), "choose another") {
		l.claim(l.tables, at.to("table"), a.Table, fmt.Sprintf("the table of %q", name), "set table to another name")
	}
	i := slices.IndexFunc(l.pipeline.Facts, func(f *Fact) bool { return f.Name == given.Fact })
	if i < 0 {
		l.failIfSound(at.to("fact"), "there is no fact %q%s", given.Fact, settings.Hint(given.Fact, l.names(factsPath)))
		return
	}
	if a.Fact = l.pipeline.Facts[i]; !l.sound(factsPath.to(given.Fact)) || !l.sound(dimensionsPath) {
		return
	}
	if !a.Fact.InWarehouse {
		l.fail(at.to("fact"), "%s is not in the warehouse; add warehouse to its sinks", given.Fact)
	}
	a.Fact.Aggregated, a.Summary.Table = true, a.Fact.Table
	for _, name := range l.names(at.to("group_by")) {
		a.group(at.to("group_by", name), cmp.Or(given.GroupBy[name], name))
	}
	for _, name := range l.names(at.to("measures")) {
		a.measure(at.to("measures", name), given.Measures[name])
	}
	l.require(at.to("measures"), len(given.Measures) > 0, "at least one, as in {revenue: sum(amount)}")
	l.pipeline.Aggregates = append(l.pipeline.Aggregates, a.Aggregate)
}

func (a *aggregateLoader) add(at path, f column.Field) column.Field {
	a.claim(a.columns, at, f.Name, fmt.Sprintf("the column %q", f.Name), "choose another")
	a.Columns = append(a.Columns, f)
	return f
}

// group follows a path of lookups to a column.
func (a *aggregateLoader) group(at path, written string) {
	join, owner, fields := 0, &a.Fact.Stream, a.Fact.storedFields()
	for rest := written; ; {
		if i := slices.IndexFunc(fields, func(f column.Field) bool { return f.Name == rest }); i >= 0 {
			if fields[i].Type.Kind == column.JSON {
				a.fail(at, "%q is JSON, which cannot be grouped", written)
			}
			a.Summary.Terms = append(a.Summary.Terms, sdk.Term{Name: at.last(), Ref: sdk.Ref{Join: join, Column: rest}})
			a.Summary.Groups = append(a.Summary.Groups, a.add(at, column.Field{Name: at.last(), Type: fields[i].Type}))
			return
		}
		i := slices.IndexFunc(owner.Lookups, func(l *Lookup) bool { return strings.HasPrefix(rest, l.Column+".") })
		if i < 0 {
			a.fail(at, "%s has no column or lookup %q%s", owner.Name, rest, settings.Hint(rest, groupings(owner, fields)))
			return
		}
		lookup := owner.Lookups[i]
		j := sdk.Join{Table: lookup.Dimension.Table, Key: lookup.Dimension.KeyColumn, On: sdk.Ref{Join: join, Column: lookup.Column}}
		if !slices.Contains(a.Summary.Joins, j) {
			a.Summary.Joins = append(a.Summary.Joins, j)
		}
		join, rest = slices.Index(a.Summary.Joins, j)+1, rest[len(lookup.Column)+1:]
		owner, fields = &lookup.Dimension.Stream, lookup.Dimension.attributeFields()
	}
}

// groupings lists what a misspelled grouping may have meant.
func groupings(s *Stream, fields []column.Field) (names []string) {
	for _, f := range fields {
		names = append(names, f.Name)
	}
	for _, l := range s.Lookups {
		for _, f := range l.Dimension.attributeFields() {
			names = append(names, l.Column+"."+f.Name)
		}
	}
	return names
}

func (s *Stream) storedFields() (fields []column.Field) {
	for _, v := range s.Columns {
		fields = append(fields, v.Field)
		for _, suffix := range scdSuffixes[v.SCD] {
			fields = append(fields, column.Field{Name: v.Name + suffix, Type: v.Type})
		}
	}
	for _, l := range s.Lookups {
		fields = append(fields, column.Field{Name: l.Column, Type: l.Dimension.KeyType.Type()})
	}
	return fields
}

// attributeFields returns the columns of a dimension's row that change only with its release.
func (d *Dimension) attributeFields() []column.Field {
	if d.Calendar != nil {
		return CalendarColumns()
	}
	return append(d.storedFields(), column.Field{Name: DurableKey, Type: d.KeyType.Type()})
}

var measureSyntax = regexp.MustCompile(`^\s*(?i:(count|sum|min|max|average|avg))\s*(?:\(\s*(.*?)\s*\))?\s*$`)

func (a *aggregateLoader) measure(at path, written string) {
	parts := measureSyntax.FindStringSubmatch(written)
	if parts == nil {
		a.fail(at, "%q is not a measure; write count, or count, sum, min, max or average of a column, as in sum(amount)", written)
		return
	}
	name, function, of := at.last(), sdk.Function(strings.ToLower(parts[1])), parts[2]
	add := func(name string, function sdk.Function, t column.Type) {
		a.Summary.Measures = append(a.Summary.Measures, sdk.Measure{Field: a.add(at, column.Field{Name: name, Type: t}), Function: function, Of: of})
	}
	if function == sdk.Count && (of == "" || of == "*") {
		of = ""
		add(name, sdk.Count, column.BigInt.Type())
		return
	}
	i := slices.IndexFunc(a.Fact.Columns, func(v *Value) bool { return v.Name == of })
	if i < 0 {
		a.fail(at, "%s has no stored column %q%s", a.Fact.Name, of, settings.Hint(of, groupings(&Stream{}, a.Fact.storedFields())))
		return
	}
	t := a.Fact.Columns[i].Type
	term := sdk.Term{Name: fmt.Sprint(PrivatePrefix, "value_", i), Ref: sdk.Ref{Column: of}}
	if of = term.Name; !slices.Contains(a.Summary.Terms, term) {
		a.Summary.Terms = append(a.Summary.Terms, term)
	}
	sum, average, isNumber := totalTypes(t)
	switch ordered := function == sdk.Min || function == sdk.Max; {
	case function == sdk.Count:
		add(name, function, column.BigInt.Type())
	case ordered && (isNumber || t.Kind.IsTime()):
		add(name, function, t)
	case !isNumber:
		a.fail(at, "%s cannot be taken of %q, which is %s", function, term.Column, t)
	case function == sdk.Sum:
		add(name, function, sum)
	default:
		a.Averages = append(a.Averages, a.add(at, column.Field{Name: name, Type: average}))
		add(name+SumSuffix, sdk.Sum, sum)
		add(name+CountSuffix, sdk.Count, column.BigInt.Type())
	}
}

// totalTypes returns the types of a number's sum and average. An exact average has up to four more decimal places.
func totalTypes(t column.Type) (sum, average column.Type, isNumber bool) {
	switch t.Kind {
	case column.Double:
		return t, t, true
	case column.SmallInt, column.Int:
		return column.BigInt.Type(), column.DecimalType(14, 4), true
	case column.BigInt:
		return column.DecimalType(column.MaxPrecision, 0), column.DecimalType(23, 4), true
	case column.Decimal:
		more := min(4, column.MaxPrecision-t.Precision)
		return column.DecimalType(column.MaxPrecision, t.Scale), column.DecimalType(t.Precision+more, t.Scale+more), true
	}
	return t, t, false
}
