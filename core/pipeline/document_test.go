package pipeline_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/starload/starload/core/pipeline"
)

const plain = `facts:
  sale:
    source:
      - plugin: file
        path: café.csv
    columns:
      z: int
      a.b: text
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"byte-order mark": "\ufeff" + plain,
		"CRLF":            strings.ReplaceAll(plain, "\n", "\r\n"),
		"tabs":            strings.ReplaceAll(plain, "  ", "\t"),
		"UTF-16":          utf16,
		"markers":         "---\n" + plain + "---\n",
		"JSON":            `{"facts": {"sale": {"source": {"plugin": "file", "path": "café.csv"}, "time": null, "columns": {"z": "int", "a.b": "text"}}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			sale := mustLoad(t, text).Facts[0]
			assert.Equal(t, "café.csv", sale.Sources[0].Settings["path"])
			assert.Equal(t, "z a.b", names(sale.Columns))
		})
	}
	_, err = load(t, strings.Replace(plain, "é", "\xe9", 1))
	assert.EqualError(t, err, "pipeline.yaml:5: the encoding is not UTF-8; save the file as UTF-8")
}

func TestValuesKeepTheirText(t *testing.T) {
	t.Setenv("AWKWARD", `a: "b" #${C}`)
	t.Setenv("EMPTY", "")
	for written, want := range map[string]any{
		`[NULL, null, ~, "", 01234, 1.10, no, 2026-01-01]`: []any{"NULL", "null", "~", "", "01234", "1.10", "no", "2026-01-01"},
		`null`:       "null",
		`${AWKWARD}`: `a: "b" #${C}`,
		`${EMPTY}|${EMPTY:-a}|${STARLOAD_UNSET:-b:-c}|${STARLOAD_UNSET:-}|$${EMPTY}|$$5`: "|a|b:-c||${EMPTY}|$$5",
	} {
		p := mustLoad(t, strings.Replace(plain, "    columns", "        null_values: "+written+"\n    columns", 1))
		assert.Equal(t, want, p.Facts[0].Sources[0].Settings["null_values"])
	}
}

func TestAnchorsAndMergeKeys(t *testing.T) {
	p := mustLoad(t, `
x-money: &money {type: decimal(12,2)}
x-common: &common {b: int, c: int}
facts:
  sale:
    source: &file {plugin: file, path: a}
    columns: {a: *money, <<: [*common, {b: date, d: date}], c: text}
  refund:
    source: {path: b, <<: *file}
    columns: {a: {<<: *money, from: x}}`, "facts.sale.source.path=c")
	assert.Equal(t,
		[]string{"a decimal(12,2) from a stored 0", "b int from b stored 0", "c text from c stored 0", "d date from d stored 0"},
		values(t, p.Facts[0].Stream))
	assert.Equal(t, []string{"a decimal(12,2) from x stored 0"}, values(t, p.Facts[1].Stream))
	assert.Equal(t, "c", p.Facts[0].Sources[0].Settings["path"])
	assert.Equal(t, "b", p.Facts[1].Sources[0].Settings["path"])
}

func TestOverrides(t *testing.T) {
	p := mustLoad(t, plain+"    time: gone\nname: ${STARLOAD_UNSET}\n",
		"name=007", "warehouse.path=a=b: #c", "facts.sale.source.0.path=*.csv", "facts.sale.time=", "facts.sale.where=!void",
		"facts.sale.columns.z={type: decimal(9,2)}", "facts.sale.columns.a.b=date", "facts.sale.columns.m=int", "facts.sale.key=[m, z]")
	sale := p.Facts[0]
	assert.Equal(t, "007", p.Name)
	assert.Equal(t, map[string]any{"path": "a=b: #c"}, p.Warehouse.Settings)
	assert.Equal(t, "*.csv", sale.Sources[0].Settings["path"])
	assert.Equal(t, []string{
		"z decimal(9,2) from z stored 0", "a.b date from a.b stored 0", "m int from m stored 0", "void boolean from void", "where boolean #3",
	}, values(t, sale.Stream))
	assert.Equal(t, "m z", names(sale.Key))

	for override, want := range map[string]string{
		"secret":                     "--set: write a setting and its value, as in warehouse.path=test.duckdb",
		"warehouse.pth=a":            `--set: warehouse.pth: unknown setting; did you mean "path"?`,
		"facts.sale.key=[a":          "--set: facts.sale.key: the value opens a list or map, but is not valid YAML",
		"facts.sale.source.path=a":   `--set: facts.sale.source.path: "path" is no index in a list of 1; the first is 0`,
		"facts.sale.columns.z.scd=1": `--set: facts.sale.columns.z.scd: the file has a single value where "scd" would go; replace it whole, with {…}`,
	} {
		_, err := load(t, plain, override)
		assert.EqualError(t, err, want)
	}
}

func TestFileGivesTheName(t *testing.T) {
	require.NoError(t, os.Rename(write(t, plain), "orders.v2.yml"))
	p, err := pipeline.Load("orders.v2.yml", pipeline.Options{Catalog: &catalog{}})
	require.NoError(t, err)
	assert.Equal(t, "orders.v2", p.Name)

	_, err = pipeline.Load("pipeline.yaml", pipeline.Options{})
	require.ErrorAs(t, err, new(pipeline.Problems))
	assert.ErrorContains(t, err, "pipeline.yaml: cannot read the pipeline file")
}
