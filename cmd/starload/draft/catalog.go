package draft

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// database is a kind of database that a draft can start from.
type database struct {
	plugin     string
	schemes    []string
	extensions []string
	// tables lists the user's tables as space (empty for the default one) and name, with a row for each part of the
	// primary key, in order, or one with no part.
	tables string
	// references lists the parts of each foreign key, in order: its table's space and name, an id, the part, and the
	// parent_space, parent and parent_part that it refers to. No parent_part means the primary key's.
	references string
}

// standardTables takes the SQL for the default schema, and a condition on t.
const standardTables = `select case when t.table_schema = %s then '' else t.table_schema end as space,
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
		tables: `select case when n.nspname = current_schema() then '' else n.nspname::text end as space,
				t.relname::text as name, a.attname::text as part
			from pg_class t join pg_namespace n on n.oid = t.relnamespace
			left join pg_index i on i.indrelid = t.oid and i.indisprimary
			left join pg_attribute a on a.attrelid = t.oid and a.attnum = any(i.indkey)
			where t.relkind in ('r', 'p') and not t.relispartition and n.nspname = any(current_schemas(false))
			order by 1, 2, array_position(i.indkey::int2[], a.attnum)`,
		references: `select case when n.nspname = current_schema() then '' else n.nspname::text end as space,
				t.relname::text as name, c.conname::text as id, a.attname::text as part,
				case when pn.nspname = current_schema() then '' else pn.nspname::text end as parent_space,
				p.relname::text as parent, pa.attname::text as parent_part
			from pg_constraint c cross join unnest(c.conkey, c.confkey) with ordinality k (own, theirs, place)
			join pg_class t on t.oid = c.conrelid join pg_namespace n on n.oid = t.relnamespace
			join pg_class p on p.oid = c.confrelid join pg_namespace pn on pn.oid = p.relnamespace
			join pg_attribute a on a.attrelid = t.oid and a.attnum = k.own
			join pg_attribute pa on pa.attrelid = p.oid and pa.attnum = k.theirs
			where c.contype = 'f' and not p.relispartition and n.nspname = any(current_schemas(false))
			order by c.oid, k.place`,
	},
	{
		plugin: "mysql", schemes: []string{"mysql", "mariadb"},
		tables: fmt.Sprintf(standardTables, "database()", "t.table_schema = database()"),
		references: `select '' as space, table_name as name, constraint_name as id, column_name as part,
				case when referenced_table_schema = database() then '' else referenced_table_schema end as parent_space,
				referenced_table_name as parent, referenced_column_name as parent_part
			from information_schema.key_column_usage
			where table_schema = database() and referenced_table_name is not null order by 2, 3, ordinal_position`,
	},
	{
		plugin: "duckdb", extensions: []string{".duckdb"},
		tables: fmt.Sprintf(standardTables, "current_schema()", "t.table_catalog = current_database()"),
		references: `select case when schema_name = current_schema() then '' else schema_name end as space,
				table_name as name, constraint_index as id, unnest(constraint_column_names) as part,
				space as parent_space, referenced_table as parent, unnest(referenced_column_names) as parent_part
			from duckdb_constraints() where constraint_type = 'FOREIGN KEY' and database_name = current_database()`,
	},
	{
		plugin: "sqlite", extensions: []string{".sqlite", ".sqlite3", ".db"},
		tables: `select '' as space, t.name, c.name as part
			from sqlite_schema t left join pragma_table_info(t.name) c on c.pk > 0
			where t.type = 'table' and t.name not glob 'sqlite_*' order by 2, c.pk`,
		references: `select '' as space, t.name, k.id, k."from" as part, '' as parent_space, k."table" as parent, k."to" as parent_part
			from sqlite_schema t join pragma_foreign_key_list(t.name) k where t.type = 'table' order by 2, 3, k.seq`,
	},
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

// catalog is what a database declares.
type catalog struct {
	names      []tableName
	keys       map[tableName][]string
	references map[tableName][]*reference
}

// reference is a foreign key.
type reference struct {
	id                 string
	parts, parentParts []string
	parent             tableName
	to                 *table // nil if the parent is not in the draft
}

func (d *drafter) readCatalog(ctx context.Context, db *database, address settings.Values) (*catalog, error) {
	each := func(query string, fields []string, take func(of tableName, rest []string)) error {
		values := maps.Clone(address)
		values["query"] = query
		return d.scan(ctx, db.plugin, values, append([]string{"space", "name"}, fields...), func(batch *sdk.Batch) error {
			columns := column.Views(batch.Rows.Columns())
			for row := range int(batch.Rows.NumRows()) {
				texts := make([]string, len(columns))
				for i, v := range columns {
					texts[i] = string(v.Bytes(row))
				}
				take(tableName{texts[0], texts[1]}, texts[2:])
			}
			return nil
		})
	}
	c := &catalog{keys: map[tableName][]string{}, references: map[tableName][]*reference{}}
	err := each(db.tables, []string{"part"}, func(name tableName, row []string) {
		if !slices.Contains(c.names, name) && !strings.HasPrefix(name.table, pipeline.PrivatePrefix) {
			c.names = append(c.names, name)
		}
		if part := row[0]; part != "" {
			c.keys[name] = append(c.keys[name], part)
		}
	})
	if err != nil {
		return nil, err
	}
	return c, each(db.references, []string{"id", "part", "parent_space", "parent", "parent_part"}, func(name tableName, row []string) {
		id, part, parent, parentPart := row[0], row[1], c.resolve(tableName{row[2], row[3]}), row[4]
		all := c.references[name]
		if len(all) == 0 || all[len(all)-1].id != id {
			all = append(all, &reference{id: id, parent: parent})
		}
		r := all[len(all)-1]
		if key := c.keys[parent]; parentPart == "" && len(r.parts) < len(key) {
			parentPart = key[len(r.parts)]
		}
		c.references[name], r.parts, r.parentParts = all, append(r.parts, part), append(r.parentParts, parentPart)
	})
}

// resolve returns a table's own spelling of its name. SQLite and DuckDB keep the one that a reference was written in.
func (c *catalog) resolve(name tableName) tableName {
	i := slices.IndexFunc(c.names, func(n tableName) bool { return strings.EqualFold(n.String(), name.String()) })
	if i < 0 || slices.Contains(c.names, name) {
		return name
	}
	return c.names[i]
}
