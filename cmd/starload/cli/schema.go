package cli

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/starload/starload/cmd/starload/reference"
	"github.com/starload/starload/core/pipeline"
)

func (a *app) schemaCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of the pipeline file, for editors",
		Long: "Print a JSON Schema with every setting: the pipeline's, the built-in plugins', and those of the plugins in plugins/\n" +
			"or on STARLOAD_PLUGIN_PATH. Save it, and start the pipeline file with this line:\n\n" +
			"  # yaml-language-server: $schema=starload.schema.json",
		Example: "  starload schema > starload.schema.json\n  starload schema --markdown",
		Args:    cobra.NoArgs,
	}
	markdown := command.Flags().Bool("markdown", false, "print the settings as tables, for people")
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		installed, err := a.installedPlugins(".")
		if err != nil {
			return err
		}
		plugins := slices.Clone(a.plugins)
		for _, p := range installed {
			plugins = append(plugins, p.Plugin)
		}
		if *markdown {
			_, err := io.WriteString(cmd.OutOrStdout(), reference.Markdown(plugins))
			return err
		}
		return printJSON(cmd.OutOrStdout(), pipeline.JSONSchema(plugins))
	}
	return command
}
