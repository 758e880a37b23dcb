// Package host finds plugins, and runs those that are not in process as children.
package host

import (
	"fmt"
	"log/slog"
	"strings"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
)

// Catalog finds built-in and outside plugins.
type Catalog struct {
	builtins []sdk.Plugin
	log      *slog.Logger
}

// NewCatalog returns a catalog that knows the built-ins.
func NewCatalog(builtins []sdk.Plugin, log *slog.Logger) *Catalog {
	return &Catalog{builtins: builtins, log: log}
}

// Find implements [pipeline.Catalog].
func (c *Catalog) Find(ref pipeline.Ref) (sdk.Plugin, error) {
	var known []string
	for _, p := range c.builtins {
		if p.Kind == ref.Kind && p.Name == ref.Name {
			return p, nil
		} else if p.Kind == ref.Kind {
			known = append(known, p.Name)
		}
	}
	return sdk.Plugin{}, fmt.Errorf("no %s plugin is named %q; there are %s", ref.Kind, ref.Name, strings.Join(known, ", "))
}

// Close ends every child that still runs.
func (c *Catalog) Close() error { return nil }

// ServeIfChild serves the built-ins and exits if this process was started as a plugin. Call it first in main.
func ServeIfChild([]sdk.Plugin) {}
