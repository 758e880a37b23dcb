package authoring_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"golang.org/x/tools/txtar"

	"github.com/starload/starload/integration/harness"
)

// draftAndRun returns the draft and what init printed, once the draft has loaded without a bad row.
func draftAndRun(p *harness.Project, args ...string) string {
	p.T.Helper()
	said := starload(p, 0, append([]string{"init"}, args...)...)
	text := p.Read("pipeline.yaml")
	result := p.Start("run").Wait()
	require.Zero(p.T, result.Status, "%s\n%s", text, result.Stderr)
	return text + said.Stdout + said.Stderr
}

// Each file in testdata holds inputs under in/, the texts that the draft has and lacks, and queries with their rows.
func TestDrafts(t *testing.T) {
	t.Parallel()
	cases, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	for _, path := range cases {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			require.NoError(t, err)
			p, text := harness.DuckDB(t), ""
			for _, f := range archive.Files {
				if strings.HasPrefix(f.Name, "in/") {
					p.Write(f.Name, string(f.Data))
					continue
				}
				if text == "" {
					text = draftAndRun(p, "in")
				}
				lines := strings.Split(strings.TrimSpace(string(f.Data)), "\n")
				if f.Name == "query" {
					p.Expect(lines[0], lines[1:]...)
					continue
				}
				for _, line := range lines {
					assert.Equal(t, f.Name == "has", strings.Contains(text, line), "%s %q:\n%s", f.Name, line, text)
				}
			}
		})
	}
}

func TestTheLastRowOfALongFileHasASayInItsTypes(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	var rows strings.Builder
	for i := range 60_000 {
		fmt.Fprintf(&rows, "%d,1,2,3,4,01/02/2026,x\n", i)
	}
	p.Write("sales.csv", "sale_id,big,fine,code,odd,sold_on,note\n"+rows.String()+"0,9000000000,2.125,03,four,01/13/2026,caf\xe9\n")
	text := draftAndRun(p, "sales.csv")
	assert.Contains(t, text, `odd stays text, since "four" at sales.csv:60002 is not a number`)
	assert.Contains(t, text, "encoding: windows-1252  # CHECK")
	p.Expect("select count(*), max(big), max(fine), min(code), min(sold_on), min(note) from fact_sales", "60001|9000000000|2.1250|03|2026-01-02|café")
}

func TestEachSheetOfAWorkbookIsATable(t *testing.T) {
	t.Parallel()
	p, book := harness.DuckDB(t), excelize.NewFile()
	for sheet, rows := range map[string][][]any{
		"Stores":   {{"Our stores"}, {}, {"Store No", "Name"}, {"007", "Quay"}, {"012", "Hill"}},
		"Receipts": {{"Day", "Store No", "Amount", "Kilos"}, {time.Date(2026, 2, 3, 0, 0, 0, 0, time.UTC), "007", 0.1 + 0.2, 1.234}},
	} {
		_, err := book.NewSheet(sheet)
		require.NoError(t, err)
		for i, row := range rows {
			require.NoError(t, book.SetSheetRow(sheet, fmt.Sprint("A", i+1), &row))
		}
	}
	require.NoError(t, book.SaveAs(filepath.Join(p.Dir, "shop.xlsx")))
	draftAndRun(p, ".")
	p.Expect("select name, dim_store.store_no, day_key, amount, kilos from fact_receipts join dim_store using (store_key)", "Quay|007|20260203|0.30|1.2340")
}

func TestTypedFilesKeepTheirTypes(t *testing.T) {
	t.Parallel()
	maker, p := harness.DuckDB(t), harness.DuckDB(t)
	maker.Pipeline("dimensions: {day: {calendar: {}}}")
	maker.Query(fmt.Sprintf(`copy (select 1::smallint as id, 1.5::decimal(7,3) as amount, 2.5::double as ratio, date '2026-01-02' as day,
		{'city': 'Oslo'} as place, [1, 2] as tags, '\xff'::blob as picture) to '%s/visits.parquet'`, p.Dir))
	text := draftAndRun(p, "visits.parquet")
	for _, line := range []string{"id: smallint", "amount: decimal(7,3)", "ratio: double", "day: date", "tags: json", "left out the column picture"} {
		assert.Contains(t, text, line)
	}
	p.Expect("select place_city, tags from fact_visits", "Oslo|[1,2]")
}

// Whatever the names and values, the draft is a valid pipeline, and loads every row.
func TestAnyTablesGiveADraftThatRuns(t *testing.T) {
	t.Parallel()
	names := []string{
		"id", "ID", "Customer ID", "customer_key", "customer_name", "order_no", "Order Date", "updated_at", "version", "load_id", "day_key",
		"Price ($)", "100%", "null", "a: b", "# c", "${HOME}", "it's", "名前", "_file", "?", "product_id", strings.Repeat("long ", 20),
	}
	pools := [][]string{
		{"1", "2", "3", "4", "5", "6"}, {"01", "2", "3"}, {"1.5", "NA", "2"}, {"1,5", "1.000", ""}, {"$1", "$2.50", "-"}, {"yes", "no", ""},
		{"2026-01-02", "2026-01-03T04:05:06Z"}, {"01/02/2026", "03/04/2026", "NULL"}, {"13/01/26", "01/02/26"}, {"9999-12-31", "0001-01-02", ""},
		{"a", "b\nc", `"`, "NA"}, {""}, {"1e3", "NaN", "99999999999999999999"}, {"20260102", "20260103"},
	}
	for seed := range uint64(*drafts) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			p, random := harness.DuckDB(t), rand.New(rand.NewPCG(seed, 0))
			for _, table := range []string{"customers", "products", "orders", "day", "misc"} {
				rows := make([][]string, 2+random.IntN(5))
				for _, c := range random.Perm(len(names))[:2+random.IntN(7)] {
					pool := pools[random.IntN(len(pools))*random.IntN(4)%len(pools)]
					for i := range rows {
						value := names[c]
						if i > 0 {
							value = pool[(i+random.IntN(5)/4)%len(pool)]
						}
						rows[i] = append(rows[i], `"`+strings.ReplaceAll(value, `"`, `""`)+`"`)
					}
				}
				for _, row := range rows {
					p.Append(table+".csv", strings.Join(row, string(",;"[seed%2]))+"\n")
				}
			}
			draftAndRun(p, ".")
		})
	}
}

func TestInitOverwritesNothing(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	p.Write("in/items.csv", "id,name\n1,a\n")
	p.Write("pipeline.yaml", "mine")
	assert.Contains(t, starload(p, 2, "init", "in").Stderr, "pipeline.yaml exists")
	assert.Equal(t, "mine", p.Read("pipeline.yaml"))
	assert.Contains(t, starload(p, 0, "init", "in", "-o", "-").Stdout, "path: in/items.csv")

	starload(p, 0, "init", "in", "-o", "elsewhere/star.yaml", "--timezone", "Asia/Tokyo")
	assert.Regexp(t, `(?s)timezone: Asia/Tokyo.*path: "../in/items.csv"`, p.Read("elsewhere/star.yaml"))

	assert.Contains(t, starload(p, 2, "init", "in", "-o", "new.yaml", "--timezone", "Mars").Stderr, "not a time zone")
	assert.Contains(t, starload(p, 1, "init", "out", "-o", "new.yaml").Stderr, "out: no such file")
	assert.Contains(t, starload(p, 1, "init", "elsewhere", "-o", "new.yaml").Stderr, "found no table")
	_, err := os.Stat(filepath.Join(p.Dir, "new.yaml"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}
