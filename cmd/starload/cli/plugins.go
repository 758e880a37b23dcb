package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/starload/starload/core/host"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

func (a *app) pluginsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "plugins",
		Short:   "List, describe, scaffold and test plugins",
		Example: "  starload plugins list\n  starload plugins describe kafka --kind source",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	command.AddCommand(a.listPluginsCommand(), a.describePluginCommand(), a.newPluginCommand(), a.testPluginCommand())
	return command
}

func (a *app) listPluginsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list [PIPELINE]",
		Short:   "List the built-in plugins, and those in plugins/ or on STARLOAD_PLUGIN_PATH",
		Example: "  starload plugins list",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := "."
			if len(args) > 0 {
				info, err := os.Stat(args[0])
				if err != nil {
					return usageError{err}
				}
				if dir = args[0]; !info.IsDir() {
					dir = filepath.Dir(dir)
				}
			}
			t := newTable("kind", "name", "from", "summary")
			for _, p := range a.plugins {
				t.add(p.Kind, p.Name, "built in", p.Summary)
			}
			installed, err := a.installedPlugins(dir)
			for _, p := range installed {
				t.add(p.Kind, p.Name, p.executable, p.Summary)
			}
			fmt.Fprint(cmd.OutOrStdout(), t)
			return err
		},
	}
}

// installedPlugin is an outside plugin, under the name by which a pipeline finds it.
type installedPlugin struct {
	sdk.Plugin
	executable string
}

// installedPlugins describes the plugins that a pipeline in dir can name. The error is of those that it leaves out.
func (a *app) installedPlugins(dir string) (all []installedPlugin, err error) {
	catalog := host.NewCatalog(a.plugins, a.console.logger())
	defer catalog.Close()
	installed := host.Installed(dir)
	for _, name := range slices.Sorted(maps.Keys(installed)) {
		held, failure := catalog.Describe(pipeline.Ref{Command: []string{installed[name]}, Dir: dir})
		for _, p := range held {
			p.Name = name
			all = append(all, installedPlugin{p, installed[name]})
		}
		err = errors.Join(err, failure)
	}
	return all, err
}

// pluginChoice is how describe and test are told which plugins: by a name, or by a command.
type pluginChoice struct {
	builtins []sdk.Plugin
	kind     string
	env      []string
}

func (c *pluginChoice) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&c.kind, "kind", "", "only the plugin of this kind: source, scd, lookup, sink or warehouse")
	command.Flags().StringArrayVar(&c.env, "env", nil, "an environment variable that the plugin may see; repeatable")
}

// find returns plugins that open as children, and the path of their executable unless they are built in.
func (c *pluginChoice) find(catalog *host.Catalog, args []string) (plugins []sdk.Plugin, executable string, err error) {
	name, installed := args[0], host.Installed(".")
	ref := pipeline.Ref{Name: name, Command: slices.Clone(args), Env: c.env, Isolated: true, Dir: "."}
	wanted := func(p sdk.Plugin) bool { return c.kind == "" || p.Kind == sdk.Kind(c.kind) }
	known := slices.Collect(maps.Keys(installed))
	for _, p := range c.builtins {
		if known = append(known, p.Name); p.Name == name && wanted(p) && len(args) == 1 {
			if p, err = catalog.Find(pipeline.Ref{Kind: p.Kind, Name: name, Env: c.env, Isolated: true}); err != nil {
				return nil, "", err
			}
			plugins = append(plugins, p)
		}
	}
	switch info, err := os.Stat(name); {
	case len(plugins) > 0:
		return plugins, "", nil
	case installed[name] != "":
		ref.Command[0] = installed[name]
	case err == nil && !info.IsDir():
		ref.Command[0], _ = filepath.Abs(name)
	case len(args) == 1:
		slices.Sort(known)
		return nil, "", usageError{fmt.Errorf("%q is neither an executable nor a %s%s",
			name, strings.TrimSpace(c.kind+" plugin"), settings.Hint(name, slices.Compact(known)))}
	}
	all, err := catalog.Describe(ref)
	if plugins = slices.DeleteFunc(slices.Clone(all), func(p sdk.Plugin) bool { return !wanted(p) }); err == nil && len(plugins) == 0 {
		err = usageError{fmt.Errorf("%s has no %s plugin", name, c.kind)}
	}
	return plugins, ref.Command[0], err
}

var errSeveralPlugins = usageError{errors.New("there are several such plugins; choose one with --kind")}
