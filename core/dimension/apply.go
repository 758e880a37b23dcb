package dimension

import (
	"context"

	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/sdk/column"
)

// groupSize is how many stored members or changes are worked on at once.
const groupSize = 256 << 10

// intent says what a group of changes does to its members' histories.
type intent uint8

const (
	add     intent = iota // they join them
	replace               // they take their place
	restate               // nothing: they only name members whose rows are to be computed anew
)

// group is some changes on their way into the dimension, together with all that is known of their members.
type group struct {
	*commit
	intent   intent
	snapshot *snapshot // if the changes are what differs in one

	index   naturalkey.Index
	members []member
	next    []int32 // by fresh change, the member's next one in source order, or -1
	stored  *stored

	pool   *changes // the implied, logged and fresh changes, in that order
	fresh  int32    // the first fresh one
	order  []int32  // the pool by member, and then in the order of taking effect
	values []*column.Vector
}

// span is the indexes from first up to end.
type span struct{ first, end int32 }

func (s span) empty() bool { return s.first == s.end }

// extend adds the next index.
func (s *span) extend(i int32) {
	if s.empty() {
		s.first = i
	}
	s.end = i + 1
}

type member struct {
	id       naturalkey.ID
	earliest int64 // of its fresh changes
	first    int32 // its first fresh change
	undated  bool  // some fresh change is

	known       bool // it has rows
	tail        bool // only its last row was recalled
	overwritten bool // a row that it keeps gets other values
	altered     bool // its rows change, or a column gets its first value
	rows        span // in group.stored
	changes     span // in group.order
	versions    span // in plan.rows
}

// apply writes a group of changes.
func (c *commit) apply(ctx context.Context, incoming *changes, intent intent, s *snapshot) error {
	incoming, err := c.withoutErased(ctx, incoming)
	if err != nil || len(incoming.list) == 0 {
		return err
	}
	g := &group{commit: c, intent: intent, snapshot: s}
	firsts := g.number(incoming)
	log, err := g.recall(ctx, column.TakeAll(c.keyParts(incoming), firsts))
	if err != nil {
		return err
	}
	if intent == restate {
		incoming = c.noChanges()
	}
	g.pool = c.join(g.implied(), log, incoming)
	g.fresh, g.values = int32(len(g.pool.list)-len(incoming.list)), column.Views(g.pool.values)
	g.sort()
	t := g.fold()
	versions, err := c.cut(ctx, t.Timeline)
	if err != nil {
		return err
	}
	p, err := g.reconcile(ctx, t, versions)
	if err != nil {
		return err
	}
	if s != nil {
		s.applied(g, p)
	} else {
		c.head.Digested = false
	}
	return g.write(ctx, p)
}

// number numbers the members in the order of their first changes, which it returns.
func (g *group) number(incoming *changes) (firsts []int32) {
	g.index.Reserve(len(incoming.list))
	g.members, g.next = make([]member, 0, len(incoming.list)), make([]int32, len(incoming.list))
	var lasts []int32
	for i := range incoming.list {
		ch, row := &incoming.list[i], int32(i)
		n, isNew := g.index.Add(ch.id)
		if isNew {
			g.members = append(g.members, member{id: ch.id, earliest: ch.time, first: row})
			firsts, lasts = append(firsts, row), append(lasts, row)
		}
		m := &g.members[n]
		ch.member, m.earliest, m.undated = int32(n), min(m.earliest, ch.time), m.undated || ch.undated
		g.next[lasts[n]], lasts[n] = row, row
		g.next[row] = -1
	}
	return firsts
}
