package stream

import (
	"cmp"
	"context"
	"maps"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/sdk"
)

// Batches are written in groups of about this size, so that many share a round of placeholders or of history.
const (
	groupRows  = 256 << 10
	groupBytes = 64 << 20
)

// group is loads, or a part of one, that are held in memory.
type group[B any] struct {
	loads      []*Load
	batches    []*prepared[B]
	rows, size int64
}

func (g *group[B]) full() bool { return g.rows >= groupRows || g.size >= groupBytes }

// committer commits a queue's loads in order. A load that fits a group is judged before any of it is written, and
// shares a transaction with the small loads around it. A larger one streams into a transaction of its own.
type committer[B any] struct {
	*feed
	loader Loader[B]

	ended, open group[B]
	writer      Writer[B] // of the open load, once it has outgrown its group
	inFlight    int64
}

func commitAll[B any](ctx context.Context, f *feed, loader Loader[B], q *queue[B]) error {
	c := &committer[B]{feed: f, loader: loader}
	defer func() {
		if c.writer != nil {
			c.writer.Close()
		}
		f.Tally.update(func(p *Progress) { p.InFlight -= c.inFlight })
	}()
	for {
		e, more, err := c.next(ctx, q.events)
		switch {
		case err != nil:
			return err
		case !more:
			return c.commitEnded(ctx)
		case e.batch != nil:
			<-e.batch.ready
			q.room.Release(e.batch.size)
			err = c.add(ctx, e.load, e.batch)
		case e.end:
			err = c.end(ctx, e.load)
		default:
			if err = c.commitEnded(ctx); err == nil {
				err = e.after()
			}
		}
		if err != nil {
			return cmp.Or(c.commitEnded(ctx), err)
		}
	}
}

// next returns the next event. If there is none yet, it first commits the loads that have ended.
func (c *committer[B]) next(ctx context.Context, events <-chan event[B]) (e event[B], more bool, err error) {
	if len(events) == 0 && len(c.ended.loads) > 0 {
		if err := c.commitEnded(ctx); err != nil {
			return e, false, err
		}
	}
	e, more = <-events
	return e, more, nil
}

func (c *committer[B]) add(ctx context.Context, load *Load, batch *prepared[B]) (err error) {
	if batch.err != nil {
		return batch.err
	}
	if load.counts.Rejected == 0 && len(batch.bad) > 0 {
		load.firstBad = batch.bad[0]
	}
	load.counts.Add(batch.counts)
	c.inFlight += batch.counts.Read
	c.Tally.update(func(p *Progress) { p.InFlight, p.Done, p.Total = p.InFlight+batch.counts.Read, batch.done, batch.total })
	c.open.batches = append(c.open.batches, batch)
	c.open.rows, c.open.size = c.open.rows+batch.counts.Read, c.open.size+batch.size
	if !c.open.full() {
		return nil
	}
	if c.writer == nil {
		if err := c.commitEnded(ctx); err != nil {
			return err
		}
		if c.writer, err = c.loader.Begin(ctx, []*Load{load}); err != nil {
			return err
		}
	}
	part := c.open
	c.open = group[B]{}
	return c.write(ctx, c.writer, load, part.batches)
}

func (c *committer[B]) end(ctx context.Context, load *Load) error {
	if err := c.judge(load); err != nil {
		return err
	}
	last, writer := c.open, c.writer
	c.open, c.writer, last.loads = group[B]{}, nil, []*Load{load}
	if writer != nil {
		return c.commit(ctx, writer, last)
	}
	c.ended.loads, c.ended.batches = append(c.ended.loads, load), append(c.ended.batches, last.batches...)
	c.ended.rows, c.ended.size = c.ended.rows+last.rows, c.ended.size+last.size
	if c.ended.full() || c.snapshots() {
		return c.commitEnded(ctx)
	}
	return nil
}

func (c *committer[B]) commitEnded(ctx context.Context) error {
	ended := c.ended
	if len(ended.loads) == 0 {
		return nil
	}
	c.ended = group[B]{}
	writer, err := c.loader.Begin(ctx, ended.loads)
	if err != nil {
		return err
	}
	return c.commit(ctx, writer, ended)
}

// write writes batches and their bad rows. Rows that the writer finds bad are charged to the given load.
func (c *committer[B]) write(ctx context.Context, w Writer[B], load *Load, batches []*prepared[B]) error {
	var payloads []B
	var replayed []ledger.Reject
	for _, batch := range batches {
		payloads, replayed = append(payloads, batch.payload), append(replayed, batch.load.replayed...)
	}
	if len(payloads) == 0 {
		return nil
	}
	if err := ledger.TakeRejects(ctx, w.Tx(), replayed); err != nil {
		return err
	}
	refused, err := w.Write(ctx, payloads)
	if err != nil {
		return err
	}
	if load.counts.Rejected == 0 && len(refused) > 0 {
		load.firstBad = refused[0]
	}
	load.counts.Rejected += int64(len(refused))
	var bad []BadRow
	for _, batch := range batches {
		for _, row := range batch.bad {
			row.LoadID = cmp.Or(batch.load.Replays, batch.load.ID)
			bad = append(bad, row)
		}
	}
	return SetAside(ctx, w.Tx(), c.Stream, append(bad, refused...))
}

func (c *committer[B]) commit(ctx context.Context, w Writer[B], g group[B]) error {
	defer w.Close()
	if err := c.write(ctx, w, g.loads[len(g.loads)-1], g.batches); err != nil {
		return err
	}
	var counts Counts
	all := newLoad(sdk.Load{})
	for _, load := range g.loads {
		counts.Add(load.counts)
		for s, moved := range load.moved {
			all.move(s, moved)
		}
	}
	if err := c.move(ctx, w.Tx(), all.moved); err != nil {
		return err
	}
	written, err := w.Commit(ctx)
	if err != nil {
		return err
	}
	counts.Add(written)
	c.progressed, c.inFlight = true, c.inFlight-counts.Read
	c.Tally.update(func(p *Progress) { p.InFlight -= counts.Read; p.Add(counts) })
	c.report(g.loads)
	c.acknowledge(ctx, all.moved)
	return nil
}

// move stores the positions. Sources of one scope share theirs, so they move as one.
func (c *committer[B]) move(ctx context.Context, tx sdk.Tx, moved map[*source]sdk.Positions) error {
	scopes := map[string]sdk.Positions{}
	for s, to := range moved {
		if scopes[s.Scope] == nil {
			scopes[s.Scope] = sdk.Positions{}
		}
		maps.Copy(scopes[s.Scope], to)
	}
	for _, s := range c.sources {
		if to := scopes[s.Scope]; to != nil {
			delete(scopes, s.Scope)
			if err := c.reader(s).Move(ctx, tx, s.stored, to); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *committer[B]) acknowledge(ctx context.Context, moved map[*source]sdk.Positions) {
	for s, to := range moved {
		for _, peer := range c.sources {
			for input, value := range to {
				if peer.Scope == s.Scope && value == "" {
					delete(peer.stored, input)
				} else if peer.Scope == s.Scope {
					peer.stored[input] = value
				}
			}
		}
		if listener, ok := s.instance.(sdk.Acknowledger); ok && len(to) > 0 && !c.Provisional {
			if err := listener.Acknowledge(ctx, to); err != nil {
				c.Env.Log.Warn("the source did not take note of a commit", "error", err)
			}
		}
	}
}
