package sqlwarehouse

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

func (t *tx) Summarize(ctx context.Context, s sdk.Summary, where sdk.Filter, yield func(arrow.RecordBatch) error) error {
	if picksNone(where) {
		return nil
	}
	results := make([]string, 0, len(s.Groups)+len(s.Measures))
	for _, f := range s.Groups {
		results = append(results, t.dialect.selected(f))
	}
	for _, m := range s.Measures {
		of := "*"
		if m.Of != "" {
			of = "t." + Quote(m.Of)
		}
		if !slices.Contains([]sdk.Function{sdk.Count, sdk.Sum, sdk.Min, sdk.Max}, m.Function) {
			return fmt.Errorf("%q is no function of a summary", m.Function)
		}
		results = append(results, t.dialect.cast(string(m.Function)+"("+of+")", m.Type))
	}
	grouping := " HAVING count(*) > 0"
	if len(s.Groups) > 0 {
		grouping = " GROUP BY " + list(s.Groups, func(f column.Field) string { return "t." + Quote(f.Name) })
	}
	return t.read(ctx, s.Table, "SELECT "+strings.Join(results, ", ")+" FROM "+t.dialect.joined(s), where, grouping, s.Fields(), yield)
}

// joined returns the relation whose columns are a summary's terms.
func (d *Dialect) joined(s sdk.Summary) string {
	ref := func(r sdk.Ref) string { return "j" + strconv.Itoa(r.Join) + "." + Quote(r.Column) }
	from := d.qualify(s.Table) + " AS j0"
	for i, j := range s.Joins {
		from += fmt.Sprintf(" JOIN %s AS j%d ON %s = %s", d.qualify(j.Table), i+1, ref(sdk.Ref{Join: i + 1, Column: j.Key}), ref(j.On))
	}
	terms := list(s.Terms, func(t sdk.Term) string { return ref(t.Ref) + " AS " + Quote(t.Name) })
	if terms == "" {
		terms = "1"
	}
	return "(SELECT " + terms + " FROM " + from + ")"
}

func (t *tx) Ask(ctx context.Context, query string, yield func(arrow.RecordBatch) error) error {
	if t.dialect.EnterSchema != nil {
		if _, err := t.session.Exec(ctx, t.dialect.EnterSchema()); err != nil {
			return err
		}
	}
	// The line end is for a query that ends in a comment.
	sql := "SELECT CAST(to_json(_starload_row) AS text) FROM (" + strings.TrimRight(query, "; \t\r\n") + "\n) AS _starload_row"
	return t.session.Select(ctx, Statement{SQL: sql}, []column.Field{sdk.Answer}, yield)
}
