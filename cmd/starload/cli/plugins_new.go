package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/starload/starload/cmd/starload/scaffold"
	"github.com/starload/starload/core/host"
	"github.com/starload/starload/sdk"
)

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
