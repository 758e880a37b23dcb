package history

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/model"
)

// A replica ends with its manager's rows and release, and with its facts on the right versions, however the pieces of
// the publications reach it.
func TestAReplicaFollowsItsManager(t *testing.T) {
	outer := t
	check(t, func(t *rapid.T, replica project) {
		d := drawDesign(t)
		changes, sales := drawChanges(t, d), everySale()
		shuffle(t, changes)
		shuffle(t, sales)
		manager := project{harness.DuckDB(outer), t}
		t.Cleanup(manager.discard)
		both := d.Pipeline("date", "changed_at: changed", "publish: {plugin: file, path: published, format: jsonl}")
		dimensions, facts, _ := strings.Cut(both, "facts:")
		manager.Write("pipeline.yaml", dimensions+"name: manager\n")
		replica.Pipeline(`dimensions:
  item:
    manager: manager
    source: {plugin: file, path: "received/*.jsonl", follow: true}
    key: id
    columns: {id: text, a: text, b: text, c: text}
facts:` + facts)

		runs := rapid.IntRange(2, 4).Draw(t, "runs")
		changesOf, salesOf := cut(t, changes, runs), cut(t, sales, runs)
		if rapid.Bool().Draw(t, "bystanders") {
			changes = append(changes, bystanders(manager)...)
		}
		var underWay []string
		for run := range runs {
			manager.Write(fmt.Sprintf("items/%d.csv", run), model.ChangesFile(changesOf[run]))
			runWithCrashes(t, manager)
			underWay = append(underWay, takeLines(t, filepath.Join(manager.Dir, "published"))...)
			shuffle(t, underWay)
			arrived := len(underWay)
			if run < runs-1 && rapid.Bool().Draw(t, "delayed") {
				arrived = rapid.IntRange(0, arrived).Draw(t, "arrived")
			}
			replica.Write(fmt.Sprintf("received/%d.jsonl", run), strings.Join(underWay[:arrived], ""))
			underWay = underWay[arrived-min(arrived, 3):] // a few come twice
			replica.Write(fmt.Sprintf("sales/%d.csv", run), model.SalesFile(salesOf[run]))
			runWithCrashes(t, replica, "--once")
		}
		const rows = "select item_release, item_key, id, a, b, c, durable_key, valid_from, valid_to, is_current, version, change_reason from dim_item_release"
		replica.expect(rows, manager.query(rows))
		sales = slices.DeleteFunc(sales, func(s model.Sale) bool { return s.Member == "never" }) // which wait
		placed := d.Expectations(changes, sales)[1]
		replica.expect(placed.SQL, placed.Rows)
		replica.do("check")
	})
}

// takeLines returns the lines of a folder's files, and removes those.
func takeLines(t *rapid.T, folder string) (lines []string) {
	files, _ := filepath.Glob(filepath.Join(folder, "[^.]*"))
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil || os.Remove(file) != nil {
			t.Fatalf("take %s: %v", file, err)
		}
		lines = slices.AppendSeq(lines, strings.Lines(string(content)))
	}
	return lines
}
