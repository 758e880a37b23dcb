package history

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/model"
)

const lastDay = 12

var (
	members = strings.Fields("A B C D E F G H I J K L M N O P")
	value   = rapid.SampledFrom([]string{"x", "y", "z", ""})
	keyMap  = rapid.SampledFrom([]string{"key_map: memory", "key_map: disk"})
	day     = rapid.IntRange(1, lastDay)
)

func drawDesign(t *rapid.T) (d model.Design) {
	for c := range d.Types {
		d.Types[c] = rapid.SampledFrom([]int{2, 1, 2, 6, 0, 1, 3}).Draw(t, "scd")
	}
	sometimes := rapid.SampledFrom([]bool{false, false, true})
	d.Partial, d.Sequence, d.Reason = sometimes.Draw(t, "partial"), sometimes.Draw(t, "sequence"), sometimes.Draw(t, "reason")
	return d
}

// drawChanges gives each member three changes that differ in every column, and then any others.
func drawChanges(t *rapid.T, d model.Design) (changes []model.Change) {
	for _, member := range members {
		for i, day := range rapid.SliceOfNDistinct(day, 3, 3, rapid.ID).Draw(t, "days") {
			text := "xyz"[i : i+1]
			changes = append(changes, model.Change{Member: member, Day: day, Values: [3]string{text, text, text}})
		}
		changes = append(changes, rapid.SliceOfN(changeOf(d, member), 0, 12).Draw(t, "changes")...)
	}
	return changes
}

// bystanders writes, as the dimension's first file, so many other members that a key map stays sparse.
func bystanders(p project) (changes []model.Change) {
	for i := range 200 {
		changes = append(changes, model.Change{Member: fmt.Sprint("other", i), Day: 1, Values: [3]string{"x", "y", "z"}})
	}
	p.Write("items/+.csv", model.ChangesFile(changes))
	return changes
}

func changeOf(d model.Design, member string) *rapid.Generator[model.Change] {
	return rapid.Custom(func(t *rapid.T) model.Change {
		ch := model.Change{
			Member: member, Day: day.Draw(t, "day"), Deleted: rapid.IntRange(0, 4).Draw(t, "deleted") == 4,
			Values: [3]string{value.Draw(t, "a"), value.Draw(t, "b"), value.Draw(t, "c")},
		}
		if d.Sequence {
			ch.Sequence = rapid.IntRange(0, 2).Draw(t, "sequence")
		}
		if d.Reason {
			ch.Reason = rapid.SampledFrom([]string{"", "moved", "merged"}).Draw(t, "reason")
		}
		return ch
	})
}

// everySale has a sale on each day of each member, of one that never comes, and of none.
func everySale() (sales []model.Sale) {
	for _, member := range append([]string{"never", ""}, members...) {
		for day := range lastDay + 2 {
			sales = append(sales, model.Sale{Number: len(sales), Member: member, Day: day})
		}
	}
	return sales
}

func shuffle[T any](t *rapid.T, items []T) {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "shuffle"), 0))
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

// cut cuts items into so many parts, some of which may be empty.
func cut[T any](t *rapid.T, items []T, parts int) (cuts [][]T) {
	for ; parts > 1; parts-- {
		n := rapid.IntRange(0, min(len(items), 2*len(items)/parts)).Draw(t, "cut")
		cuts, items = append(cuts, items[:n]), items[n:]
	}
	return append(cuts, items)
}

// runWithCrashes runs the pipeline to its end, perhaps after runs that are cut short.
func runWithCrashes(t *rapid.T, p project, args ...string) {
	for _, writes := range rapid.SliceOfN(rapid.IntRange(1, 36), 0, 2).Draw(t, "crashes") {
		p.crash(writes, args...)
	}
	p.run(args...)
}

func TestAnyOrderGivesTheModelsStar(t *testing.T) {
	check(t, func(t *rapid.T, p project) {
		d := drawDesign(t)
		changes := drawChanges(t, d)
		changes = append(changes, rapid.SliceOfN(rapid.SampledFrom(changes), 0, 40).Draw(t, "repeats")...)
		if rapid.IntRange(0, 3).Draw(t, "order") > 0 {
			shuffle(t, changes)
		} else { // as most sources send them
			slices.SortStableFunc(changes, func(a, b model.Change) int { return a.Day - b.Day })
		}
		sales := everySale()
		shuffle(t, sales)
		p.Pipeline(d.Pipeline(rapid.SampledFrom([]string{"timestamp", "date"}).Draw(t, "time"), "changed_at: changed", keyMap.Draw(t, "key map")))

		runs := rapid.IntRange(2, 6).Draw(t, "runs")
		changesOf, salesOf := cut(t, changes, runs), cut(t, sales, runs)
		if rapid.Bool().Draw(t, "bystanders") {
			changes = append(changes, bystanders(p)...)
		}
		var issued []string
		for run := range runs {
			for i, file := range cut(t, changesOf[run], 2) {
				p.Write(fmt.Sprintf("items/%d-%d.csv", run, i), model.ChangesFile(file))
			}
			p.Write(fmt.Sprintf("sales/%d.csv", run), model.SalesFile(salesOf[run]))
			runWithCrashes(t, p)
			before := issued
			issued = p.query("select item_key, id from dim_item")
			if lost := slices.DeleteFunc(before, func(key string) bool { return slices.Contains(issued, key) }); len(lost) > 0 {
				t.Fatalf("keys were removed, or given to other members: %v", lost)
			}
		}
		p.expectStar(d, changes, sales)

		if rapid.Bool().Draw(t, "reload") {
			const keys = "select item_key, id, version from dim_item"
			before := p.query(keys)
			runWithCrashes(t, p, "--reload", "item")
			p.expectStar(d, changes, sales)
			p.expect(keys, before)
		}
	})
}

// A series of snapshots is the changes that lead from each to the next.
func TestSnapshotsGiveTheModelsStar(t *testing.T) {
	check(t, func(t *rapid.T, p project) {
		d := drawDesign(t)
		d.Sequence, d.Reason = false, false
		if d.Partial { // a snapshot that differs only in a type 0 column alters nothing, even if the column is still null
			for c, scd := range d.Types {
				d.Types[c] = max(scd, 1)
			}
		}
		dated := rapid.Bool().Draw(t, "dated")
		p.Pipeline(d.Pipeline("timestamp", map[bool]string{false: "mode: snapshot", true: "mode: dated_snapshots"}[dated], "max_delete: 100%",
			keyMap.Draw(t, "key map")))
		sales := everySale()
		p.Write("sales/1.csv", model.SalesFile(sales))
		var changes []model.Change
		days := slices.Sorted(slices.Values(rapid.SliceOfNDistinct(day, 3, 6, rapid.ID).Draw(t, "days")))
		for _, day := range days {
			var rows []model.Change
			for _, member := range members {
				ch := model.Change{Member: member, Day: day, Deleted: rapid.IntRange(0, 3).Draw(t, "absent") == 3}
				if !ch.Deleted {
					ch.Values = [3]string{value.Draw(t, "a"), value.Draw(t, "b"), value.Draw(t, "c")}
					rows = append(rows, ch)
				}
				changes = append(changes, ch)
			}
			if !dated {
				p.Write("items/all.csv", model.ChangesFile(rows))
				runWithCrashes(t, p, "--as-of", model.Date(day))
				continue
			}
			for i, part := range cut(t, rows, 2) {
				p.Write(fmt.Sprintf("items/%s-part%d.csv", model.Date(day), i), model.ChangesFile(part))
			}
			if day == days[len(days)-1] || rapid.Bool().Draw(t, "run") {
				runWithCrashes(t, p)
			}
		}
		p.expectStar(d, changes, sales)
		if dated {
			runWithCrashes(t, p, "--reload", "item")
			p.expectStar(d, changes, sales)
		}
	})
}

// One file here is worked on in several groups, and one member has enough versions to crowd the re-keyer.
func TestLargeShuffledFilesGiveTheModelsStar(t *testing.T) {
	t.Parallel()
	d, random := model.Design{Types: [3]int{2, 1, 6}}, rand.New(rand.NewPCG(1, 2))
	text := func() string { return []string{"x", "y", "z", ""}[random.IntN(4)] }
	var changes []model.Change
	var sales []model.Sale
	for i := range 330_000 {
		ch := model.Change{Member: fmt.Sprint("M", random.IntN(100_000)), Day: random.IntN(40), Deleted: random.IntN(20) == 0}
		if i%300 == 0 {
			ch.Member, ch.Day = "busy", i/300
		}
		if ch.Values = [3]string{text(), text(), text()}; i%4 == 0 {
			sales = append(sales, model.Sale{Number: i, Member: ch.Member, Day: ch.Day + random.IntN(3) - 1})
		}
		changes = append(changes, ch)
	}
	random.Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
	late, expectations := model.ChangesFile(changes[100:]), d.Expectations(changes, sales)
	harness.Each(t, func(t *testing.T, in *harness.Project) {
		p := project{in, t}
		p.Pipeline(d.Pipeline("timestamp", "changed_at: changed"))
		p.Write("items/1.csv", model.ChangesFile(changes[:100]))
		p.Write("sales/1.csv", model.SalesFile(sales))
		p.run()
		p.Write("items/2.csv", late)
		p.run()
		p.expectAll(expectations)
	})
}
