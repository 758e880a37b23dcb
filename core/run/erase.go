package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/dimension"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
)

// Erase scrubs a member of a dimension that the pipeline manages. What it counts is committed, even with an error.
func (r *Run) Erase(ctx context.Context, d *pipeline.Dimension, key []arrow.Array) (erased dimension.Erased, err error) {
	err = r.mend(ctx, func(warehouse sdk.Warehouse, star *schema.Star) error {
		manager := r.manager(r.taskOf(&d.Stream), warehouse, star.Dimensions[d], nil)
		erased, err = manager.Erase(ctx, key)
		return errors.Join(err, manager.Close())
	})
	return erased, err
}

// Copies names the places that may hold the values of a dimension's members, and that an erasure does not reach.
func Copies(p *pipeline.Pipeline, d *pipeline.Dimension) (copies []string) {
	add := func(format string, args ...any) { copies = append(copies, fmt.Sprintf(format, args...)) }
	for _, s := range d.Sources {
		add("the source %s", s.Describe())
	}
	if d.Publish != nil {
		add("the earlier publications in %s; each replica scrubs its own tables when it applies this release", d.Publish.Describe())
	}
	names := func(s *pipeline.Stream, sinks []pipeline.Block, isDimension bool) {
		var columns []string
		for _, l := range s.Lookups {
			if l.Dimension != d {
				continue
			}
			if isDimension {
				add("the private history of %s, where %s has the natural key", s.Table, l.Column)
			}
			columns = append(columns, storedFrom(l.By)...)
		}
		if columns == nil {
			return
		}
		add("the natural key in %s (%s)", s.Table, strings.Join(slices.Compact(columns), ", "))
		for _, sink := range sinks {
			add("the natural key in the rows of %s sent to %s", s.Name, sink.Describe())
		}
	}
	for _, other := range p.Dimensions {
		names(&other.Stream, nil, true)
	}
	for _, f := range p.Facts {
		names(&f.Stream, f.Sinks, false)
	}
	return append(copies, "other pipelines' aggregates, and other machines' stored key maps, until they next run",
		"backups and copies of the warehouse, and the space that it has freed and not yet used again")
}

// storedFrom returns the stored columns among some values and their inputs.
func storedFrom(values []*pipeline.Value) (names []string) {
	for _, v := range values {
		if v.Stored {
			names = append(names, v.Name)
		}
		names = append(names, storedFrom(v.Inputs)...)
	}
	return names
}
