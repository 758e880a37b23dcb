package history

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/starload/starload/cmd/starload/cli"
	"github.com/starload/starload/integration/model"
)

// groupings are the aggregates, each with the query that it must equal.
var groupings = []struct{ name, groupBy, sql string }{
	{"by_value", "{a: item_key.a}", "a"},
	{"by_day", "{b: item_key.b, c: item_key.c, sold: sold}", "b, c, sold"},
	{"by_key", "{item_key: item_key, sold: sold}", "item_key, sold"},
}

func TestAggregatesEqualAFreshGroupBy(t *testing.T) {
	check(t, func(t *rapid.T, p project) {
		d, keyed := drawDesign(t), rapid.Bool().Draw(t, "keyed")
		pipeline := strings.Replace(d.Pipeline("date", "changed_at: changed"), `"sales/*.csv"`, `"sales/*.csv", on_rewrite: replace, on_repeat: load`, 1)
		if keyed {
			pipeline += "    key: n\n    deleted: n % 7 == 0 && id == \"A\"\n"
		}
		pipeline += "aggregates:\n"
		for _, g := range groupings {
			pipeline += fmt.Sprintf("  %s: {fact: sale, group_by: %s, measures: {sales: count, total: sum(n), low: min(n), high: max(n), mean: average(n)}}\n", g.name, g.groupBy)
		}
		p.Pipeline(pipeline)
		p.Write("items/0.csv", model.ChangesFile(nil))
		p.Write("sales/0.csv", model.SalesFile(nil))
		p.run()

		few := rapid.SampledFrom(members[:4])
		sale := rapid.Custom(func(t *rapid.T) model.Sale {
			return model.Sale{Number: rapid.IntRange(0, 40).Draw(t, "n"), Member: few.Draw(t, "member"), Day: day.Draw(t, "day")}
		})
		change := rapid.Custom(func(t *rapid.T) model.Change { return changeOf(d, few.Draw(t, "member")).Draw(t, "change") })
		for step := range rapid.IntRange(2, 5).Draw(t, "steps") {
			p.Write(fmt.Sprintf("items/%d.csv", step), model.ChangesFile(rapid.SliceOfN(change, 0, 5).Draw(t, "changes")))
			file := fmt.Sprintf("sales/%d.csv", rapid.IntRange(0, step).Draw(t, "file")) // new, or rewritten
			p.Write(file, model.SalesFile(rapid.SliceOfN(sale, step, 15).Draw(t, "sales")))
			runWithCrashes(t, p)
			switch rapid.IntRange(0, 5).Draw(t, "by hand") { // either may be refused
			case 4:
				p.starload(cli.Builtins(), "undo", fmt.Sprintf("sales/%d.csv", rapid.IntRange(0, step).Draw(t, "undone")))
			case 5:
				p.starload(cli.Builtins(), "erase", "item", few.Draw(t, "erased"))
			}
			var differences []string
			for _, g := range groupings {
				fresh := fmt.Sprintf("select %s, count(*), sum(n), min(n), max(n), round(avg(cast(n as decimal(20,8))), 4) "+
					"from fact_sale join dim_item using (item_key) group by %[1]s", g.sql)
				stored := fmt.Sprintf("select %s, sales, total, low, high, mean from agg_%s", g.sql, g.name)
				differences = append(differences, fmt.Sprintf("select '%s' from ((%s except all %s) union all (%[3]s except all %[2]s)) d", g.name, fresh, stored))
			}
			p.expect(strings.Join(differences, " union all "), nil)
		}
		p.do("check")
	})
}
