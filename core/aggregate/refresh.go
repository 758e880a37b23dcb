package aggregate

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Refresh brings all the aggregates of a fact up to date, in one commit.
func Refresh(ctx context.Context, w sdk.Warehouse, fact string, log *slog.Logger) error {
	return ledger.Transact(ctx, w, func(tx sdk.Tx) error {
		all, err := read(ctx, tx, fact)
		if err != nil {
			return err
		}
		loads, err := ledger.Fold(ctx, tx, fact)
		if err != nil {
			return err
		}
		for _, a := range all {
			if err := a.refresh(ctx, loads, log); err != nil {
				return fmt.Errorf("%s: %w", a.Table, err)
			}
		}
		return nil
	}, ledger.TableLock(fact))
}

func (a *aggregate) refresh(ctx context.Context, loads sdk.Filter, log *slog.Logger) error {
	work, err := a.due(ctx)
	if err != nil {
		return err
	}
	if all := work.recompute && len(work.scope.fields) == 0; !all {
		if err := a.extend(ctx, loads, log); err != nil {
			return err
		}
	}
	if work.recompute {
		if err := a.recompute(ctx, work.scope, log); err != nil {
			return err
		}
	}
	for _, head := range work.heads {
		if err := ledger.Reflect(ctx, a.tx, a.Table, head); err != nil {
			return err
		}
	}
	return nil
}

// extend adds the rows of some loads. The warehouse does the arithmetic: their groups are appended, and the groups
// that are then there twice are summarized again.
func (a *aggregate) extend(ctx context.Context, loads sdk.Filter, log *slog.Logger) error {
	added, err := a.summarize(ctx, a.Summary, 0, loads)
	if err != nil || added.NumRows() == 0 {
		return err
	}
	if err := a.tx.Append(ctx, a.Table, added); err != nil {
		return err
	}
	rollUp := sdk.Summary{Table: a.Table, Groups: a.Summary.Groups}
	for _, m := range a.Summary.Measures {
		if m.Of = m.Name; m.Function == sdk.Count {
			m.Function = sdk.Sum
		}
		rollUp.Measures = append(rollUp.Measures, m)
	}
	for _, f := range rollUp.Fields() {
		rollUp.Terms = append(rollUp.Terms, sdk.Own(f.Name)...)
	}
	in := a.around(added, nil)
	merged, err := sdk.Summarized(ctx, a.tx, rollUp, in.where())
	if err == nil {
		merged, err = a.complete(merged)
	}
	if err != nil {
		return err
	}
	log.Debug("extended an aggregate", "table", a.Table, "groups", added.NumRows())
	return a.replace(ctx, in, merged)
}

func (a *aggregate) recompute(ctx context.Context, in scope, log *slog.Logger) error {
	rows, err := a.compute(ctx, in)
	if err != nil {
		return err
	}
	if err := a.replace(ctx, in, rows); err != nil {
		return err
	}
	if _, err := a.tx.Delete(ctx, a.Notes, sdk.Filter{}); err != nil {
		return err
	}
	log.Debug("recomputed an aggregate", "table", a.Table, "groups", rows.NumRows())
	if err := ledger.Announce(ctx, a.tx, ledger.Event{Table: a.Table, Kind: ledger.Recomputed, Rows: rows.NumRows()}); err != nil || a.Built {
		return err
	}
	a.Built = true
	return ledger.PutAggregate(ctx, a.tx, a.Aggregate)
}

func (a *aggregate) replace(ctx context.Context, in scope, rows arrow.RecordBatch) error {
	if _, err := a.tx.Delete(ctx, a.Table, in.where()); err != nil {
		return err
	}
	return a.tx.Append(ctx, a.Table, rows)
}

// work is what a refresh has to do besides extending.
type work struct {
	recompute bool
	scope     scope
	heads     []ledger.Head // that the aggregate will reflect, and does not yet
}

func (a *aggregate) due(ctx context.Context) (w work, err error) {
	members, err := a.revised(ctx, &w)
	if w.recompute = w.recompute || !a.Built; err != nil || w.recompute {
		return w, err
	}
	// A revised member's old values are gone, so its facts may have been in a group with any.
	vague := make([]bool, len(a.Summary.Groups))
	for c := range vague {
		for join := a.Summary.Terms[c].Join; join > 0; join = a.Summary.Joins[join-1].On.Join {
			vague[c] = vague[c] || members[join] != nil
		}
	}
	if len(members) > 0 && !slices.Contains(vague, false) {
		w.recompute = true
		return w, nil
	}
	fields := NoteFields(a.Grouping)
	groups, err := sdk.Scanned(ctx, a.tx, a.Notes, fields, sdk.Filter{})
	if err != nil {
		return w, err
	}
	for join, durable := range members {
		more, err := a.summarize(ctx, groupsOnly(a.Summary), join, sdk.Having(pipeline.DurableKey, durable))
		if err != nil {
			return w, err
		}
		groups = column.ConcatRows(fields, groups, more)
	}
	w.recompute, w.scope = groups.NumRows() > 0, a.around(groups, vague)
	return w, nil
}

// revised returns, by join, the members that have other values in a column that the aggregate uses. It sets w.heads,
// and w.recompute if all members may have.
func (a *aggregate) revised(ctx context.Context, w *work) (map[int][]int64, error) {
	reflected, err := ledger.Reflections(ctx, a.tx, a.Table)
	if err != nil {
		return nil, err
	}
	members := map[int][]int64{}
	for i, j := range a.Summary.Joins {
		at := slices.IndexFunc(reflected, func(r ledger.Reflection) bool { return r.Dimension == j.Table })
		head, err := ledger.ReadHead(ctx, a.tx, j.Table)
		if err != nil {
			return nil, err
		}
		var revisions []ledger.Revision
		if at >= 0 && a.Built && head.Change > reflected[at].Change {
			if revisions, err = ledger.RevisedSince(ctx, a.tx, j.Table, reflected[at].Change); err != nil {
				return nil, err
			}
		}
		// A dimension in two roles is reflected as it was first read.
		seen := slices.ContainsFunc(a.Summary.Joins[:i], func(earlier sdk.Join) bool { return earlier.Table == j.Table })
		if !seen && (at < 0 || !a.Built || len(revisions) > 0 || head.Release != reflected[at].Release) {
			w.heads = append(w.heads, head)
		}
		used := slices.DeleteFunc(a.refs(), func(ref sdk.Ref) bool { return ref.Join != i+1 })
		for _, r := range revisions {
			if r.Durable == ledger.AllMembers {
				w.recompute = true
			} else if slices.ContainsFunc(used, func(ref sdk.Ref) bool { return strings.Contains(","+r.Columns+",", ","+ref.Column+",") }) {
				members[i+1] = append(members[i+1], r.Durable)
			}
		}
	}
	return members, nil
}
