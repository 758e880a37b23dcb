package adopt

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// mapping says where each of some fields is in the old table.
type mapping struct {
	fields []column.Field
	theirs []*sdk.StoredColumn // nil where the old table has none
}

// match finds the fields in the old table, by --column or else by name, and reports the required ones that it lacks.
func (a *Adoption) match(fields []column.Field, optional func(name string) bool) mapping {
	m := mapping{fields: fields, theirs: make([]*sdk.StoredColumn, len(fields))}
	var ourNames, theirNames []string
	for _, c := range a.theirs {
		theirNames = append(theirNames, c.Name)
	}
	for i, f := range fields {
		ourNames = append(ourNames, f.Name)
		name, named := a.Columns[f.Name]
		if !named {
			name = f.Name
		}
		at := slices.Index(theirNames, name)
		if at < 0 {
			at = slices.IndexFunc(theirNames, func(theirs string) bool { return strings.EqualFold(theirs, name) })
		}
		if at >= 0 {
			m.theirs[i] = &a.theirs[at]
		} else if name != "" && (named || !optional(f.Name)) {
			a.report("there is no column %s%s; say `--column %s=THEIRS`, or `--column %[3]s=` if there is none",
				name, strings.TrimSuffix(settings.Hint(name, theirNames), "?"), f.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.Columns)) {
		if !slices.Contains(ourNames, name) {
			a.report("--column: %s has no column %s%s", a.stream.Name, name, settings.Hint(name, ourNames))
		}
	}
	return m
}

// has reports whether the old table has the named field.
func (m mapping) has(name string) bool {
	return m.theirs[slices.IndexFunc(m.fields, func(f column.Field) bool { return f.Name == name })] != nil
}

// read yields the old table's rows as the mapping's fields, and reports the values that do not convert.
func (a *Adoption) read(ctx context.Context, tx sdk.Tx, m mapping, yield func(columns []arrow.Array) error) error {
	var wanted []column.Field
	for _, c := range m.theirs {
		if c != nil && !slices.Contains(wanted, c.Field) {
			wanted = append(wanted, c.Field)
		}
	}
	return tx.Scan(ctx, a.From, wanted, sdk.Filter{}, func(batch arrow.RecordBatch) error {
		columns := make([]arrow.Array, len(m.fields))
		for i, f := range m.fields {
			if m.theirs[i] == nil {
				columns[i] = column.Nulls(f.Type, int(batch.NumRows()))
				continue
			}
			theirs := batch.Column(slices.Index(wanted, m.theirs[i].Field))
			var faults []column.Fault
			columns[i], faults = column.Cast(theirs, f.Type, column.Dialect{Zone: a.pipeline.Timezone})
			for _, fault := range faults {
				if !isEndless(f.Name, column.View(theirs).Format(nil, fault.Row)) {
					a.report("%s: %v", m.theirs[i].Name, fault.Err)
				}
			}
		}
		return yield(columns)
	})
}

// isEndless reports whether a bound that is no timestamp lies beyond all of them, which is what a null bound means.
func isEndless(field string, text []byte) bool {
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(string(text), prefix) })
	}
	return field == pipeline.ValidTo && starts("infinity", "9999-") || field == pipeline.ValidFrom && starts("-infinity", "0001-")
}
