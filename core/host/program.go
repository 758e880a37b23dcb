package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
	"github.com/starload/starload/sdk/wire"
)

// program is an executable that holds plugins, and the way to run it.
type program struct {
	catalog *Catalog
	command []string
	dir     string
	sha256  string
	env     []string // patterns, beyond the allowed ones
	builtin bool     // it is this very executable

	plugins func() ([]sdk.Plugin, error)
	spare   atomic.Pointer[child] // started and not yet opened; it saves an interpreter two of its three starts
}

// take returns a child that has not been opened.
func (p *program) take(ctx context.Context, name string) (*child, error) {
	if c := p.spare.Swap(nil); c != nil {
		if c.life.Err() == nil {
			c.name = name
			return c, nil
		}
		c.stop()
	}
	return p.catalog.adopt(ctx, p, name)
}

func (p *program) keep(c *child) {
	if other := p.spare.Swap(c); other != nil {
		other.stop()
	}
}

func (p *program) describe() ([]sdk.Plugin, error) {
	words := append([]string{filepath.Base(p.command[0])}, p.command[1:min(len(p.command), 2)]...)
	c, err := p.take(context.Background(), fmt.Sprintf("plugin %q", strings.TrimPrefix(strings.Join(words, " "), Prefix)))
	if err != nil {
		return nil, err
	}
	defer p.keep(c)
	var plugins []sdk.Plugin
	for _, d := range c.described {
		plugin := sdk.Plugin{Kind: sdk.Kind(d.Kind), Name: d.Name, Summary: d.Summary}
		if err := json.Unmarshal([]byte(cmp.Or(d.Settings, "[]")), &plugin.Settings); err != nil {
			return nil, c.explain(fmt.Errorf("describes its settings wrongly: %w", err))
		}
		plugin.Inspect, plugin.Open = p.inspector(plugin), p.opener(plugin)
		plugins = append(plugins, plugin)
	}
	if len(plugins) == 0 {
		return nil, c.explain(errors.New("holds no plugins"))
	}
	return plugins, nil
}

func (p *program) inspector(plugin sdk.Plugin) func(settings.Values) (sdk.Traits, []settings.Problem) {
	return func(values settings.Values) (sdk.Traits, []settings.Problem) {
		if problems := settings.Check(plugin.Settings, values); len(problems) > 0 {
			return sdk.Traits{}, problems
		}
		ctx := context.Background()
		c, block, err := p.takeFor(ctx, plugin, values)
		if err != nil {
			return sdk.Traits{}, []settings.Problem{{Message: err.Error()}}
		}
		defer p.keep(c)
		r, err := call(ctx, c, "Inspect", wire.NewPluginClient(c.conn).Inspect, block)
		if err != nil {
			return sdk.Traits{}, []settings.Problem{{Message: err.Error()}}
		}
		var problems []settings.Problem
		for _, problem := range r.Problems {
			problems = append(problems, settings.Problem{Path: problem.Path, Message: c.journal.redact(problem.Message)})
		}
		return sdk.Traits{Partitioned: r.Partitioned, DistinctPositions: r.DistinctPositions, Changelog: r.Changelog, Gauged: r.Gauged}, problems
	}
}

// takeFor returns a child that may be given the block: its log will not show the secrets.
func (p *program) takeFor(ctx context.Context, plugin sdk.Plugin, values settings.Values) (*child, *wire.Block, error) {
	if values == nil {
		values = settings.Values{}
	}
	encoded, err := json.Marshal(values)
	if err != nil {
		return nil, nil, err
	}
	c, err := p.take(ctx, title(plugin))
	if err != nil {
		return nil, nil, err
	}
	c.journal.hide(settings.Secrets(plugin.Settings, values))
	return c, &wire.Block{Kind: string(plugin.Kind), Name: plugin.Name, Settings: string(encoded)}, nil
}

func (p *program) opener(plugin sdk.Plugin) func(context.Context, sdk.Env, settings.Values) (any, error) {
	return func(ctx context.Context, env sdk.Env, values settings.Values) (any, error) {
		if problems := settings.Check(plugin.Settings, values); len(problems) > 0 {
			return nil, settings.Problems(problems)
		}
		c, opened, err := p.open(ctx, plugin, env, values)
		if err != nil {
			return nil, err
		}
		switch plugin.Kind {
		case sdk.KindSource:
			return newSource(c, opened), nil
		case sdk.KindSCD:
			return newSCD(c), nil
		case sdk.KindLookup:
			return newKeyMap(c, opened), nil
		case sdk.KindSink:
			return newSink(c, opened), nil
		}
		return newWarehouse(c, func(ctx context.Context) (*child, error) {
			c, _, err := p.open(ctx, plugin, env, values)
			return c, err
		}), nil
	}
}

func (p *program) open(ctx context.Context, plugin sdk.Plugin, env sdk.Env, values settings.Values) (*child, *wire.OpenResponse, error) {
	c, block, err := p.takeFor(ctx, plugin, values)
	if err != nil {
		return nil, nil, err
	}
	log := cmp.Or(env.Log, p.catalog.log)
	c.journal.sendTo(log.With("plugin", plugin.Name))
	opened, err := call(ctx, c, "Open", wire.NewPluginClient(c.conn).Open, &wire.OpenRequest{
		Block: block, Pipeline: env.Pipeline, Stream: env.Stream, Dir: env.Dir, Debug: log.Enabled(ctx, slog.LevelDebug),
		DryRun: env.DryRun,
	})
	if err != nil {
		c.stop()
		return nil, nil, err
	}
	return c, opened, nil
}
