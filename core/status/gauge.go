package status

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
)

// gauge measures a source's lag, through an instance of its own.
type gauge struct {
	*pipeline.Source
	env      sdk.Env
	instance sdk.Source // nil until it is needed, and after a failure
}

func (r *Reader) gauge(stream string, source *pipeline.Source) *gauge {
	if r.gauges == nil {
		r.gauges = map[*pipeline.Source]*gauge{}
	}
	if r.gauges[source] == nil {
		r.gauges[source] = &gauge{Source: source, env: r.Pipeline.Env(stream, r.Log)}
		r.gauges[source].env.DryRun = true
	}
	return r.gauges[source]
}

// read falls back on the stored positions for a source that cannot be gauged, or reached.
func (g *gauge) read(ctx context.Context, stored sdk.Positions, redact func(string) string) Source {
	s := Source{Name: g.Scope, Inputs: []sdk.InputLag{}}
	if g.Traits.Gauged {
		lag, err := g.measure(ctx, stored)
		if err == nil {
			s.Unit, s.Inputs = lag.Unit, append(s.Inputs, lag.Inputs...)
			for _, in := range s.Inputs {
				s.Behind += in.Behind
			}
			return s
		}
		s.Error = redact(errors.Join(err, g.close()).Error())
	}
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		s.Inputs = append(s.Inputs, sdk.InputLag{Name: name, Position: stored[name]})
	}
	return s
}

func (g *gauge) measure(ctx context.Context, stored sdk.Positions) (_ sdk.Lag, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if g.instance == nil {
		if g.instance, err = pipeline.Open[sdk.Source](ctx, g.Block, g.env); err != nil {
			return sdk.Lag{}, err
		}
	}
	instance, ok := g.instance.(sdk.Gauge)
	if !ok {
		return sdk.Lag{}, errors.New("the plugin says that it is gauged, and has no method Lag")
	}
	return instance.Lag(ctx, stored)
}

func (g *gauge) close() error {
	instance := g.instance
	g.instance = nil
	return sdk.Close(instance)
}
