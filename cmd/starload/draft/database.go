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

	"github.com/starload/starload/sdk/settings"
)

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

	declared, err := d.readCatalog(ctx, db, address)
	if err != nil {
		return nil, err
	}
	byName := map[tableName]*table{}
	for _, name := range declared.names {
		t := &table{
			name: name.table, label: name.String(), plugin: db.plugin, open: maps.Clone(address), limit: limit,
			source:      []setting{where, {name: "table", value: scalar(name.String())}},
			declaredKey: declared.keys[name], references: declared.references[name],
		}
		t.open["table"] = name.String()
		if inputs, err := d.describe(ctx, db.plugin, t.open); err == nil {
			t.Input, byName[name], tables = inputs[0], t, append(tables, t)
		} else if err := d.leaveOut(ctx, t, err); err != nil {
			return nil, err
		}
	}
	for _, t := range tables {
		for _, r := range t.references {
			r.to = byName[r.parent]
		}
	}
	return tables, nil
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
