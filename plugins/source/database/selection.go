package database

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// selection is the columns that one reading takes from the table or query. Columns go by their index in it.
type selection struct {
	session Session
	quote   func(name string) string
	from    string // a FROM clause, which calls its rows s
	direct  string // a query to run as it was written

	columns []Column
	names   []string
	picked  []int

	request format.Request
	fields  []field
}

// field says where a requested field is.
type field struct {
	column int    // -1 if it is optional and absent
	path   string // into the column's JSON, if any
}

func (s *source) describe(ctx context.Context, session Session, request format.Request) (sel *selection, err error) {
	mark := s.driver.Quote
	sel = &selection{session: session, request: request, quote: func(name string) string {
		return mark + strings.ReplaceAll(name, mark, mark+mark) + mark
	}}
	if s.Table != "" {
		parts := s.tableParts()
		for i, part := range parts {
			parts[i] = sel.quote(part)
		}
		sel.from = "FROM " + strings.Join(parts, ".") + " AS s"
	} else {
		sel.from = "FROM (" + s.query() + "\n) AS s" // its last line may be a comment
	}
	if s.driver.LosesOrder && s.Cursor == "" {
		sel.direct = s.query()
	}
	if sel.columns, err = session.Describe(ctx, "SELECT * "+sel.from); err != nil {
		return nil, err
	}
	for _, c := range sel.columns {
		sel.names = append(sel.names, c.Name)
	}
	for _, f := range request.Fields {
		located, err := sel.locate(f.Name)
		switch {
		case err != nil:
			return nil, err
		case located.column >= 0:
			sel.pick(located.column)
		case !f.Optional:
			return nil, format.Missing(f.Name, sel.names)
		}
		sel.fields = append(sel.fields, located)
	}
	return sel, nil
}

// locate finds the column of a field's name, or else of the longest part before a dot.
func (s *selection) locate(name string) (field, error) {
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '.') {
		i, err := format.Match(s.names, name[:end])
		if err != nil || i >= 0 && (end == len(name) || s.columns[i].Type.Kind == column.Text) {
			return field{i, name[min(end+1, len(name)):]}, err
		}
	}
	return field{column: -1}, nil
}

func (s *selection) pick(i int) {
	if !slices.Contains(s.picked, i) {
		s.picked = append(s.picked, i)
	}
}

// pickNames also selects the columns that have these exact names, where they still exist.
func (s *selection) pickNames(names ...string) {
	for _, name := range names {
		if i := slices.Index(s.names, name); i >= 0 {
			s.pick(i)
		}
	}
}

// pickedNames returns the names of the columns that are selected so far, sorted.
func (s *selection) pickedNames() (names []string) {
	for _, i := range s.picked {
		names = append(names, s.names[i])
	}
	slices.Sort(names)
	return names
}

// reference returns the SQL for a column as it is stored.
func (s *selection) reference(i int) string { return "s." + s.quote(s.names[i]) }

// expression returns the SQL for a column as it arrives.
func (s *selection) expression(i int) string {
	if cast := s.columns[i].Cast; cast != "" {
		return fmt.Sprintf(cast, s.reference(i))
	}
	return s.reference(i)
}

// read streams the selected columns. The clauses follow FROM.
func (s *selection) read(ctx context.Context, clauses string, yield func(*rows) error) error {
	for i := range s.columns {
		if s.direct != "" || len(s.picked) == 0 { // rows without columns could not be counted
			s.pick(i)
		}
	}
	slices.Sort(s.picked)
	var list []string
	var columns []Column
	for _, i := range s.picked {
		list, columns = append(list, s.expression(i)), append(columns, s.columns[i])
	}
	query := s.direct
	if query == "" {
		query = "SELECT " + strings.Join(list, ", ") + " " + s.from + clauses
	}
	fetch := func(ctx context.Context, yield func([]arrow.Array) error) error {
		return s.session.Query(ctx, query, columns, yield)
	}
	return sdk.ReadAhead(ctx, 1, fetch, func(arrays []arrow.Array) error {
		r := &rows{selection: s, arrays: make([]arrow.Array, len(s.columns)), count: arrays[0].Len()}
		for n, i := range s.picked {
			r.arrays[i] = arrays[n]
		}
		return yield(r)
	})
}
