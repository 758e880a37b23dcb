//go:build cgo

package duckdb

import (
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/starload/starload/plugins/warehouse/duckclient"
	"github.com/starload/starload/sdk/column"
)

// anchor makes the relative paths in a query start at the pipeline's folder. file_search_path does that too, and
// serves for paths that are computed, but it lets a file of the same name in the working directory win.
func (s *session) anchor(ctx context.Context, query string) (string, error) {
	var tree any
	err := s.run(ctx, "SELECT json_serialize_sql("+duckclient.Literal(query)+")", func(result *duck.Result) error {
		return duckclient.ReadRows(result, []column.Field{{Type: column.Text.Type()}}, func(rows arrow.RecordBatch) error {
			return json.Unmarshal(column.View(rows.Column(0)).Bytes(0), &tree)
		})
	})
	found := paths{}
	found.search(tree) // a query that does not parse has none, and running it will say why
	for _, at := range slices.Backward(slices.Sorted(maps.Keys(found))) {
		path := found[at]
		before, rest := query[:min(at, len(query))], query[min(at, len(query)):]
		if after, ok := strings.CutPrefix(rest, duckclient.Literal(path)); ok && !filepath.IsAbs(path) && !elsewhere.MatchString(path) {
			query = before + duckclient.Literal(filepath.Join(s.dir, path)) + after
		}
	}
	return query, err
}

var (
	elsewhere  = regexp.MustCompile(`^(~|\w+://)`)
	readsFiles = regexp.MustCompile(`(?i)^(read_\w+|parquet_\w+|glob|sniff_csv)$`)
)

// paths holds the strings that name files, by their place in the query.
type paths map[int]string

func (p paths) search(node any) {
	switch node := node.(type) {
	case []any:
		for _, inner := range node {
			p.search(inner)
		}
	case map[string]any:
		if name, _ := node["table_name"].(string); node["type"] == "BASE_TABLE" && strings.Contains(name, ".") {
			p.add(node, name)
		}
		if name, _ := child(node, "function")["function_name"].(string); readsFiles.MatchString(name) {
			if first := arguments(child(node, "function")); len(first) > 0 {
				p.addStrings(first[0])
			}
		}
		for _, inner := range node {
			p.search(inner)
		}
	}
}

// addStrings adds a string, or a list of them.
func (p paths) addStrings(expression map[string]any) {
	if text, ok := child(expression, "literal")["text"].(string); ok {
		p.add(expression, text)
	}
	if expression["function_name"] == "list_value" {
		for _, item := range arguments(expression) {
			p.addStrings(item)
		}
	}
}

func (p paths) add(node map[string]any, path string) {
	if at, ok := node["query_location"].(float64); ok && at < 1<<31 {
		p[int(at)] = path
	}
}

func child(node any, name string) map[string]any {
	parent, _ := node.(map[string]any)
	found, _ := parent[name].(map[string]any)
	return found
}

func arguments(function map[string]any) (expressions []map[string]any) {
	list, _ := function["arguments"].([]any)
	for _, argument := range list {
		expressions = append(expressions, child(argument, "expression"))
	}
	return expressions
}
