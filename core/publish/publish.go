// Package publish is the traffic between a dimension's manager and its replicas: the manager's publications, and the
// receipts that come back. Package dimension applies publications, and package schema has their format.
//
// A commit only notes which members it altered. What is published is read from the table afterwards, and is recorded
// as published once the sink has it, so a crash can repeat a publication and never lose one.
package publish

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/outlet"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Channel is one end of a dimension's traffic.
type Channel struct {
	*schema.Dimension
	Warehouse sdk.Warehouse
	Env       sdk.Env
}

// inTurn runs work while no other worker sends for the dimension.
func (c Channel) inTurn(ctx context.Context, work func(sdk.Tx) error) error {
	return ledger.Transact(ctx, c.Warehouse, work, sdk.Lock{Name: "sending " + c.Table})
}

// standing is how far a dimension is published, and how far it could be.
type standing struct {
	was, next ledger.Publication
	origin    string
}

func (c Channel) standing(ctx context.Context, tx sdk.Tx) (s standing, err error) {
	if s.was, err = ledger.ReadPublication(ctx, tx, c.Table); err != nil {
		return s, err
	}
	head, err := ledger.ReadHead(ctx, tx, c.Table)
	if s.next, s.origin = s.was, c.Env.Pipeline+"/"+c.Name+"/"+s.was.Lineage; err != nil || head.Change == 0 || !s.was.Active {
		return s, err
	}
	s.next.Change, s.next.NextKey, s.next.Release, s.next.Live = head.Change, head.NextKey, head.Release, head.Release
	if !c.Hold || s.was.Live == 0 { // with no release before it, the first has nothing to disagree with
		return s, nil
	}
	providers, err := ledger.Providers(ctx, tx, c.Table)
	for _, name := range c.Providers {
		s.next.Live = min(s.next.Live, max(providers[name].Received, s.was.Live))
	}
	return s, err
}

// Publish sends what has committed since the last publication, and lets a held release go once every provider has it.
func (c Channel) Publish(ctx context.Context) error {
	err := c.inTurn(ctx, func(tx sdk.Tx) error {
		var s standing
		err := ledger.Transact(ctx, c.Warehouse, func(read sdk.Tx) (err error) {
			s, err = c.standing(ctx, read)
			return err
		})
		if err != nil || s.next == s.was {
			return err
		}
		err = outlet.Send(ctx, *c.Dimension.Publish, c.Env, func(out *outlet.Outlet) error {
			return ledger.Transact(ctx, c.Warehouse, func(read sdk.Tx) (err error) {
				if s, err = c.standing(ctx, read); err != nil {
					return err
				}
				return c.write(ctx, read, s, out)
			}, ledger.ReadLock(c.Table))
		})
		if err != nil {
			return err
		}
		c.Env.Log.Debug("published", "change", s.next.Change, "release", s.next.Release, "live", s.next.Live)
		return ledger.RecordPublication(ctx, tx, s.next)
	})
	if err != nil {
		return fmt.Errorf("publish %s: %w; the changes are kept for the next try", c.Name, err)
	}
	return nil
}

func (c Channel) write(ctx context.Context, tx sdk.Tx, s standing, out *outlet.Outlet) error {
	altered, err := ledger.Posted(ctx, tx, c.Table)
	if err != nil {
		return err
	}
	after, firstNew := s.was.Change, s.was.NextKey
	if after == 0 || slices.Contains(altered, ledger.AllMembers) {
		after, firstNew, altered = 0, 1, nil
	}
	erasures, err := ledger.Erasures(ctx, tx, c.Table)
	if err != nil {
		return err
	}
	p := publication{Channel: c, out: out, origin: s.origin, attempt: rand.Text(), after: after, change: s.next.Change, erased: map[int64]string{}}
	for _, e := range erasures {
		p.erased[e.Durable] = e.Member
	}
	for _, where := range c.changed(altered, firstNew) {
		if err := tx.Scan(ctx, c.Table, c.Fields, where, func(rows arrow.RecordBatch) error { return p.add(ctx, rows) }); err != nil {
			return err
		}
	}
	return p.end(ctx, s.next)
}

// changed returns filters for the older rows of the altered members, and for the rows with new keys.
func (c Channel) changed(altered []int64, firstNew int64) []sdk.Filter {
	fields := []column.Field{column.BigInt.Field("member"), column.BigInt.Field("first")}
	older := sdk.Filter{
		By: column.Record(fields, column.Ints(column.BigInt, altered...), column.Ints(column.BigInt, slices.Repeat([]int64{firstNew}, len(altered))...)),
		On: []sdk.Condition{{Column: pipeline.DurableKey, Is: sdk.Equal, With: "member"}, {Column: c.KeyColumn, Is: sdk.Below, With: "first"}},
	}
	return []sdk.Filter{older, sdk.Comparing(c.KeyColumn, sdk.AtLeast, firstNew)}
}

// publication is one that is being written.
type publication struct {
	Channel
	out                 *outlet.Outlet
	origin, attempt     string
	after, change, rows int64
	erased              map[int64]string
}

func (p *publication) add(ctx context.Context, batch arrow.RecordBatch) error {
	rows, _, _ := p.Split(batch)
	keys, erased := column.NewBuilder(schema.PublishedKey.Type, len(rows)), column.NewBuilder(schema.PublishedErased.Type, len(rows))
	for _, row := range rows {
		if keys.AppendInt(row.Key); p.erased[row.Durable] == "" {
			erased.AppendNull()
		} else {
			erased.AppendText(p.erased[row.Durable])
		}
	}
	given := map[column.Field]arrow.Array{schema.PublishedKey: keys.Finish(), schema.PublishedErased: erased.Finish()}
	for c, f := range p.Fields[1:] {
		given[f] = batch.Column(1 + c)
	}
	p.rows += int64(len(rows))
	return p.send(ctx, len(rows), given)
}

func (p *publication) end(ctx context.Context, state ledger.Publication) error {
	shape, err := json.Marshal(p.Shape())
	if err != nil {
		return err
	}
	return p.send(ctx, 1, map[column.Field]arrow.Array{
		schema.PublishedRows: column.Ints(column.BigInt, p.rows), schema.PublishedShape: column.Texts(string(shape)),
		schema.PublishedAs: column.Ints(column.BigInt, state.Release), schema.PublishedLive: column.Ints(column.BigInt, state.Live),
	})
}

// send sends rows that name the publication, and have null in the columns that are not given.
func (p *publication) send(ctx context.Context, rows int, given map[column.Field]arrow.Array) error {
	each := make([]int32, rows)
	given[schema.PublishedOrigin] = column.Take(column.Texts(p.origin), each)
	given[schema.PublishedAfter] = column.Take(column.Ints(column.BigInt, p.after), each)
	given[schema.PublishedChange] = column.Take(column.Ints(column.BigInt, p.change), each)
	fields := p.PublishedFields()
	arrays := make([]arrow.Array, len(fields))
	for c, f := range fields {
		if arrays[c] = given[f]; arrays[c] == nil {
			arrays[c] = column.Nulls(f.Type, rows)
		}
	}
	// Another try may read the rows in another order, so it must not give them the same ids.
	return p.out.Write(ctx, p.attempt, column.Record(fields, arrays...))
}
