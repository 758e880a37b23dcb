package dimension

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/core/surrogate"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// A replica's source gives publications, in pieces and in any order. Their rows commit to an inbox with the source's
// positions. The same commit applies those that are then whole, follow on from the table, and are not held back.

// addressed is the number of the envelope's columns that every row has.
const addressed = 3

// loadReplica runs a replica's sources. Facts start only if it has turned out to have what the pipeline asks for.
func (m *Manager) loadReplica(ctx context.Context, config stream.Config) error {
	fields := m.PublishedFields()
	published := pipeline.Reading(m.Name, m.Table, m.Sources, fields[:addressed], fields[addressed:])
	key := &pipeline.Lookup{Dimension: m.Dimension.Dimension}
	for _, part := range m.KeyParts {
		key.By = append(key.By, published.Values[len(schema.Envelope)+part])
	}
	published.Mentions = []*pipeline.Lookup{key}

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var unfit error
	caughtUp := config.CaughtUp
	config.Stream, config.Mode, config.Env, config.Tally = published, sdk.Merge, m.Env, m.Tally
	config.CaughtUp = func() {
		if unfit = ledger.Transact(ctx, m.Warehouse, func(tx sdk.Tx) error { return m.checkReplica(ctx, tx) }); unfit != nil {
			fail(unfit)
		} else {
			caughtUp()
		}
	}
	err := stream.Run(ctx, config, func(context.Context) (stream.Loader[arrow.RecordBatch], error) { return inboxLoader{m, published}, nil })
	return cmp.Or(unfit, err)
}

func (m *Manager) republishing() string {
	return fmt.Sprintf("run the pipeline %q once with --republish", m.Manager)
}

func (m *Manager) checkReplica(ctx context.Context, tx sdk.Tx) error {
	replica, err := ledger.ReadReplica(ctx, tx, m.Table)
	if replica.Heard > replica.Whole {
		m.Env.Log.Warn("a publication is incomplete, or one before it is missing; if that lasts, " + m.republishing())
	}
	if err != nil || replica.Change == 0 {
		return err
	}
	var shape schema.Shape
	if err := json.Unmarshal([]byte(replica.Shape), &shape); err != nil {
		return err
	}
	if err := objecting(shape.Lacking(m.Dimension.Dimension)); err != nil {
		return err
	}
	head, err := ledger.ReadHead(ctx, tx, m.Table)
	if err == nil && head.Unsettled && replica.Whole == replica.Change {
		err = errors.New("the rows that the replica has lack its new columns; " + m.republishing())
	}
	return err
}

func objecting(objections []string) error {
	if objections == nil {
		return nil
	}
	return errors.New(strings.Join(objections, "; "))
}

type inboxLoader struct {
	manager   *Manager
	published *pipeline.Stream
}

func (inboxLoader) Close() error { return nil }

func (l inboxLoader) Prepare(_ context.Context, rows *stream.Rows) (arrow.RecordBatch, error) {
	rows.Require("a publication", l.published.Values[:addressed]...)
	return column.Record(l.manager.PublishedFields(), stream.Keep(rows.Good(), rows.Values(l.published.Values)...)...), nil
}

func (l inboxLoader) Begin(ctx context.Context, _ []*stream.Load) (stream.Writer[arrow.RecordBatch], error) {
	c, err := l.manager.begin(ctx)
	if err != nil {
		return nil, err
	}
	w := &inbox{commit: c}
	if w.state, err = ledger.ReadReplica(ctx, c.tx, c.Table); err != nil {
		c.Close()
		return nil, err
	}
	return w, nil
}

// inbox is one commit of a replica.
type inbox struct {
	*commit
	state ledger.Replica
}

func (w *inbox) Tx() sdk.Tx { return w.tx }

func (w *inbox) Write(ctx context.Context, batches []arrow.RecordBatch) ([]stream.BadRow, error) {
	for _, batch := range batches {
		origins, changes := column.View(batch.Column(0)), column.View(batch.Column(2))
		for i := range origins.Len() {
			if string(origins.Bytes(i)) != w.state.Origin {
				if err := w.meet(origins.Text(i)); err != nil {
					return nil, err
				}
			}
			w.state.Heard = max(w.state.Heard, changes.Int(i))
		}
		if err := w.tx.Append(ctx, w.Inbox, column.Record(w.InboxFields(), batch.Columns()[1:]...)); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// meet takes the origin of the first publication, and refuses any other.
func (w *inbox) meet(origin string) error {
	if w.state.Origin != "" {
		return fmt.Errorf("the source has publications of %s, and this is a replica of %s, whose keys mean something else; "+
			"give each dimension a folder or topic of its own, and if the manager has started again from nothing, so must its providers",
			origin, w.state.Origin)
	}
	if manager, _, _ := strings.Cut(origin, "/"); manager != w.Dimension.Manager {
		return fmt.Errorf("the source has the publications of the pipeline %q, not of %q; check `manager` and `source`", manager, w.Dimension.Manager)
	}
	w.state.Origin = strings.Clone(origin)
	return nil
}

func (w *inbox) Commit(ctx context.Context) (stream.Counts, error) {
	if err := w.open(ctx); err != nil {
		return w.counts, err
	}
	if err := ledger.WriteReplica(ctx, w.tx, w.state); err != nil {
		return w.counts, err
	}
	err := w.finish(ctx)
	return w.counts, err
}

// publication is one whose rows are all in the inbox.
type publication struct {
	after, change, release int64
	shape                  string
	members                []int64
}

// open applies as many publications as it may, in one step, and notes how far the whole ones lead.
func (w *inbox) open(ctx context.Context) error {
	whole, err := w.wholePublications(ctx)
	if err != nil {
		return err
	}
	var last *publication
	members := surrogate.Set{}
	w.state.Whole = w.state.Change
	for i, p := range whole {
		if p.after > w.state.Whole || p.change <= w.state.Whole {
			continue
		}
		var shape schema.Shape
		if err := json.Unmarshal([]byte(p.shape), &shape); err != nil || len(shape.Columns) == 0 {
			return fmt.Errorf("the publication of change %d does not describe its columns", p.change)
		}
		if err := objecting(shape.Objections(w.Dimension.Dimension)); err != nil {
			return err
		}
		if w.state.Whole, w.state.Received = p.change, p.release; p.release <= w.state.Live {
			last = &whole[i]
			for _, durable := range p.members {
				members.Add(durable)
			}
			w.head.Unsettled = w.head.Unsettled && p.after > 0
		}
	}
	if last != nil {
		w.state.Change, w.state.Shape, w.head.Release = last.change, last.shape, last.release
	}
	for some := range members.Chunks(groupSize) {
		if err := w.replicate(ctx, some); err != nil {
			return err
		}
	}
	_, err = w.tx.Delete(ctx, w.Inbox, sdk.Comparing(schema.PublishedChange.Name, sdk.Below, w.state.Change+1))
	return err
}

// wholePublications returns them in order. It also learns which releases are live.
func (w *inbox) wholePublications(ctx context.Context) (whole []publication, err error) {
	fields := []column.Field{schema.PublishedAfter, schema.PublishedChange, schema.PublishedRows, schema.PublishedAs, schema.PublishedLive, schema.PublishedShape}
	ends, err := sdk.Scanned(ctx, w.tx, w.Inbox, fields, sdk.Comparing(schema.PublishedRows.Name, sdk.AtLeast, 0))
	if err != nil || ends.NumRows() == 0 {
		return nil, err
	}
	members := map[[2]int64][]int64{} // by publication, the member of each distinct row
	distinct := sdk.Summary{Table: w.Inbox, Groups: append(fields[:2:2], schema.PublishedKey, column.BigInt.Field(pipeline.DurableKey))}
	distinct.Terms = sdk.Own(fields[0].Name, fields[1].Name, schema.PublishedKey.Name, pipeline.DurableKey)
	err = w.tx.Summarize(ctx, distinct, sdk.Comparing(schema.PublishedKey.Name, sdk.Above, 0), func(batch arrow.RecordBatch) error {
		v := column.Views(batch.Columns())
		for i := range int(batch.NumRows()) {
			id := [2]int64{v[0].Int(i), v[1].Int(i)}
			members[id] = append(members[id], v[3].Int(i))
		}
		return nil
	})
	v := column.Views(ends.Columns())
	for i := range int(ends.NumRows()) {
		p := publication{after: v[0].Int(i), change: v[1].Int(i), release: v[3].Int(i), shape: v[5].Text(i)}
		w.state.Live, p.members = max(w.state.Live, v[4].Int(i)), members[[2]int64{p.after, p.change}]
		if int64(len(p.members)) == v[2].Int(i) {
			whole = append(whole, p)
		}
	}
	slices.SortFunc(whole, func(a, b publication) int {
		return cmp.Or(cmp.Compare(a.change, b.change), cmp.Compare(a.after, b.after))
	})
	return whole, err
}
