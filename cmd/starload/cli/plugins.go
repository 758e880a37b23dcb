package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/starload/starload/cmd/starload/scaffold"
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
			catalog := host.NewCatalog(a.plugins, a.console.logger())
			defer catalog.Close()
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "KIND\tNAME\tFROM\tSUMMARY")
			for _, p := range a.plugins {
				fmt.Fprintf(table, "%s\t%s\tbuilt in\t%s\n", p.Kind, p.Name, p.Summary)
			}
			var failures []error
			installed := host.Installed(dir)
			for _, name := range slices.Sorted(maps.Keys(installed)) {
				plugins, err := catalog.Describe(pipeline.Ref{Command: []string{installed[name]}, Dir: dir})
				failures = append(failures, err)
				for _, p := range plugins {
					fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", p.Kind, name, installed[name], p.Summary)
				}
			}
			return errors.Join(append(failures, table.Flush())...)
		},
	}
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

func (a *app) describePluginCommand() *cobra.Command {
	choice, asJSON := pluginChoice{builtins: a.plugins}, false
	command := &cobra.Command{
		Use:     "describe NAME|EXECUTABLE",
		Short:   "Show a plugin's settings",
		Example: "  starload plugins describe file --kind source\n  starload plugins describe plugins/starload-plugin-shop",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			catalog := host.NewCatalog(a.plugins, a.console.logger())
			defer catalog.Close()
			plugins, executable, err := choice.find(catalog, args)
			if err != nil {
				return err
			}
			if asJSON {
				return printPluginSchema(cmd.OutOrStdout(), plugins)
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, p := range plugins {
				fmt.Fprintf(table, "%s (%s): %s\n", p.Name, p.Kind, p.Summary)
				printPluginSettings(table, "", p.Settings)
				fmt.Fprintln(table)
			}
			if sum, err := host.Hash(executable); err == nil {
				fmt.Fprintf(table, "sha256: %s\n", sum)
			}
			return table.Flush()
		},
	}
	choice.addFlags(command)
	command.Flags().BoolVar(&asJSON, "json", false, "print the settings as a JSON Schema")
	return command
}

func printPluginSchema(out io.Writer, plugins []sdk.Plugin) error {
	if len(plugins) > 1 {
		return errSeveralPlugins
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(settings.JSONSchema(plugins[0].Settings))
}

var errSeveralPlugins = usageError{errors.New("there are several such plugins; choose one with --kind")}

func printPluginSettings(table io.Writer, prefix string, specs []settings.Spec) {
	for _, s := range specs {
		shape, inner := s.Type, s
		for ; inner.Item != nil; inner = *inner.Item {
			shape += " of " + inner.Item.Type
		}
		facts := []string{cmp.Or(strings.Join(s.OneOf, "|"), shape)}
		if s.Required {
			facts = append(facts, "required")
		}
		if s.Secret {
			facts = append(facts, "secret")
		} else if s.Default != "" {
			facts = append(facts, "default "+s.Default)
		}
		fmt.Fprintf(table, "  %s%s\t%s\t%s\n", prefix, s.Name, strings.Join(facts, ", "), s.Help)
		printPluginSettings(table, prefix+s.Name+".", inner.Fields)
	}
}

func (a *app) newPluginCommand() *cobra.Command {
	var kind, lang, dir string
	command := &cobra.Command{
		Use:     "new NAME",
		Short:   "Write a plugin project that builds and passes its test",
		Example: "  starload plugins new shop\n  starload plugins new alerts --kind sink --lang python",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			project := scaffold.Project{Name: strings.TrimPrefix(args[0], host.Prefix), Kind: sdk.Kind(kind), Lang: lang}
			if err := project.Validate(); err != nil {
				return usageError{err}
			}
			if slices.ContainsFunc(a.plugins, func(p sdk.Plugin) bool { return p.Kind == project.Kind && p.Name == project.Name }) {
				return usageError{fmt.Errorf("a built-in %s plugin is named %q; choose another name", kind, project.Name)}
			}
			dir := cmp.Or(dir, args[0])
			if err := project.Write(dir); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote a %s plugin to %s. In that folder, run:\n\n  %s\n", kind, dir, strings.Join(project.Commands(), "\n  "))
			return nil
		},
	}
	command.Flags().StringVar(&kind, "kind", "source", "source, sink, scd, lookup or warehouse")
	command.Flags().StringVar(&lang, "lang", "go", "go, or for a source or sink, python")
	command.Flags().StringVar(&dir, "dir", "", "the folder to write (default NAME)")
	return command
}
