package dimension

import (
	"context"
	"slices"
	"strings"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// news is what a commit has to announce.
type news struct{ revised, postdated int64 }

// release logs what a plan changes in rows that readers have seen, and posts their members for publication.
func (g *group) release(ctx context.Context, p *plan) error {
	planned, stored := column.Views(p.values), column.Views(g.stored.values)
	var altered []int64
	var revisions []ledger.Revision
	for i := range g.members {
		m := &g.members[i]
		if !m.altered || m.rows.empty() || g.stored.rows[m.rows.first].Durable >= g.began.NextKey {
			continue
		}
		r := ledger.Revision{Durable: g.stored.rows[m.rows.first].Durable, Kind: g.restates(p, m)}
		var names []string
		for c := 0; m.overwritten && c < len(planned); c++ {
			for row := m.versions.first; row < m.versions.end; row++ {
				if j := p.stored[row]; j >= 0 && !planned[c].Equal(int(row), stored[c], int(j)) {
					names = append(names, g.Fields[1+c].Name)
					break
				}
			}
		}
		if r.Columns = strings.Join(names, ","); r.Kind == "" && names != nil {
			r.Kind = ledger.Overwritten
		}
		if altered = append(altered, r.Durable); r.Kind != "" {
			revisions = append(revisions, r)
		}
	}
	return g.revise(ctx, altered, revisions...)
}

// restates returns the kind of revision that a member's new ranges amount to, if any. To close the open version, or
// to add others after the last, is none. It also counts the versions that begin, or now begin, before another.
func (g *group) restates(p *plan, m *member) (kind string) {
	if slices.Contains(p.matched[m.rows.first:m.rows.end], false) {
		kind = ledger.Restated
	}
	followed := false
	for row := m.versions.end - 1; row >= m.versions.first; row-- {
		if p.stored[row] < 0 {
			if followed {
				g.news.postdated++
			}
			continue
		}
		now, was := p.rows[row], g.stored.rows[p.stored[row]]
		switch followed = true; {
		case was.Inferred && !now.Inferred:
			return ledger.Filled
		case now.From != was.From:
			kind, g.news.postdated = ledger.Restated, g.news.postdated+1
		case now.Version != was.Version || now.To != was.To && was.To != sdk.Forever:
			kind = ledger.Restated
		}
	}
	return kind
}

// revise records that the commit has altered members, and made a release if there are revisions.
// A replica's releases are its manager's.
func (c *commit) revise(ctx context.Context, altered []int64, revisions ...ledger.Revision) error {
	if c.news.revised += int64(len(revisions)); len(revisions) > 0 && !c.IsReplica() {
		c.head.Release = c.began.Release + 1
	}
	if err := ledger.Revise(ctx, c.tx, c.head, revisions); err != nil {
		return err
	}
	return ledger.Post(ctx, c.tx, c.head, altered)
}

// reviseAll records a change that may have reached every member.
func (c *commit) reviseAll(ctx context.Context) error {
	c.wrote = true
	return c.revise(ctx, []int64{ledger.AllMembers}, ledger.Revision{Durable: ledger.AllMembers, Kind: ledger.Redefined})
}

func (c *commit) announce(ctx context.Context) error {
	var events []ledger.Event
	if rows := c.counts.New + c.counts.Versioned + c.counts.Overwritten + c.counts.Deleted; rows > 0 {
		events = append(events, ledger.Event{Table: c.Table, Kind: ledger.WasLoaded, Rows: rows, Release: c.head.Release})
	}
	if c.head.Release != c.began.Release {
		events = append(events, ledger.Event{Table: c.Table, Kind: ledger.Released, Rows: c.news.revised, Release: c.head.Release})
	}
	if c.news.postdated > 0 {
		events = append(events, ledger.Event{Table: c.Table, Kind: ledger.Postdated, Rows: c.news.postdated, Release: c.head.Release})
	}
	return ledger.Announce(ctx, c.tx, events...)
}

// Republish has the next publication hold the whole dimension, for a replica that has lost a part or wants more columns.
func (m *Manager) Republish(ctx context.Context) error {
	return m.transact(ctx, func(c *commit) error {
		c.wrote = true
		return c.revise(ctx, []int64{ledger.AllMembers})
	})
}
