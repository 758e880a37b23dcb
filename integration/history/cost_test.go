package history

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/model"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// tap counts what a run asks of the warehouse.
type tap struct {
	mu    sync.Mutex
	calls map[string]int // as "update fact_sale"
	rows  map[string]int // read, by table
}

func (t *tap) note(verb, table string, rows int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calls[verb+" "+table]++
	t.rows[table] += int(rows)
}

type tappedTx struct {
	sdk.Tx
	*tap
}

func (tx tappedTx) Scan(ctx context.Context, table string, fields []column.Field, where sdk.Filter, yield func(arrow.RecordBatch) error) error {
	tx.note("scan", table, 0)
	return tx.Tx.Scan(ctx, table, fields, where, func(batch arrow.RecordBatch) error {
		tx.note("yield", table, batch.NumRows())
		return yield(batch)
	})
}

func (tx tappedTx) Append(ctx context.Context, table string, rows arrow.RecordBatch) error {
	tx.note("append", table, 0)
	return tx.Tx.Append(ctx, table, rows)
}

func (tx tappedTx) Update(ctx context.Context, table string, where sdk.Filter, set []sdk.Assignment) (int64, error) {
	tx.note("update", table, 0)
	return tx.Tx.Update(ctx, table, where, set)
}

func (p project) tappedRun(args ...string) *tap {
	p.t.Helper()
	counted := &tap{calls: map[string]int{}, rows: map[string]int{}}
	if status, _, log := p.starload(wrapping(func(tx sdk.Tx) sdk.Tx { return tappedTx{tx, counted} }), "run", args...); status != 0 {
		p.t.Fatalf("status %d:\n%s", status, log)
	}
	return counted
}

func onEveryMember(day int, text string) (changes []model.Change) {
	for _, member := range members {
		changes = append(changes, model.Change{Member: member, Day: day, Values: [3]string{text, text, text}})
	}
	return changes
}

func TestLateChangesShareOneScanAndLaterOnesNeedNone(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, in *harness.Project) {
		p, d, sales := project{in, t}, model.Design{Types: [3]int{2, 2, 1}}, everySale()
		p.Pipeline(d.Pipeline("timestamp", "changed_at: changed"))
		p.Write("sales/1.csv", model.SalesFile(sales))
		var all []model.Change
		for _, step := range []struct {
			days   []int
			passes int
		}{{[]int{1}, 0}, {[]int{lastDay + 2}, 0}, {[]int{7, 3, 5}, 1}, {[]int{lastDay + 3}, 0}} {
			for _, day := range step.days {
				changes := onEveryMember(day, model.Date(day))
				p.Write("items/"+model.Date(day)+".csv", model.ChangesFile(changes))
				all = append(all, changes...)
			}
			calls := p.tappedRun().calls
			if passes := calls["update fact_sale"] + calls["scan fact_sale"]; passes != step.passes {
				t.Fatalf("changes on the days %v took %d passes over the facts, want %d", step.days, passes, step.passes)
			}
		}
		p.expectStar(d, all, sales)
	})
}

func TestAnUnchangedSnapshotWritesNoMember(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, in *harness.Project) {
		p, d := project{in, t}, model.Design{Types: [3]int{2, 1, 3}}
		p.Pipeline(d.Pipeline("timestamp", "mode: snapshot"))
		p.Write("sales/1.csv", model.SalesFile(nil))
		rows := onEveryMember(1, "x")
		p.Write("items/all.csv", model.ChangesFile(rows))
		p.run()
		slices.Reverse(rows)
		p.Write("items/all.csv", model.ChangesFile(rows))
		calls := p.tappedRun().calls
		for call := range calls {
			writes := !strings.HasPrefix(call, "scan") && !strings.HasPrefix(call, "yield")
			if strings.Contains(call, "_starload_changes") || writes && (strings.HasSuffix(call, "dim_item") || strings.Contains(call, "_starload_digests")) {
				t.Errorf("the run did a %s", call)
			}
		}
		if calls["scan dim_item"] != 2 {
			t.Errorf("the run scanned the dimension %d times, want once for its live members and once for its key map", calls["scan dim_item"])
		}
	})
}

func TestANewChangeDoesNotRereadALongHistory(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, in *harness.Project) {
		p, d := project{in, t}, model.Design{Types: [3]int{2, 1, 6}, Sequence: true}
		p.Pipeline(d.Pipeline("timestamp", "changed_at: changed"))
		p.Write("sales/1.csv", model.SalesFile(nil))
		const versions = 1000
		var changes []model.Change
		for day := range versions + 1 {
			changes = append(changes, model.Change{Member: "P", Day: day, Values: [3]string{model.Date(day), model.Date(day), model.Date(day)}})
		}
		p.Write("items/1.csv", model.ChangesFile(changes[:versions]))
		p.run()
		p.Write("items/2.csv", model.ChangesFile(changes[versions:]))
		rows := p.tappedRun().rows
		// Each version is read once, for the key map, and the last one again.
		if rows["dim_item"] != versions+1 || rows["_starload_changes_1"] != 0 {
			t.Errorf("rows read: %v", rows)
		}
		p.expectStar(d, changes, nil)
	})
}

func TestARunThatNamesFewMembersReadsOnlyThose(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, in *harness.Project) {
		p, d := project{in, t}, model.Design{Types: [3]int{2, 1, 6}}
		p.Pipeline(d.Pipeline("timestamp", "changed_at: changed"))
		change := func(member, day int) model.Change {
			return model.Change{Member: fmt.Sprint("M", member), Day: day, Values: [3]string{model.Date(day), "b", "c"}}
		}
		var changes []model.Change
		for member := range 1000 {
			changes = append(changes, change(member, 2), change(member, 8))
		}
		sales := []model.Sale{{Number: 0, Member: "M1", Day: 6}}
		p.Write("items/1.csv", model.ChangesFile(changes))
		p.Write("sales/1.csv", model.SalesFile(sales))
		p.run()

		changes = append(changes, change(1, 5), change(2, 9), change(1000, 3))
		for _, member := range []string{"M1", "M2", " M3 ", "M1000", "never", ""} {
			sales = append(sales, model.Sale{Number: len(sales), Member: member, Day: 6})
		}
		p.Write("items/2.csv", model.ChangesFile(changes[2000:]))
		p.Write("sales/2.csv", model.SalesFile(sales[1:]))
		if rows := p.tappedRun().rows["dim_item"]; rows > 20 {
			t.Errorf("the run read %d rows of the dimension", rows)
		}
		sales[3].Member = "M3"
		p.expectStar(d, changes, sales)
	})
}
