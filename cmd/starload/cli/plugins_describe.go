package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/starload/starload/core/host"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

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
	return printJSON(out, settings.JSONSchema(plugins[0].Settings))
}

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
