package star

import (
	"fmt"
	"strings"
	"testing"

	"github.com/starload/starload/integration/harness"
)

func numbers(from, to int, format string) string {
	var text strings.Builder
	for n := from; n <= to; n++ {
		fmt.Fprintf(&text, format+"\n", n)
	}
	return text.String()
}

func says(t *testing.T, result harness.Result, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(result.Stderr, text) {
			t.Fatalf("the message lacks %q:\n%s", text, result.Stderr)
		}
	}
}

func TestMaxRejects(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, p *harness.Project) {
		p.Pipeline(`facts: {tick: {source: {plugin: file, path: "in/*.csv"}, columns: {n: int}}}`)
		p.Write("in/1.csv", "n\n1\n"+numbers(1, 100, "x%d"))
		p.Write("in/2.csv", "n\n"+numbers(1, 1919, "%d")+numbers(1, 101, "x%d"))
		// This one is too large to hold in memory, and goes bad only at its end.
		p.Write("in/3.csv", "n\n"+numbers(1, 300_000, "%d")+numbers(1, 20_000, "x%d"))
		says(t, p.Do(1, "run"), "in/3.csv is refused because 20000 of 320000 rows are bad", "max_rejects", "in/3.csv:300002")
		p.Expect("select (select count(*) from fact_tick), (select count(*) from _starload_rejects)", "1920|201")
		p.Do(3, "run", "--set", "facts.tick.max_rejects=7%")
		p.Expect("select (select count(*) from fact_tick), (select count(*) from _starload_rejects)", "301920|20201")
	})
}

func TestRunningOutOfKeys(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, p *harness.Project) {
		const pipeline = `
dimensions: {tag: {source: {plugin: file, path: tags.csv}, key: id, key_type: %s, columns: {id: int}}}
facts: {use: {source: {plugin: file, path: uses.csv}, lookups: {tag_key: {dimension: tag, by: id}}}}`
		p.Pipeline(fmt.Sprintf(pipeline, "smallint"))
		p.Write("tags.csv", "id\n"+numbers(1, 32767, "%d"))
		p.Write("uses.csv", "id\n5\n40000\n")
		says(t, p.Do(1, "run"), "key_type")
		p.Pipeline(fmt.Sprintf(pipeline, "int"))
		p.Run()
		p.Expect("select tag_key, id from fact_use join dim_tag using (tag_key)", "5|5", "32768|40000")
	})
}

// Rows of one file that have no time of their own share an instant, however far apart they are.
func TestUndatedRepeatsInALargeFile(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(_ *testing.T, p *harness.Project) {
		p.Pipeline(`dimensions: {tag: {source: {plugin: file, path: tags.csv}, key: id, columns: {id: int, label: text}}}`)
		p.Write("tags.csv", "id,label\n"+numbers(1, 350_000, "%d,old")+"1,new\n")
		p.Run()
		p.Expect("select tag_key, label, valid_from, version from dim_tag where id = 1", "1|new|1900-01-01|1")
	})
}

func TestNoPasswordIsPrinted(t *testing.T) {
	t.Parallel()
	p := harness.Postgres(t)
	_, host, _ := strings.Cut(p.URL, "@")
	p.Warehouse = `{plugin: postgres, url: "postgres://nobody:hush-hush-42@` + host + `"}`
	p.Pipeline(`dimensions: {day: {calendar: {}}}`)
	result := p.Do(1, "run", "--json", "--verbose")
	if printed := result.Stdout + result.Stderr; strings.Contains(printed, "hush-hush") || !strings.Contains(printed, "nobody") {
		t.Fatalf("want the user's name and not the password:\n%s", printed)
	}
}
