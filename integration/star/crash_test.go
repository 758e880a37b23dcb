package star

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/starload/starload/integration/harness"
)

const busyPipeline = `
dimensions:
  item:
    source: {plugin: file, path: "items/*.csv"}
    key: id
    changed_at: at
    columns: {id: text, shelf: int}
facts:
  sale:
    source: {plugin: file, path: "sales/*.csv"}
    time: sold
    columns: {n: int, sold: date}
    lookups: {item_key: {dimension: item, by: id}}
    sinks: [warehouse, {plugin: file, path: out, format: csv}]
`

const (
	items    = 2000 // the last tenth of which only the sales know
	badEvery = 5000
)

// busy is a project with enough to load for a signal to find it at work.
type busy struct {
	*harness.Project
	sales int
}

func newBusy(p *harness.Project) *busy {
	p.Pipeline(busyPipeline)
	b := &busy{Project: p}
	b.addItems(1)
	for _, rows := range []int{10, 300_000, 2000, 7, 9000} {
		b.addSales(rows)
	}
	return b
}

// addItems puts every item on the shelf that has the number of the day.
func (b *busy) addItems(day int) {
	var text strings.Builder
	for i := range items * 9 / 10 {
		fmt.Fprintf(&text, "I%d,%d,2026-01-%02d\n", i, day, day)
	}
	b.Write(fmt.Sprintf("items/%02d.csv", day), "id,shelf,at\n"+text.String())
}

func (b *busy) addSales(rows int) {
	var text strings.Builder
	name := fmt.Sprintf("sales/%07d.csv", b.sales)
	for range rows {
		if b.sales++; b.sales%badEvery == 0 {
			text.WriteString("bad")
		}
		fmt.Fprintf(&text, "%d,I%d,2026-01-%02d\n", b.sales, b.sales*7%items, 1+b.sales%23)
	}
	b.Write(name, "n,id,sold\n"+text.String())
}

// expectEachRowOnce checks the warehouse and the file sink, where items have moved on the given days.
func (b *busy) expectEachRowOnce(t *testing.T, days ...int) {
	t.Helper()
	bad := b.sales / badEvery
	good := fmt.Sprint(b.sales - bad)
	b.Expect("select count(*), count(distinct n) from fact_sale join dim_item using (item_key)", good+"|"+good)
	b.Expect("select count(*), count(distinct position) from _starload_rejects", fmt.Sprintf("%d|%[1]d", bad))
	b.Expect("select count(*), count(distinct id), max(item_key) from dim_item where item_key > 0",
		fmt.Sprintf("%d|%d|%[1]d", items+items*9/10*(len(days)-1), items))
	b.Expect(`select count(*) from fact_sale join dim_item using (item_key) where sold < valid_from or sold >= valid_to`, "0")

	files, _ := filepath.Glob(filepath.Join(b.Dir, "out", "*"))
	var numbers []string
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil || strings.HasPrefix(filepath.Base(file), ".") {
			t.Fatalf("the sink left %s: %v", file, err)
		}
		for _, line := range strings.Fields(string(content))[1:] {
			numbers = append(numbers, strings.Split(line, ",")[1])
		}
	}
	slices.Sort(numbers)
	if all, distinct := len(numbers), len(slices.Compact(numbers)); all != b.sales-bad || distinct != all {
		t.Fatalf("the sink has %d rows, %d of them distinct; want %s", all, distinct, good)
	}
}

// interruptUntilDone signals runs at random moments, later and later, until one ends by itself.
func (b *busy) interruptUntilDone(t *testing.T, signal os.Signal) {
	random := rand.New(rand.NewPCG(7, 7))
	for wait := 30 * time.Millisecond; ; wait += wait / 4 {
		run := b.Start("run")
		select {
		case <-run.Ended():
		case <-time.After(wait/2 + time.Duration(random.Int64N(int64(wait)))):
			run.Signal(signal)
		}
		switch result := run.Wait(); {
		case result.Status == 0 || result.Status == 3:
			return
		case result.Status == 1 && strings.Contains(result.Stderr, "interrupted"), result.Status == -1:
		default:
			t.Fatalf("status %d:\n%s", result.Status, result.Stderr)
		}
	}
}

func TestSignalsLoseAndRepeatNothing(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Kill, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			harness.Each(t, func(t *testing.T, p *harness.Project) {
				b := newBusy(p)
				b.interruptUntilDone(t, signal)
				b.addItems(9)
				b.addItems(17)
				b.addSales(20_000)
				b.interruptUntilDone(t, signal)
				b.expectEachRowOnce(t, 1, 9, 17)
			})
		})
	}
}

func TestOverlappingRunsLoadEachFileOnce(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, p *harness.Project) {
		b := newBusy(p)
		b.addItems(9)
		runs := []*harness.Process{p.Start("run"), p.Start("run"), p.Start("run")}
		for _, run := range runs {
			result := run.Wait()
			if refused := p.URL == "" && strings.Contains(result.Stderr, "another process"); result.Status != 0 && result.Status != 3 && !refused {
				t.Fatalf("status %d:\n%s", result.Status, result.Stderr)
			}
		}
		b.expectEachRowOnce(t, 1, 9)
	})
}

// A fact that one run loads from a key map that another has since outdated is repaired all the same.
func TestFactsLoadedBesideLateChangesAreRepaired(t *testing.T) {
	t.Parallel()
	b := newBusy(harness.Postgres(t))
	b.Run("--only", "item")
	facts := b.Start("run", "--only", "sale")
	for _, day := range []int{17, 9, 13} {
		b.addItems(day)
		b.Run("--only", "item")
	}
	if result := facts.Wait(); result.Status != 3 {
		t.Fatalf("status %d:\n%s", result.Status, result.Stderr)
	}
	b.expectEachRowOnce(t, 1, 9, 13, 17)
}

func TestAStreamRepairsFactsAsItRunsAndDrainsOnASignal(t *testing.T) {
	t.Parallel()
	p := harness.Postgres(t)
	p.Pipeline(strings.ReplaceAll(busyPipeline, `.csv"}`, `.csv", follow: true}`))
	b := &busy{Project: p}
	b.addItems(1)
	b.addSales(items)
	run := p.Start("run")
	counts := func(sql string, want int) func() bool {
		return func() bool {
			return slices.Equal(harness.Rows(p.Start("query", "--csv", sql).Wait().Stdout), []string{fmt.Sprint(want)})
		}
	}
	p.Eventually("the facts are loaded", counts("select count(*) from fact_sale", items))
	b.addItems(9)
	p.Eventually("they are on both shelves", counts("select count(distinct shelf) from fact_sale join dim_item using (item_key)", 2))
	run.Signal(os.Interrupt)
	if result := run.Wait(); result.Status != 0 || !strings.Contains(result.Stdout, "re-keyed") {
		t.Fatalf("status %d:\n%s%s", result.Status, result.Stdout, result.Stderr)
	}
	b.expectEachRowOnce(t, 1, 9)
}
