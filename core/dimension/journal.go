package dimension

import (
	"context"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/schema"
)

// journal records each stored row that now answers for other times than it did.
func (g *group) journal(ctx context.Context, p *plan) error {
	now := make([]int32, len(g.stored.rows)) // by stored row, the planned one
	for row, j := range p.stored {
		if j >= 0 {
			now[j] = int32(row)
		}
	}
	var restatements []ledger.Restatement
	for j, row := range g.stored.rows {
		m := &g.members[g.stored.members[j]]
		if m.versions.empty() || row.Key >= g.began.NextKey { // nobody has seen a key of this commit's
			continue
		}
		r := ledger.Restatement{Table: g.Table, Change: g.head.Change, Key: row.Key, Durable: row.Durable, Moved: true}
		r.LostFrom, r.LostTo = schema.Answers(g.stored.rows[j:m.rows.end])
		if p.matched[j] {
			from, to := schema.Answers(p.rows[now[j]:m.versions.end])
			r.Moved = p.rows[now[j]].From != row.From
			switch lostStart, lostEnd := from > r.LostFrom, to < r.LostTo; {
			case lostStart && lostEnd:
			case lostStart:
				r.LostTo = min(r.LostTo, from)
			case lostEnd:
				r.LostFrom = max(r.LostFrom, to)
			case r.Moved:
				r.LostFrom, r.LostTo = ledger.Latest, ledger.Latest
			default:
				continue
			}
		}
		restatements = append(restatements, r)
	}
	return ledger.Restate(ctx, g.tx, restatements)
}
