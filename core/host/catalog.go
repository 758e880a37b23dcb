// Package host finds plugins, and runs those that are not in process as children, over go-plugin.
//
// A child is not trusted. Whatever it sends is checked before the engine sees it. If it crashes, freezes or stops
// answering, it is killed, and the call fails with an [sdk.Retry] error that shows its last log lines.
package host

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
	"github.com/starload/starload/sdk/wire"
)

// ServeIfChild serves the built-ins and exits if this process was started as a plugin. Call it first in main.
func ServeIfChild(builtins []sdk.Plugin) {
	if os.Getenv(wire.Handshake.MagicCookieKey) == wire.Handshake.MagicCookieValue {
		sdk.Serve(builtins...)
	}
}

// Catalog finds built-in and outside plugins, and owns the children that they run in.
type Catalog struct {
	builtins []sdk.Plugin
	log      *slog.Logger

	mu       sync.Mutex
	programs map[string]*program // by what makes two runs alike, so that each is described once
	children map[*child]bool     // nil once closed
}

// NewCatalog returns a catalog that knows the built-ins. What a child logs before it is opened goes to log.
func NewCatalog(builtins []sdk.Plugin, log *slog.Logger) *Catalog {
	return &Catalog{builtins: builtins, log: log, programs: map[string]*program{}, children: map[*child]bool{}}
}

// Find implements [pipeline.Catalog]. A command wins over a built-in, and a built-in over an installed plugin.
func (c *Catalog) Find(ref pipeline.Ref) (sdk.Plugin, error) {
	if i := slices.IndexFunc(c.builtins, matches(ref)); i >= 0 && len(ref.Command) == 0 {
		return c.builtin(c.builtins[i], ref)
	}
	if len(ref.Command) == 0 {
		installed := Installed(ref.Dir)
		if installed[ref.Name] == "" {
			return sdk.Plugin{}, c.unknown(ref, installed)
		}
		ref.Command = []string{installed[ref.Name]}
	}
	plugins, err := c.Describe(ref)
	if err != nil {
		return sdk.Plugin{}, err
	}
	if i := slices.IndexFunc(plugins, matches(ref)); i >= 0 {
		return plugins[i], nil
	}
	// An executable may be renamed, and a command needs no name.
	ofKind := slices.DeleteFunc(slices.Clone(plugins), func(p sdk.Plugin) bool { return p.Kind != ref.Kind })
	if len(ofKind) == 1 {
		return ofKind[0], nil
	}
	var held []string
	for _, p := range plugins {
		held = append(held, title(p))
	}
	wanted := title(sdk.Plugin{Kind: ref.Kind, Name: ref.Name})
	return sdk.Plugin{}, fmt.Errorf("%s has no %s; it has the %s", ref.Command[0], wanted, strings.Join(held, " and the "))
}

// Describe starts ref's command, and returns all the plugins that it holds.
func (c *Catalog) Describe(ref pipeline.Ref) ([]sdk.Plugin, error) {
	key := fmt.Sprintf("%q", [][]string{ref.Command, ref.Env, {ref.SHA256, ref.Dir}})
	c.mu.Lock()
	p := c.programs[key]
	if p == nil {
		p = &program{catalog: c, command: ref.Command, dir: ref.Dir, sha256: ref.SHA256, env: ref.Env}
		p.plugins = sync.OnceValues(p.describe)
		c.programs[key] = p
	}
	c.mu.Unlock()
	return p.plugins()
}

// Close ends every child that still runs.
func (c *Catalog) Close() error {
	c.mu.Lock()
	children := c.children
	c.children = nil
	c.mu.Unlock()
	var stopping sync.WaitGroup
	for child := range children {
		stopping.Go(child.stop)
	}
	stopping.Wait()
	return nil
}

func (c *Catalog) builtin(plugin sdk.Plugin, ref pipeline.Ref) (sdk.Plugin, error) {
	if ref.SHA256 != "" {
		return sdk.Plugin{}, fmt.Errorf("the %s is built in, so sha256 pins nothing; name the executable with command", title(plugin))
	}
	if !ref.Isolated {
		return plugin, nil
	}
	self, err := os.Executable()
	if err != nil {
		return sdk.Plugin{}, err
	}
	// The arguments are only for people who list processes.
	p := &program{catalog: c, command: []string{self, "plugin", string(plugin.Kind), plugin.Name}, env: ref.Env, builtin: true}
	if plugin.Name == "postgres" {
		p.env = append([]string{"PG*"}, p.env...) // as libpq reads them; no other plugin should see PGPASSWORD
	}
	plugin.Open = p.opener(plugin)
	return plugin, nil
}

func (c *Catalog) unknown(ref pipeline.Ref, installed map[string]string) error {
	var known []string
	for _, p := range c.builtins {
		if p.Kind == ref.Kind {
			known = append(known, p.Name)
		}
	}
	known = slices.AppendSeq(known, maps.Keys(installed))
	slices.Sort(known)
	known = slices.Compact(known)
	message := fmt.Sprintf("no %s plugin is named %q", ref.Kind, ref.Name)
	if likely := settings.Likely(ref.Name, known); likely != "" {
		return fmt.Errorf("%s; did you mean %q? There are: %s", message, likely, strings.Join(known, ", "))
	}
	if len(known) > 0 {
		message += "; there are: " + strings.Join(known, ", ")
	}
	return fmt.Errorf("%s. To add it, put the executable %s%s in plugins/ beside the pipeline or on %s", message, Prefix, ref.Name, pathVariable)
}

// adopt starts a child and keeps it for Close.
func (c *Catalog) adopt(ctx context.Context, p *program, name string) (*child, error) {
	started, err := startChild(ctx, p, name)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	open := c.children != nil
	if open {
		c.children[started] = true
	}
	c.mu.Unlock()
	if !open {
		started.stop()
		return nil, errors.New("the plugins have been closed")
	}
	return started, nil
}

func (c *Catalog) forget(stopped *child) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.children, stopped)
}

func matches(ref pipeline.Ref) func(sdk.Plugin) bool {
	return func(p sdk.Plugin) bool { return p.Kind == ref.Kind && p.Name == ref.Name }
}

func title(p sdk.Plugin) string {
	if p.Name == "" {
		return fmt.Sprintf("%s plugin", p.Kind)
	}
	return fmt.Sprintf("%s plugin %q", p.Kind, p.Name)
}
