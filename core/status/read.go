package status

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/rekey"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// patience is how long a source, or a table that is being altered, may keep a status waiting.
const patience = 5 * time.Second

// Reader reads a pipeline's status. It keeps the sources that it gauges open until it is closed. Calls to Read must
// not overlap.
type Reader struct {
	Pipeline  *pipeline.Pipeline
	Warehouse sdk.Warehouse
	Log       *slog.Logger
	// Loads and Rejects are how many of each stream's latest to list.
	Loads, Rejects int
	// Redact takes the secrets out of a source's error.
	Redact func(string) string

	gauges map[*pipeline.Source]*gauge
}

// survey is one reading.
type survey struct {
	*Reader
	tx      sdk.Tx
	created map[string]bool // by table
	later   []func()        // what may wait on others, to be done side by side once the transaction has ended
}

// Read returns the present status.
func (r *Reader) Read(ctx context.Context) (*Status, error) {
	p := r.Pipeline
	status := &Status{
		Pipeline: p.Name, At: time.Now().UTC(),
		Dimensions: make([]Dimension, len(p.Dimensions)), Facts: make([]Fact, len(p.Facts)), Aggregates: make([]Aggregate, len(p.Aggregates)),
	}
	s := &survey{Reader: r, created: map[string]bool{}}
	err := ledger.Transact(ctx, r.Warehouse, func(tx sdk.Tx) error {
		s.tx = tx
		return s.read(ctx, status)
	})
	if err != nil {
		return nil, err
	}
	var asking sync.WaitGroup
	for _, ask := range s.later {
		asking.Go(ask)
	}
	asking.Wait()
	return status, ctx.Err()
}

// Close closes the sources.
func (r *Reader) Close() (err error) {
	for _, g := range r.gauges {
		err = errors.Join(err, g.close())
	}
	return err
}

func (s *survey) read(ctx context.Context, status *Status) error {
	exists, err := ledger.Exists(ctx, s.tx)
	if err != nil {
		return err
	}
	if exists {
		objects, err := ledger.Objects(ctx, s.tx)
		if err != nil {
			return err
		}
		for _, o := range objects {
			s.created[o.Table] = true
		}
		if status.UnsentNotifications, err = ledger.CountEvents(ctx, s.tx, status.Pipeline); err != nil {
			return err
		}
	}
	for i, d := range s.Pipeline.Dimensions {
		if err := s.dimension(ctx, d, &status.Dimensions[i]); err != nil {
			return err
		}
	}
	for i, f := range s.Pipeline.Facts {
		if err := s.fact(ctx, f, &status.Facts[i]); err != nil {
			return err
		}
	}
	for i, a := range s.Pipeline.Aggregates {
		if status.Aggregates[i], err = s.aggregate(ctx, a, status.Dimensions); err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) stream(ctx context.Context, of *pipeline.Stream, into *Stream) (err error) {
	*into = Stream{Name: of.Name, Table: of.Table, Created: s.created[of.Table], Lookups: []Lookup{}, Sources: make([]Source, len(of.Sources))}
	for _, l := range of.Lookups {
		into.Lookups = append(into.Lookups, Lookup{l.Column, l.Dimension.Name})
	}
	for i := range of.Sources {
		var stored sdk.Positions
		if into.Created {
			if stored, err = (ledger.Reader{Table: of.Table, Scope: of.Sources[i].Scope}).Positions(ctx, s.tx); err != nil {
				return err
			}
		}
		g := s.gauge(of.Name, &of.Sources[i])
		s.later = append(s.later, func() { into.Sources[i] = g.read(ctx, stored, s.Redact) })
	}
	if !into.Created {
		return nil
	}
	if into.PendingRekeys, err = rekey.Pending(ctx, s.tx, of.Table); err != nil {
		return err
	}
	var latest []ledger.Reject
	into.Rejects, latest, err = ledger.LatestRejects(ctx, s.tx, of.Table, s.Rejects)
	into.LatestRejects = Show(latest)
	return err
}

func (s *survey) dimension(ctx context.Context, d *pipeline.Dimension, into *Dimension) error {
	into.Calendar, into.Manager, into.Key = d.Calendar != nil, d.Manager, []string{}
	for _, v := range d.Key {
		into.Key = append(into.Key, v.Name)
	}
	if err := s.stream(ctx, &d.Stream, &into.Stream); err != nil || !into.Created {
		into.Census = &Census{}
		return err
	}
	s.later = append(s.later, func() {
		var err error
		if into.Census, err = s.census(ctx, d); err != nil && ctx.Err() == nil {
			s.Log.Warn("the table's rows could not be counted", "table", d.Table, "error", err)
		}
	})
	if into.Calendar {
		return nil
	}
	head, err := ledger.ReadHead(ctx, s.tx, d.Table)
	if err != nil {
		return err
	}
	if into.Release = head.Release; d.Manager == "" {
		into.KeysLeft = new(schema.LayOut(d).MaxKey() - head.NextKey + 1)
	}
	if d.IsReplica() {
		r, err := ledger.ReadReplica(ctx, s.tx, d.Table)
		if err != nil {
			return err
		}
		if r.Change == 0 { // nothing has come
			into.Release = 0
		}
		into.Replica = &Replica{Received: r.Received, Shown: into.Release, Incomplete: r.Heard > r.Whole}
	}
	if d.Publish != nil {
		into.Publication, err = s.publication(ctx, d, head)
	}
	return err
}

func (s *survey) publication(ctx context.Context, d *pipeline.Dimension, head ledger.Head) (*Publication, error) {
	published, err := ledger.ReadPublication(ctx, s.tx, d.Table)
	if err != nil {
		return nil, err
	}
	acknowledged, err := ledger.Providers(ctx, s.tx, d.Table)
	p := &Publication{Unpublished: max(head.Change-published.Change, 0), Providers: []Provider{}}
	for _, name := range d.Providers {
		p.Providers = append(p.Providers, Provider{name, acknowledged[name].Received, acknowledged[name].Release})
	}
	return p, err
}

// census has a transaction of its own, which it gives up if the table is locked.
func (r *Reader) census(ctx context.Context, d *pipeline.Dimension) (*Census, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	summary := sdk.Summary{
		Table: d.Table, Terms: sdk.Own(d.KeyColumn),
		Measures: []sdk.Measure{{Field: column.BigInt.Field("rows"), Function: sdk.Count}},
	}
	if d.Calendar == nil {
		summary.Terms = append(summary.Terms, sdk.Own(pipeline.IsCurrent, pipeline.IsInferred)...)
		summary.Groups = []column.Field{column.Boolean.Field(pipeline.IsCurrent), column.Boolean.Field(pipeline.IsInferred)}
	}
	tx, err := r.Warehouse.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback()
	groups, err := sdk.Summarized(ctx, tx, summary, sdk.Comparing(d.KeyColumn, sdk.Above, 0))
	if err != nil {
		return nil, err
	}
	census, v := &Census{}, column.Views(groups.Columns())
	for i := range int(groups.NumRows()) {
		rows := v[len(v)-1].Int(i)
		switch census.Rows += rows; {
		case d.Calendar != nil || v[0].True(i) && !v[1].True(i):
			census.Members += rows
		case v[0].True(i):
			census.Placeholders += rows
		}
	}
	return census, nil
}

func (s *survey) fact(ctx context.Context, f *pipeline.Fact, into *Fact) error {
	into.Loads = []Load{}
	if err := s.stream(ctx, &f.Stream, &into.Stream); err != nil || !into.Created {
		return err
	}
	totals, err := ledger.SumLoads(ctx, s.tx, f.Table)
	if into.LoadCount, into.Rows, into.Waiting = totals.Loads, totals.Rows, totals.Waiting; err != nil {
		return err
	}
	loads, err := ledger.LatestLoads(ctx, s.tx, f.Table, s.Loads)
	for _, l := range loads {
		into.Loads = append(into.Loads, Load{l.ID, l.Name, l.LoadedAt, l.Resumes, l.Read, l.Rows, l.Skipped, l.Rejected, l.Waiting, l.Undone})
	}
	return err
}

func (s *survey) aggregate(ctx context.Context, a *pipeline.Aggregate, dimensions []Dimension) (Aggregate, error) {
	state := Aggregate{Name: a.Name, Table: a.Table, Fact: a.Fact.Name, Reflects: []Reflection{}}
	if !s.created[a.Fact.Table] {
		return state, nil
	}
	stored, err := ledger.Aggregates(ctx, s.tx, a.Fact.Table)
	if err != nil {
		return state, err
	}
	state.Built = slices.ContainsFunc(stored, func(other ledger.Aggregate) bool { return other.Table == a.Table && other.Built })
	reflections, err := ledger.Reflections(ctx, s.tx, a.Table)
	for _, d := range dimensions {
		if i := slices.IndexFunc(reflections, func(r ledger.Reflection) bool { return r.Dimension == d.Table }); i >= 0 {
			state.Reflects = append(state.Reflects, Reflection{d.Name, reflections[i].Release, d.Release})
		}
	}
	return state, err
}
