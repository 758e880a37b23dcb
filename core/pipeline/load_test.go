package pipeline_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

const star = `
timezone: Europe/Berlin
dimensions:
  shop:
    source: {plugin: file, path: shops.csv}
    key: id
    key_case: ignore
    key_type: smallint
    scd: 1
    mode: dated_snapshots
    changed_at: _file_date
    sequence: position
    reason: id
    inferred: keep
    max_delete: 2.5%
    max_rejects: 0
    columns:
      name: {type: text, scd: 6, expr: upper(name)}
      id: int
      area: {type: decimal(12,2), from: size.m2}
    lookups:
      opened_key: {dimension: day, by: opened}
  day:
    calendar: {from: 2026-01-01, to: 2026-12-31, fiscal_year_start: april}
    special: {-3: Not yet shipped}
facts:
  sale:
    source: {plugin: file, path: sales.csv}
    time: sold
    where: quantity > 0
    columns:
      total: {type: decimal(12, 2), expr: round(price * quantity, 1)}
      sold: timestamp
      price: {type: decimal(9,2), store: false}
      shop: text
      spare: {type: int, expr: quantity - 1, lenient: true}
      paid: {type: date, format: "%d.%m.%y"}
    lookups:
      shop_key: {dimension: shop, by: shop, missing: reject}
      paid_shop_key: {dimension: shop, by: shop, at: paid}
      sold_key: {dimension: day, by: sold}
      shipped_key: {dimension: day, by: shipped, blank: not yet shipped}
`

// values describes each value in a line.
func values(t *testing.T, s pipeline.Stream) (lines []string) {
	for i, v := range s.Values {
		assert.Equal(t, i, v.Index)
		line := fmt.Sprintf("%s %s", v.Name, v.Type)
		if v.From != "" {
			line += " from " + v.From
		}
		for _, input := range v.Inputs {
			line += fmt.Sprintf(" #%d", input.Index)
		}
		if v.Lenient {
			line += " lenient"
		}
		if v.Stored {
			line += fmt.Sprintf(" stored %d", v.SCD)
		}
		lines = append(lines, line)
	}
	return lines
}

func names(values []*pipeline.Value) string {
	var names []string
	for _, v := range values {
		names = append(names, v.Name)
	}
	return strings.Join(names, " ")
}

func TestDimensions(t *testing.T) {
	p := mustLoad(t, star)
	require.Len(t, p.Dimensions, 2)
	day, shop := p.Dimensions[0], p.Dimensions[1]

	assert.Equal(t, &pipeline.Calendar{
		From: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), To: time.Date(2026, 12, 31, 0, 0, 0, 0, time.UTC), FiscalYearStart: time.April,
	}, day.Calendar)
	assert.Equal(t, column.Int, day.KeyType)
	assert.Equal(t, map[int64]string{-1: "Unknown", -2: "Blank", -3: "Not yet shipped"}, day.Reserved)

	assert.Equal(t, []string{
		"name text from name", "name text #0 stored 6", "id int from id stored 0", "area decimal(12,2) from size.m2 stored 1",
		"_file_date date from _file_date", "position bigint from position", "id text #2", "opened date from opened",
	}, values(t, shop.Stream))
	assert.Equal(t, "name id area", names(shop.Columns))
	assert.Equal(t, "id", names(shop.Key))
	assert.Equal(t, shop.Values[4:7], []*pipeline.Value{shop.ChangedAt, shop.Sequence, shop.Reason})
	assert.Equal(t,
		[]any{"dim_shop", "shop_key", column.SmallInt, true, sdk.DatedSnapshots, 1, true, 0.025, 0.0},
		[]any{shop.Table, shop.KeyColumn, shop.KeyType, shop.IgnoreCase, shop.Mode, shop.DefaultSCD, shop.KeepInferred, shop.MaxDelete, shop.MaxRejects})
	assert.Same(t, day, shop.Lookups[0].Dimension)
}

func TestFacts(t *testing.T) {
	p := mustLoad(t, star)
	sale := p.Facts[0]
	assert.Equal(t, []string{
		"price decimal(9,2) from price", "quantity decimal(38,18) from quantity", "total decimal(12,2) #0 #1 stored 0",
		"sold timestamp from sold stored 0", "shop text from shop stored 0",
		"quantity decimal(38,18) from quantity lenient", "spare int #5 lenient stored 0", "paid date from paid stored 0",
		"where boolean #1", "shop int #4", "shipped date from shipped",
	}, values(t, sale.Stream))
	assert.Equal(t, "total sold shop spare paid", names(sale.Columns))

	v, day, shop := sale.Values, p.Dimensions[0], p.Dimensions[1]
	assert.Equal(t, []*pipeline.Lookup{
		{Column: "shop_key", Dimension: shop, By: v[9:10], At: v[3], Missing: pipeline.Reject, Blank: -2},
		{Column: "paid_shop_key", Dimension: shop, By: v[9:10], At: v[7], Missing: pipeline.Infer, Blank: -2},
		{Column: "sold_key", Dimension: day, By: v[3:4], At: v[3], Missing: pipeline.Infer, Blank: -2},
		{Column: "shipped_key", Dimension: day, By: v[10:11], At: v[3], Missing: pipeline.Infer, Blank: -3},
	}, sale.Lookups)

	keys, faults := v[9].Expr.Eval([]arrow.Array{column.Texts("007", " ", "7.5")}, 3)
	assert.Equal(t, "[7 (null) (null)]", keys.String())
	require.Len(t, faults, 1)
	assert.Equal(t, 2, faults[0].Row)
}

func TestDefaults(t *testing.T) {
	p := mustLoad(t, `
dimensions:
  item: {source: {plugin: file, path: a}, key: id, columns: {id: text, name: text}}
  day:
    calendar:
facts:
  visit: {source: {plugin: file, path: b}, lookups: {item_key: {dimension: item, by: id}}}`)
	item, visit := p.Dimensions[0], p.Facts[0]
	assert.Equal(t, "shop", p.Name)
	assert.True(t, filepath.IsAbs(p.Dir))
	assert.Same(t, time.UTC, p.Timezone)
	assert.Equal(t,
		[]any{"duckdb", "memory", "kimball", false, "file", sdk.Merge, column.Int, 2, 0.1, 0.05},
		[]any{p.Warehouse.Plugin.Name, item.KeyMap.Plugin.Name, item.Policy.Plugin.Name, item.CustomPolicy, item.Sources[0].Scope,
			item.Mode, item.KeyType, item.Columns[1].SCD, item.MaxDelete, item.MaxRejects})
	assert.Equal(t, &pipeline.Calendar{FiscalYearStart: time.January}, p.Dimensions[1].Calendar)
	assert.Equal(t, []any{"fact_visit", true, 0}, []any{visit.Table, visit.InWarehouse, len(visit.Sinks)})
}

func TestPluginBlocks(t *testing.T) {
	hash := strings.Repeat("A", 64)
	plugins := &catalog{}
	p, err := pipeline.Load(write(t, `
isolation: process
warehouse: {plugin: postgres, url: "postgres://etl:swordfish@db/star", isolation: none}
dimensions:
  item:
    source: {command: [./feed.py, ./arg], sha256: `+hash+`, env: TOKEN, path: a, name: north, fields: {id: no}, constants: {firm: 1}}
    scd: {plugin: drift, threshold: 0.05}
    key: [firm, id]
    columns: {firm: int, id: text}
facts:
  sale:
    source: {plugin: queue, url: token}
    sinks: {plugin: file, command: python3, path: out}
    columns: {n: int}`), pipeline.Options{Catalog: plugins})
	require.NoError(t, err)

	assert.Equal(t, []pipeline.Ref{
		{Kind: sdk.KindWarehouse, Name: "postgres", Dir: p.Dir},
		{Kind: sdk.KindSCD, Name: "drift", Isolated: true, Dir: p.Dir},
		{Kind: sdk.KindLookup, Name: "memory", Isolated: true, Dir: p.Dir},
		{
			Kind: sdk.KindSource, Isolated: true, Command: []string{filepath.Join(p.Dir, "feed.py"), "./arg"},
			SHA256: strings.ToLower(hash), Env: []string{"TOKEN"}, Dir: p.Dir,
		},
		{Kind: sdk.KindSource, Name: "queue", Isolated: true, Dir: p.Dir},
		{Kind: sdk.KindSink, Name: "file", Isolated: true, Command: []string{"python3"}, Dir: p.Dir},
	}, plugins.refs)
	source := p.Dimensions[0].Sources[0]
	assert.Equal(t,
		[]any{map[string]any{"path": "a"}, "north", map[string]string{"id": "no"}, map[string]string{"firm": "1"}},
		[]any{source.Settings, source.Scope, source.Fields, source.Constants})
	assert.True(t, p.Dimensions[0].CustomPolicy)
	assert.False(t, p.Facts[0].InWarehouse)
	assert.Equal(t, []string{"postgres://etl:swordfish@db/star", "swordfish", "token"}, p.Secrets())
}
