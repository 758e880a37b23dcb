package draft

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// database is a kind of database that a draft can start from.
type database struct {
	plugin     string
	schemes    []string
	extensions []string
	// catalog lists the user's tables as space (empty for the default one) and name, with a row for each part of the
	// primary key, in order, or one with no part.
	catalog string
}

// standardCatalog takes the SQL for the default schema, and a condition on t.
const standardCatalog = `select case when t.table_schema = %s then '' else t.table_schema end as space,
	t.table_name as name, k.column_name as part
from information_schema.tables t
left join information_schema.table_constraints c
	on c.table_schema = t.table_schema and c.table_name = t.table_name and c.constraint_type = 'PRIMARY KEY'
left join information_schema.key_column_usage k
	on k.table_schema = c.table_schema and k.table_name = c.table_name and k.constraint_name = c.constraint_name
where t.table_type = 'BASE TABLE' and %s
order by 1, 2, k.ordinal_position`

var databases = []database{
	{
		plugin: "postgres", schemes: []string{"postgres", "postgresql"},
		// The standard views hide constraints from a user who may only read, and list each partition.
		catalog: `select case when n.nspname = current_schema() then '' else n.nspname::text end as space,
				t.relname::text as name, a.attname::text as part
			from pg_class t join pg_namespace n on n.oid = t.relnamespace
			left join pg_index i on i.indrelid = t.oid and i.indisprimary
			left join pg_attribute a on a.attrelid = t.oid and a.attnum = any(i.indkey)
			where t.relkind in ('r', 'p') and not t.relispartition and n.nspname = any(current_schemas(false))
			order by 1, 2, array_position(i.indkey::int2[], a.attnum)`,
	},
	{
		plugin: "mysql", schemes: []string{"mysql", "mariadb"},
		catalog: fmt.Sprintf(standardCatalog, "database()", "t.table_schema = database()"),
	},
	{
		plugin: "duckdb", extensions: []string{".duckdb"},
		catalog: fmt.Sprintf(standardCatalog, "current_schema()", "t.table_catalog = current_database()"),
	},
	{
		plugin: "sqlite", extensions: []string{".sqlite", ".sqlite3", ".db"},
		catalog: `select '' as space, t.name, c.name as part
			from sqlite_schema t left join pragma_table_info(t.name) c on c.pk > 0
			where t.type = 'table' and t.name not glob 'sqlite_*' order by 2, c.pk`,
	},
}

// databaseOf returns the kind of database that an input names, or nil.
func databaseOf(input string) *database {
	scheme, _, isURL := strings.Cut(input, "://")
	for i, db := range databases {
		if isURL && slices.Contains(db.schemes, scheme) || !isURL && slices.Contains(db.extensions, strings.ToLower(path.Ext(input))) {
			return &databases[i]
		}
	}
	return nil
}

// serverRows is the most rows to read from a table on a server, which declares most of its types and has other work.
const serverRows = 200_000

func (d *drafter) findTables(ctx context.Context, db *database, input string) (tables []*table, err error) {
	where, limit := setting{name: "url", value: input}, serverRows
	if db.schemes == nil {
		absolute, err := filepath.Abs(input)
		if err != nil {
			return nil, err
		}
		where, limit = setting{name: "path", value: d.relative(absolute)}, 0
	}
	address := settings.Values{where.name: where.value}
	where.value = d.withoutPassword(where.value)
	d.name = cmp.Or(d.name, databaseName(input)+"_star") // the warehouse's file must not be the source's

	names, keys, err := d.readCatalog(ctx, db, address)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		t := &table{
			name: name.table, label: name.String(), plugin: db.plugin, open: maps.Clone(address), limit: limit,
			source: []setting{where, {name: "table", value: scalar(name.String())}}, declaredKey: keys[name],
		}
		t.open["table"] = name.String()
		if inputs, err := d.describe(ctx, db.plugin, t.open); err == nil {
			t.Input, tables = inputs[0], append(tables, t)
		} else if err := d.leaveOut(ctx, t, err); err != nil {
			return nil, err
		}
	}
	return tables, nil
}

type tableName struct{ space, table string }

// String returns the name as the setting table takes it.
func (n tableName) String() string {
	quote := func(part string) string {
		if strings.ContainsAny(part, ".\"\r\n") {
			return `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
		}
		return part
	}
	return strings.TrimPrefix(quote(n.space)+"."+quote(n.table), ".")
}

func (d *drafter) readCatalog(ctx context.Context, db *database, address settings.Values) (names []tableName, keys map[tableName][]string, err error) {
	values := maps.Clone(address)
	values["query"], keys = db.catalog, map[tableName][]string{}
	err = d.scan(ctx, db.plugin, values, []string{"space", "name", "part"}, func(batch *sdk.Batch) error {
		v := column.Views(batch.Rows.Columns())
		for row := range v[0].Len() {
			name := tableName{strings.Clone(v[0].Text(row)), strings.Clone(v[1].Text(row))}
			if !slices.Contains(names, name) && !strings.HasPrefix(name.table, "_starload_") {
				names = append(names, name)
			}
			if !v[2].IsNull(row) {
				keys[name] = append(keys[name], strings.Clone(v[2].Text(row)))
			}
		}
		return nil
	})
	return names, keys, err
}

// Secrets returns the texts in the inputs that no message may show.
func Secrets(inputs []string) (secrets []string) {
	for _, input := range inputs {
		if strings.Contains(input, "://") && hasPassword.MatchString(input) {
			secrets = append(secrets, settings.Secrets([]settings.Spec{{Name: "url", Secret: true}}, settings.Values{"url": input})...)
		}
	}
	return secrets
}

// hasPassword also matches a URL that is malformed, or has an option that could hold one.
var hasPassword = regexp.MustCompile(`(?is)://.*(:.*@|[?&][^=]*(pass|pwd|secret|token))`)

// withoutPassword returns an address as YAML: a variable's name, if it holds a password.
func (d *drafter) withoutPassword(address string) string {
	if !hasPassword.MatchString(address) {
		return scalar(address)
	}
	name := "SOURCE_URL"
	if n := len(d.draft.Variables); n > 0 {
		name = fmt.Sprint(name, "_", n+1)
	}
	d.draft.Variables = append(d.draft.Variables, name)
	return `"${` + name + `}"`
}

func databaseName(input string) string {
	if _, rest, isURL := strings.Cut(input, "://"); isURL {
		rest, _, _ = strings.Cut(rest[strings.LastIndex(rest, "@")+1:], "?")
		_, name, _ := strings.Cut(rest, "/")
		return name
	}
	return strings.TrimSuffix(filepath.Base(input), filepath.Ext(input))
}
