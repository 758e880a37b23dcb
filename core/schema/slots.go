package schema

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// slotPlan is what becomes of a change log.
type slotPlan struct {
	all        []slot
	flatten    []Attribute // that were overwritten, and change type
	retyped    bool        // some attribute changes type
	objections []string
}

// assignSlots gives each attribute its old slot in the change log, or a new one.
func (m *Migration) assignSlots(ctx context.Context, c change, l *Dimension) (plan slotPlan, err error) {
	plan.all = make([]slot, len(c.old.Slots))
	parts := map[string]int{}
	var head ledger.Head
	for i := range l.Attributes {
		a := &l.Attributes[i]
		now := slot{Attribute: a.Attribute, Part: parts[a.Name]}
		parts[a.Name]++
		a.Slot = slices.IndexFunc(c.old.Slots, func(s slot) bool { return s.Name == now.Name && s.Part == now.Part })
		if _, kept := find(c.stored, a.Name); a.Slot >= 0 && kept {
			a.SinceKey = c.old.Slots[a.Slot].SinceKey
			plan.retype(c.old.Slots[a.Slot], *a, l.Name, slices.Contains(m.Reloading, l.Name))
		} else {
			if head.NextKey == 0 && c.old.Kind == "dimension" {
				if head, err = ledger.ReadHead(ctx, m.Tx, l.Table); err != nil {
					return plan, err
				}
			}
			a.Slot, a.SinceKey, plan.all = len(plan.all), head.NextKey, append(plan.all, slot{})
		}
		now.SinceKey = a.SinceKey
		plan.all[a.Slot] = now
	}
	return plan, nil
}

// retype plans a change of an attribute's SCD type.
func (p *slotPlan) retype(was slot, now Attribute, dimension string, reloading bool) {
	if was.SCD == now.SCD {
		return
	}
	p.retyped = true
	switch wasTracked := (Attribute{Attribute: was.Attribute}).Tracked(); {
	case (now.SCD == 0 || wasTracked && !now.Tracked()) && !reloading:
		p.objections = append(p.objections, fmt.Sprintf("column %s was of type %d, and type %d would overwrite what it has "+
			"recorded; put `scd: %[2]d` back, or run once with `--reload %[4]s` to rebuild the history from the source",
			now.Name, was.SCD, now.SCD, dimension))
	case !wasTracked && now.Outrigger == nil:
		p.flatten = append(p.flatten, now)
	}
}

// flatten makes the value that an overwritten column now shows its value throughout the change log. The column's
// new type then holds from here on, instead of conjuring versions from the few old values that the log happens to have.
func (m *Migration) flatten(ctx context.Context, l *Dimension, a Attribute) error {
	first := sdk.Matching(column.Record([]column.Field{column.Int.Field(pipeline.Version)}, column.Ints(column.Int, 1)))
	fields := []column.Field{LogMember, a.LogField()}
	var updates []arrow.RecordBatch
	err := m.Tx.Scan(ctx, l.Table, append(l.NaturalKeyFields(), a.Field), first, func(batch arrow.RecordBatch) error {
		keys := l.NaturalKeys(batch.Columns()[:len(l.Key)])
		members := column.NewBuilder(LogMember.Type, keys.Len())
		for i, id := range naturalkey.IDs(keys) {
			if keys.IsNull(i) {
				members.AppendNull()
			} else {
				id.AppendTo(members)
			}
		}
		updates = append(updates, column.Record(fields, members.Finish(), batch.Column(len(l.Key))))
		return nil
	})
	if err != nil {
		return err
	}
	_, err = m.Tx.Update(ctx, l.Log, sdk.Matching(column.ConcatRows(fields, updates...), LogMember.Name), sdk.Copying(fields[1:]))
	return err
}
