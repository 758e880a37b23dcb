package database

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/starload/starload/sdk"
)

// pass is one read by cursor. It reads the rows that have no cursor value, and then the others in order from the floor.
// Those that the window holds are left out.
//
// If the settings have changed, the floor means nothing. Rows that may come twice are then all sent again. Appended
// ones are read from the start, and the pass goes on only if those that it leaves out add up to the ones that were loaded.
type pass struct {
	*run
	cursor   *cursor
	was, now position
	start    int64 // the lowest key that is read
	horizon  int64

	known    *recall
	replaced map[uint64]int32 // entries whose rows have changed
	renewing bool             // the window is being made anew, of every row that is read
	awaited  bool             // some rows that had no cursor value may have got one

	proof *tally // of the rows left out, if the settings have changed
	owed  int64  // the loaded rows, outside the window, that are still to be left out

	lastKey int64
	unsaved int // rows read since the last checkpoint
}

func (r *run) readByCursor(ctx context.Context, sel *selection, began time.Time) error {
	c, err := r.findCursor(ctx, sel)
	if err != nil {
		return err
	}
	p := r.newPass(c, sel, began)
	err = sel.read(ctx, c.withoutOrder(), func(rows *rows) error {
		return p.take(ctx, rows, slices.Repeat([]int64{unordered}, rows.count), unordered)
	})
	if err != nil {
		return err
	}
	_, p.awaited = p.known.lacking(map[int64]bool{unordered: true})

	// Each batch waits for the next, which shows whether its last row shares its key.
	var held *rows
	var heldKeys []int64
	err = sel.read(ctx, c.from(p.start), func(rows *rows) (err error) {
		keys := c.keys(rows)
		if held != nil {
			err = p.take(ctx, held, heldKeys, keys[0])
		}
		held, heldKeys = rows, keys
		return err
	})
	if err == nil && held != nil {
		err = p.take(ctx, held, heldKeys, unordered)
	} else if err == nil && p.start != noFloor {
		r.warn("the last rows that were loaded are gone, and rows below them will not be read; if the cursor has started again, "+
			"give the source a new `name`", "reached", p.was.Reached)
	}
	if err != nil {
		return err
	}
	return p.finish(ctx)
}

func (r *run) newPass(c *cursor, sel *selection, began time.Time) *pass {
	p := &pass{run: r, cursor: c, was: r.position, now: r.position, horizon: c.horizon(began), replaced: map[uint64]int32{}, lastKey: unordered}
	p.now.Definition, p.now.Columns = r.define(c.name), sel.pickedNames()
	if c.class != Vacant {
		p.now.Class = c.class
	}
	changed := p.now.Definition != p.was.Definition || p.now.Class != p.was.Class && p.was.Class != ""
	if changed {
		p.now.Floor, p.now.Reached = noFloor, ""
	}
	if changed && (r.req.Mode != sdk.Append || p.was.Loaded.Rows == 0) {
		r.window.clear()
		p.now.Loaded = tally{Columns: p.now.Columns}
		p.was, changed = p.now, false
	}
	p.start, p.known = p.now.Floor, newRecall(r.window.entries())
	if changed {
		p.proof, p.owed = &tally{}, p.was.Loaded.Rows-int64(len(p.known.entries))
	}
	if p.renewing = changed || !slices.Equal(p.was.Columns, p.now.Columns); p.renewing {
		r.window.clear()
	}
	sel.pickNames(slices.Concat(p.was.Columns, p.now.Loaded.Columns)...)
	return p
}

// digests are those of a batch's rows, over the columns of each thing that they are compared with or added to.
type digests struct{ was, now, tallied, blank []uint64 }

func (p *pass) digest(rows *rows) digests {
	now := rows.digests(p.now.Columns)
	over := func(columns []string) []uint64 {
		if slices.Equal(columns, p.now.Columns) {
			return now
		}
		return rows.digests(columns)
	}
	d := digests{was: over(p.was.Columns), now: now, tallied: over(p.now.Loaded.Columns)}
	if p.awaited {
		d.blank = rows.blank(p.cursor.column).digests(p.was.Columns)
	}
	return d
}

// take sends the new rows of a batch. next is the key of the row after it.
func (p *pass) take(ctx context.Context, rows *rows, keys []int64, next int64) error {
	p.raiseFloor(keys)
	d, before := p.digest(rows), p.now.Loaded.Rows
	fresh := make([]int32, 0, rows.count)
	keys = append(keys, next)
	for i, key := range keys[:rows.count] {
		alone := key != p.lastKey && key != keys[i+1]
		if p.lastKey = key; key < p.start {
			continue
		}
		remember := true
		switch {
		case p.known.meet(d.was[i]):
			remember = p.renewing
			p.prove(d.tallied[i])
		case p.owed > 0 && (key != unordered || p.was.Columns == nil):
			p.owed--
			p.prove(d.tallied[i])
		case len(p.known.unmet) > 0 && p.wasUpdated(key, alone, d, i):
		default:
			fresh = append(fresh, int32(i))
			p.known.gain(key)
			p.now.Loaded.add(d.tallied[i])
		}
		if remember && key >= p.now.Floor {
			p.window.add(entry{key, d.now[i]})
		}
	}
	if len(fresh) > 0 {
		if err := p.send(ctx, rows.take(fresh), before); err != nil {
			return err
		}
	}
	if p.unsaved += rows.count; p.unsaved < p.checkpointRows {
		return nil
	}
	p.unsaved = 0
	p.window.expire(p.now.Floor)
	if p.proven() != nil || p.unchanged() != nil || p.renewing && len(p.known.unmet) > 0 {
		return nil // later rows may settle it
	}
	return p.save(ctx)
}

func (p *pass) raiseFloor(keys []int64) {
	for _, key := range slices.Backward(keys) {
		if key <= p.horizon {
			if floor := p.cursor.floor(key); floor > p.now.Floor {
				p.now.Floor, p.now.Reached = floor, p.cursor.describe(key)
			}
			return
		}
	}
}

// wasUpdated reports whether an unknown row is plainly an appended one that has changed: it has got its first cursor
// value, or it is, as before, the only row with its number or time.
func (p *pass) wasUpdated(key int64, alone bool, d digests, i int) bool {
	if p.req.Mode != sdk.Append || p.proof != nil || key == unordered {
		return false
	}
	var old uint64
	switch g := p.known.groups[key]; {
	case p.awaited && p.known.meet(d.blank[i]):
		old = d.blank[i]
	case alone && g.rows == 1 && !p.cursor.isDay(key) && p.known.meet(g.digest):
		old = g.digest
	default:
		return false
	}
	if !p.renewing {
		p.replaced[old]++
	}
	p.warn("a row has changed since it was loaded, and stays as it was; give the fact a `key` to apply changes",
		"row", p.cursor.describe(key))
	return true
}

func (p *pass) prove(digest uint64) {
	if p.proof != nil {
		p.proof.add(digest)
	}
}

func (p *pass) proven() error {
	if p.proof == nil || p.proof.equal(p.was.Loaded) {
		return nil
	}
	return fmt.Errorf("its database, table, query or cursor has changed, and it does not begin with the %d rows that were loaded, "+
		"so rows would be lost or counted twice; put the setting back or, %s", p.was.Loaded.Rows, p.was.startAfresh())
}

// unchanged fails if a key has both lost and gained rows: an update looks the same as a delete and an insert.
func (p *pass) unchanged() error {
	key, found := p.known.lacking(p.known.gained)
	if !found {
		return nil
	}
	return fmt.Errorf("rows with %s have changed since they were loaded, so the new ones cannot be told from them; "+
		"give the fact a `key` so that rows replace each other or, %s", p.cursor.describe(key), p.was.startAfresh())
}

func (p *pass) finish(ctx context.Context) error {
	if p.req.Mode == sdk.Append {
		// Unmet rows stay in the window, in case the table is being refilled.
		if err := cmp.Or(p.proven(), p.unchanged()); err != nil {
			return err
		}
	} else if !p.renewing {
		p.window.forget(p.known.unmet) // a row that changes back has to be sent again
	}
	p.window.expire(p.now.Floor)
	return p.save(ctx)
}

func (p *pass) save(ctx context.Context) error {
	p.window.forget(p.replaced)
	clear(p.replaced)
	return p.checkpoint(ctx, p.now)
}
