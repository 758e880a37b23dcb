// Package schema lays out a pipeline's tables, creates them, and carries them through changes to the pipeline file.
// A change that only adds or widens is applied; one that would lose data or alter a key is refused.
package schema

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
)

// Star holds the layouts of a pipeline's dimensions, calendars aside, and of its facts.
type Star struct {
	Dimensions map[*pipeline.Dimension]*Dimension
	Facts      map[*pipeline.Fact]*Fact
}

// Migration brings a warehouse in line with a pipeline, in a transaction that holds ledger.SchemaLock.
type Migration struct {
	Pipeline *pipeline.Pipeline
	Tx       sdk.Tx
	Log      *slog.Logger
	// Reloading names the dimensions that are about to be rebuilt, whose old history therefore need not survive.
	Reloading []string
	// Only, if set, limits the migration to the streams that it accepts.
	Only func(*pipeline.Stream) bool
	// Explain, if set, is told each statement that creates or alters a table of the star.
	Explain func(statement string)

	readOnly  bool
	objects   map[string]ledger.Object
	stored    map[string][]sdk.StoredColumn
	published map[string]bool
	lastID    int64
	refusals  []error
}

// Apply creates and alters tables, or refuses with every objection at once. It writes nothing if nothing changed.
func (m *Migration) Apply(ctx context.Context) (*Star, error) {
	if err := m.survey(ctx); err != nil {
		return nil, err
	}
	star := &Star{Dimensions: map[*pipeline.Dimension]*Dimension{}, Facts: map[*pipeline.Fact]*Fact{}}
	for _, d := range m.Pipeline.Dimensions {
		var err error
		switch {
		case m.Only != nil && !m.Only(&d.Stream):
		case d.IsShared():
			if layout := m.shared(d); layout != nil {
				star.Dimensions[d] = layout
			}
		case d.Calendar != nil:
			err = m.calendar(ctx, d)
		default:
			star.Dimensions[d], err = m.dimension(ctx, d)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", d.Table, err)
		}
	}
	for _, f := range m.Pipeline.Facts {
		if m.Only != nil && !m.Only(&f.Stream) {
			continue
		}
		var err error
		if star.Facts[f], err = m.fact(ctx, f); err != nil {
			return nil, fmt.Errorf("%s: %w", f.Table, err)
		}
	}
	if m.Only == nil {
		if err := m.aggregates(ctx); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(m.refusals...); err != nil || m.readOnly {
		return star, err
	}
	heads, err := ledger.Heads(ctx, m.Tx)
	if err != nil {
		return nil, err
	}
	for _, l := range star.Dimensions {
		l.Outdated = heads[l.Table].Stale || heads[l.Table].Redefined
	}
	for _, o := range m.objects {
		if notifies := len(m.Pipeline.Notify) > 0; o.Pipeline == m.Pipeline.Name && o.Notifies != notifies {
			return star, ledger.SetNotifies(ctx, m.Tx, o.Pipeline, notifies)
		}
	}
	return star, nil
}

// Inspect returns the layouts of a warehouse that is in line with the pipeline, and refuses any other.
func Inspect(ctx context.Context, w sdk.Warehouse, p *pipeline.Pipeline, log *slog.Logger) (*Star, error) {
	tx, err := w.Begin(ctx, ledger.SchemaLock)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback()
	return (&Migration{Pipeline: p, Tx: tx, Log: log, readOnly: true}).Apply(ctx)
}

func (m *Migration) refuse(table string, objections ...string) {
	for _, objection := range objections {
		m.refusals = append(m.refusals, fmt.Errorf("%s: %s", table, objection))
	}
}

// forbid refuses a change to a table if the migration is only to look, and reports whether it did.
func (m *Migration) forbid(table string) bool {
	if m.readOnly {
		m.refuse(table, "it is not yet as the pipeline file describes it; run the pipeline first")
	}
	return m.readOnly
}

func (m *Migration) explain(statements ...string) {
	for _, statement := range statements {
		if m.Explain != nil {
			m.Explain(statement)
		}
	}
}

// sideTable names a private table that belongs to one object.
func sideTable(role string, id int64) string {
	return fmt.Sprintf("%s%s_%d", pipeline.PrivatePrefix, role, id)
}
